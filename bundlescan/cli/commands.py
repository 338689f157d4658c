"""The commands. Each hands its arguments to the API, which is loaded only then."""

from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

import bundlescan as api
from bundlescan.cli.debug import debug
from bundlescan.cli.options import FOLDER, cache_option, lockfile_options, reporting, scanner_options
from bundlescan.cli.output import progress_bar, say, write_stdout
from bundlescan.cli.rules import rules
from bundlescan.errors import UnavailableError
from bundlescan.report.text import count, printable
lazy from bundlescan.policy.acceptance import covers_gap

if TYPE_CHECKING:
    from bundlescan.api import Options
    from bundlescan.model.report import Report

_EPILOG = """\b
Examples:
  bundlescan ai@7.0.0..7.0.116       what changed, and in which release
  bundlescan @inngest/agent-kit      the loops and hazards of the latest
  bundlescan check --base main       judge the bumps on this branch
  bundlescan outdated                how far each dependency can move
  bundlescan scan --help             how to name versions, and the options

\b
Exit codes:
  0  nothing fails                   2  wrong usage, config or rule
  1  a change or a hazard fails      3  something could not be read
"""


class _ScanByDefault(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Puts the command first, so that options may precede it, and supplies `scan` where there is none."""
        if args and args[0] not in ("-h", "--help", "--version"):
            options = [param for param in check.params if isinstance(param, click.Option) and not param.is_flag]
            with_value = {name for option in options for name in option.opts}
            index = 0
            while index < len(args) and args[index].startswith("-") and args[index] != "--":
                index += 2 if args[index] in with_value else 1
            named = index < len(args) and args[index] in self.commands
            if not named and index < len(args):
                self._warn_of_typo(args[index])
            args = [args[index], *args[:index], *args[index + 1 :]] if named else ["scan", *args]
        return super().parse_args(ctx, args)

    def _warn_of_typo(self, word: str) -> None:
        """Nearly every misspelt command is some package's name, and scanning that would pass."""
        for near in get_close_matches(word, self.commands, n=1, cutoff=0.8):
            say(f"taking {word} for a package: did you mean `bundlescan {near}`?")

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return ["[OPTIONS] SPEC... | COMMAND [ARGS]..."]

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_ScanByDefault, epilog=_EPILOG, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(api.__version__, message="%(prog)s %(version)s")
def bundlescan() -> None:
    """Finds the defaults and agent loops of npm packages, and tells you when a new release changes what your code
    does. It never runs the code that it scans.

    Reports come as table, json, markdown, csv, html, github or sarif: see --format and --output under each command.
    """


@bundlescan.command(short_help="Show what changed between releases. The default command.")
@click.argument("specs", metavar="SPEC...", nargs=-1, required=True)
@reporting
def scan(specs: tuple[str, ...], **options: Unpack[Options]) -> Report:
    """Show the defaults, loops and hazards of each SPEC, and what changed between its versions.

    \b
      ai                   the latest version
      ai@7.0.116           one version, or a dist-tag
      ai@7.0.0..7.0.116    all between; an end may be left out or be a dist-tag
      ai@4.3.19,5.0.0      these versions
      'ai@^7'              any npm range
    """
    return api.scan(*specs, **options)


@bundlescan.command(short_help="Compare two versions, tarballs or package folders.")
@click.argument("old", type=click.Path(readable=False))
@click.argument("new", type=click.Path(readable=False))
@reporting
def diff(old: str, new: str, **options: Unpack[Options]) -> Report:
    """Compare OLD with NEW, each a NAME@VERSION, a .tgz file or a package folder."""
    return api.diff(old, new, **options)


@bundlescan.command(short_help="Judge the packages that the lockfiles bump.")
@click.argument("root", metavar="[DIR]", type=FOLDER, default=".")
@lockfile_options
@reporting
def check(root: Path, base: str | None, old: Path | None, new: Path | None, **options: Unpack[Options]) -> Report:
    """Judge every package whose version changed in the lockfiles under DIR, and find the calls that it affects."""
    return api.check(root, base=base, old=old, new=new, **options)


@bundlescan.command(short_help="Find your calls that rely on a hazardous default.")
@click.argument("root", metavar="[DIR]", type=FOLDER, default=".")
@reporting
def audit(root: Path, **options: Unpack[Options]) -> Report:
    """Find the calls under DIR that rely on a hazardous default of the locked version."""
    return api.audit(root, **options)


@bundlescan.command(short_help="Show how far each dependency can be upgraded.")
@click.argument("root", metavar="[DIR]", type=FOLDER, default=".")
@reporting
def outdated(root: Path, **options: Unpack[Options]) -> Report:
    """For each direct production dependency under DIR, find the newest version to which nothing fails for your code."""
    return api.outdated(root, **options)


@bundlescan.command(short_help="Show one default, loop or code edit with its source.")
@click.argument("spec")
@click.argument("name")
@reporting
def explain(spec: str, name: str, **options: Unpack[Options]) -> Report:
    """Show how NAME changed over SPEC, with its source and what the package's docs say.

    NAME is what a caller types (generateText.stopWhen), a part of that (stopWhen), or the name of a changed function.
    """
    return api.explain(spec, name, **options)


@bundlescan.command(short_help="Record what fails in bundlescan.toml, so that it passes.")
@click.argument("patterns", metavar="[PATTERN]...", nargs=-1)
@click.option("--reason", default="accepted with bundlescan accept", help="Why. It is stored with each entry.")
@click.option("--audit", "of_audit", is_flag=True, help="Accept what `audit` finds, in place of `check`.")
@click.option("--scan", "specs", metavar="SPEC", multiple=True, help="Accept what a scan of SPEC finds. Repeatable.")
@click.option("--diff", "pair", metavar="OLD NEW", nargs=2, help="Accept what `diff OLD NEW` finds.")
@click.option("--dir", "root", type=FOLDER, metavar="DIR", default=".", help="The project's folder.")
@lockfile_options
@scanner_options
def accept(
    patterns: tuple[str, ...],
    reason: str,
    of_audit: bool,
    specs: tuple[str, ...],
    pair: tuple[str, str] | None,
    root: Path,
    base: str | None,
    old: Path | None,
    new: Path | None,
    **options: Unpack[Options],
) -> int:
    """Record what `check` fails on in bundlescan.toml, so that it passes.

    Each PATTERN names a package, an option or a changed function. With none, all that fails is accepted. A report
    prints the exact command under each failure.
    """
    if sum(map(bool, (of_audit, specs, pair, base or old or new))) > 1:
        raise click.UsageError("Choose one of --audit, --scan, --diff, and --base or --old and --new.")
    if not reason.strip():
        raise click.UsageError("--reason must not be empty.")
    with progress_bar() as options["progress"]:
        if specs or pair:
            report = api.diff(*pair, **options) if pair else api.scan(*specs, **options)
        else:
            report = api.audit(root, **options) if of_audit else api.check(root, base=base, old=old, new=new, **options)
    entries = api.accept(report, reason=reason, only=patterns, root=root, config=options["config"])
    write_stdout("".join(f"accepted {printable(str(entry))}\n" for entry in entries) or "nothing to accept\n")
    if gaps := sum(
        not any(entry.package == package.name and covers_gap(entry, gap) for entry in entries)
        for package in report.packages
        for gap in package.gaps
    ):
        say(f"{count(gaps, 'gap')} may hide more: run `bundlescan {report.command}` to see what was not read")
        return UnavailableError.exit_code
    return 0


bundlescan.add_command(debug)
bundlescan.add_command(rules)


@bundlescan.group(invoke_without_command=True, short_help="Show or clear the cache.")
@cache_option
@click.pass_context
def cache(context: click.Context, cache_dir: Path | None) -> None:
    """Show or clear the cache of tarballs and results."""
    context.default_map = {name: {"cache_dir": cache_dir} for name in cache.commands}
    if context.invoked_subcommand is None:
        context.invoke(show_cache, cache_dir=cache_dir)


@cache.command("show")
@cache_option
def show_cache(cache_dir: Path | None) -> None:
    """Show where the cache is and what it holds."""
    from bundlescan.runtime.cache import Cache

    info = Cache(cache_dir).info()
    contents = f"{count(info.tarballs, 'tarball')}, {count(info.records, 'record')}"
    size = f"{info.size / 2**20:.1f} MiB of at most {info.limit / 2**20:.0f} MiB"
    write_stdout(f"folder  {printable(str(info.directory))}\nholds   {contents}\nsize    {size}\n")


@cache.command("clear")
@cache_option
def clear_cache(cache_dir: Path | None) -> None:
    """Remove all that bundlescan has cached. Other files in the folder stay."""
    from bundlescan.runtime.cache import Cache

    store = Cache(cache_dir)
    size = store.info().size
    store.clear()
    write_stdout(f"removed {size / 2**20:.1f} MiB from {printable(str(store.directory))}\n")


@bundlescan.command(short_help="Print the JSON Schema of --format json.")
def schema() -> None:
    """Print the JSON Schema that describes --format json."""
    write_stdout((Path(api.__file__).parent / "report" / "schema.json").read_text(encoding="utf-8"))


@bundlescan.command(short_help="Print the completion script for a shell.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the completion script for a shell. To use it, put this in the shell's startup file:

    \b
      eval "$(bundlescan completion bash)"    # or zsh
      bundlescan completion fish | source
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    script = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    write_stdout(script(bundlescan, {}, "bundlescan", "_BUNDLESCAN_COMPLETE").source() + "\n")
