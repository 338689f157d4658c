"""The typed API. The command line is a thin layer over it.

Each function raises `UsageError` for wrong input. What cannot be fetched, verified or read is a gap in the report.
"""

import re
from collections.abc import Iterable, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, Unpack

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.inputs.config import Acceptance, Config, load_config
from bundlescan.model.report import PackageReport, Report
from bundlescan.pipeline import Progress, Scanner, Settings
from bundlescan.report import render
lazy from bundlescan.inputs.spec import parse_spec

if TYPE_CHECKING:
    from bundlescan.model.readings import FunctionReading
    from bundlescan.rulebook import Rulebook

__all__ = ["Options", "accept", "audit", "check", "diff", "explain", "load_rules", "outdated", "render", "scan"]

StrPath = str | PathLike[str]


class Options(TypedDict, total=False):
    """The keyword arguments that all functions share. Each is the command-line option of the same name."""

    registry: str | None
    cache_dir: StrPath | None
    offline: bool
    jobs: int | None
    pre: bool
    fail_on: str | Iterable[str] | None
    rules: StrPath | Iterable[StrPath]
    config: StrPath | None
    progress: Progress | None
    excerpts: bool
    """Add the source on both sides of each change, which the HTML page shows."""


def scan(*specs: str, **options: Unpack[Options]) -> Report:
    """The facts, drift and hazards of each spec, such as `ai@7.0.0..7.0.116`."""
    if not specs:
        raise UsageError("name a package to scan, such as ai@7.0.0..7.0.116")
    for spec in specs:
        parse_spec(spec)  # a typo in the last should not wait for the first
    scanner, config = _prepare(options)
    packages = _with_acceptances([scanner.scan(spec) for spec in specs], config, scanner)
    return _finish(Report("scan", packages), scanner, options, *(word for spec in specs for word in ("--scan", spec)))


def diff(old: StrPath, new: StrPath, **options: Unpack[Options]) -> Report:
    """The same report for two things, each a `NAME@VERSION`, a tarball or a package folder."""
    scanner, config = _prepare(options)
    packages = _with_acceptances([scanner.diff(fspath(old), fspath(new))], config, scanner)
    return _finish(Report("diff", packages), scanner, options, "--diff", fspath(old), fspath(new))


def check(
    root: StrPath = ".",
    *,
    base: str | None = None,
    old: StrPath | None = None,
    new: StrPath | None = None,
    **options: Unpack[Options],
) -> Report:
    """Judge the lockfiles under `root` against the git ref `base`, or else the lockfile `new` against `old`."""
    from bundlescan import gate

    scanner, config = _prepare(options, Path(root))
    report = gate.check(scanner, config, root=Path(root), base=base, old=_path(old), new=_path(new))
    return _finish(report, scanner, options, *_flags(dir=_unless_here(root), base=base, old=old, new=new))


def audit(root: StrPath = ".", **options: Unpack[Options]) -> Report:
    """The calls under `root` that rely on a hazard of the locked version."""
    from bundlescan import gate

    scanner, config = _prepare(options, Path(root))
    return _finish(
        gate.audit(scanner, config, root=Path(root)), scanner, options, "--audit", *_flags(dir=_unless_here(root))
    )


def outdated(root: StrPath = ".", **options: Unpack[Options]) -> Report:
    """How far each direct production dependency under `root` can move before a change fails for this project."""
    from bundlescan import gate

    scanner, config = _prepare(options, Path(root))
    return _finish(gate.outdated(scanner, config, root=Path(root)), scanner, options, *_flags(dir=_unless_here(root)))


def accept(
    report: Report, *, reason: str, only: Sequence[str] = (), root: StrPath = ".", config: StrPath | None = None
) -> list[Acceptance]:
    """Write what fails in `report` to bundlescan.toml, and return the new entries."""
    from bundlescan import gate

    return gate.accept(report, load_config(_path(config), Path(root)), reason=reason, only=only)


def explain(spec: str, name: str, **options: Unpack[Options]) -> Report:
    """A report on the facts that `name` stands for, with their source."""
    from bundlescan.report.selection import narrow

    scanner, config = _prepare(options)
    package = narrow(_with_acceptances([scanner.scan(spec)], config, scanner)[0], name)
    runs = [run for fact in package.facts for run in fact.runs]
    scanner.add_excerpts(package, [(run.last, place) for run in runs for place in run.finding.sources])
    scanner.add_excerpts(package)
    _add_unwatched_mentions(package, scanner)
    return _finish(Report("explain", [package]), scanner, options, "--scan", spec)


def read_function(spec: str, name: str, **options: Unpack[Options]) -> list[FunctionReading]:
    """What `bundlescan debug` shows. It follows the engine's insides, so it is no part of the stable API."""
    from bundlescan.analyses.debugging import readings_of

    scanner, _ = _prepare(options)
    return readings_of(scanner.one_release(spec), name, scanner.rules)


def load_rules(**options: Unpack[Options]) -> Rulebook:
    """The built-in rules, those of bundlescan.toml and those in the folders `rules`."""
    scanner, _ = _prepare(options)
    return scanner.rules


def _prepare(options: Options, root: Path = Path()) -> tuple[Scanner, Config]:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder")
    if (jobs := options.get("jobs")) is not None and jobs < 1:
        raise UsageError("jobs must be at least 1")
    config = load_config(_path(options.get("config")), root)
    folders = _listed(options.get("rules"))
    settings = Settings(
        registry=options.get("registry"),
        cache_dir=_path(options.get("cache_dir")),
        offline=options.get("offline", False),
        jobs=jobs,
        pre=options.get("pre", False),
        fail_on=_fail_on(options.get("fail_on"), config),
        rule_dirs=tuple(dict.fromkeys((*config.rules, *map(Path, folders)))),
        project_dir=root,
        progress=options.get("progress"),
    )
    return Scanner(settings), config


def _fail_on(chosen: str | Iterable[str] | None, config: Config) -> frozenset[str]:
    if chosen is None and config.fail_on is None:
        return Settings().fail_on
    from bundlescan.policy.fail_on import check_fail_on

    parts = (config.fail_on or ()) if chosen is None else [chosen] if isinstance(chosen, str) else chosen
    try:
        return check_fail_on(word.strip() for part in parts for word in part.split(","))
    except UsageError as error:
        raise UsageError(f"{config.path if chosen is None else '--fail-on'}: {error}") from None


def _with_acceptances(packages: list[PackageReport], config: Config, scanner: Scanner) -> list[PackageReport]:
    if config.accept:
        from bundlescan import gate

        gate.apply_acceptances(packages, config, scanner)
    return packages


def _finish(report: Report, scanner: Scanner, options: Options, *subject: str) -> Report:
    """`subject` tells `bundlescan accept` what was compared. Of the options it needs those that change the findings."""
    # Anything after the host, and anything before it, may be a token.
    registry = url if re.fullmatch(r"https?://[\w.:-]+/?", url := options.get("registry") or "") else None
    settings = _flags(
        config=options.get("config"), fail_on=",".join(_listed(options.get("fail_on"))), registry=registry
    )
    rules = [word for folder in _listed(options.get("rules")) for word in ("--rules", folder)]
    report.accept_options = [*subject, *settings, *rules, *["--pre"] * options.get("pre", False)]
    if options.get("excerpts"):
        for package in filter(_has_source_to_show, report.packages):
            scanner.add_excerpts(package)
    return report


def _flags(**values: StrPath | None) -> list[str]:
    return [word for key, value in values.items() if value for word in (f"--{key.replace('_', '-')}", fspath(value))]


def _unless_here(folder: StrPath) -> StrPath | None:
    return None if Path(folder) == Path() else folder


def _listed(value: StrPath | Iterable[StrPath] | None) -> list[str]:
    return [fspath(value)] if isinstance(value, str | PathLike) else [fspath(each) for each in value or ()]


def _add_unwatched_mentions(package: PackageReport, scanner: Scanner) -> None:
    """A scan searches the docs for watched options only."""
    from bundlescan.prose.mentions import find_mentions
    from bundlescan.report.selection import last_key
    from bundlescan.report.wording import latest_version

    keys = {last_key(fact.option or fact.owner) for fact in package.facts if fact.kind == "default"}
    if (missing := frozenset(keys - {m.option for m in package.mentions})) and (version := latest_version(package)):
        try:
            package.mentions += find_mentions(scanner.release(package.name, version).files, missing)
        except UnavailableError as error:
            package.notes.append(f"Its docs could not be searched: {error}")


def _has_source_to_show(package: PackageReport) -> bool:
    return bool(package.drift or package.hazards)


def _path(path: StrPath | None) -> Path | None:
    return None if path is None else Path(path)
