"""A new option may only give a name to what the old release always did. That takes the code of both to tell."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from bundlescan.compare.verdict import NEW_OPTION
from bundlescan.errors import UnavailableError
from bundlescan.model.facts import Finding
from bundlescan.model.report import Drift, PackageReport
from bundlescan.parse import is_javascript
from bundlescan.pipeline.library import Comparison, Library, Task
from bundlescan.pipeline.sources import fetch

Files = Mapping[str, bytes]
MOST_BYTES = 16 << 20
_TOKEN = re.compile(rb"""//.*|/\*[\s\S]*?\*/|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w$]+)""")
_ACT = re.compile(rb"""\.\s*([\w$]+)|(?!(?:if|for|while|switch|catch)\b)\b([\w$]+)\s*[:(]|("[^"\n]*"|'[^'\n]*')""")
"""A key, a call or a string. The names of variables say nothing about what code does."""
_FLAG = re.compile(rb"\bif ?\(!?(?:[\w$]+\??\.)*([\w$]{3,}) ?[)&|]")


def clear_precedented(library: Library, comparisons: Sequence[Comparison], reports: Sequence[PackageReport]) -> None:
    """A drift whose releases cannot be read again goes on failing."""
    for comparison, report in zip(comparisons, reports, strict=True):
        asked: dict[tuple[str, str, Finding], list[Drift]] = {}
        causes: dict[str, Finding] = {}
        for drift in report.drift:
            if drift.fails and drift.new and drift.reason == NEW_OPTION and drift.new.value[0] in 't"':
                finding = causes.setdefault(drift.cause + _name(drift.new), drift.new)
                asked.setdefault((drift.from_version, drift.to_version, finding), []).append(drift)
        for (old, new, finding), drifts in asked.items():
            pair = tuple(next(each for each in comparison.sources if each.shown == shown) for shown in (old, new))
            files = [lambda each=each: fetch(library.registry, each).open().files for each in pair]
            task = Task(f"{_name(finding)} {finding.value}", pair, partial(_has_precedent, finding, *files))
            try:
                (is_old,) = library.work_out("precedent", bool, [task])
            except UnavailableError:
                continue
            for drift in drifts if is_old else ():
                drift.fails, drift.reason = False, "a new option whose default is what the old code did"


def _has_precedent(finding: Finding, old: Callable[[], Files], new: Callable[[], Files]) -> bool:
    """Compares the files that name the option with the same files of the old release."""
    before, after, name = old(), new(), _name(finding)
    paths = [path for path in after if is_javascript(path) and name.encode() in after[path]]
    old_paths = [path for path in paths if path in before]
    if old_paths != paths:  # A chunk has another name in each release.
        old_paths += [path for path in before if is_javascript(path) and path not in after]
    earlier, sources = [before[path] for path in old_paths], [after[path] for path in paths]
    if sum(map(len, earlier + sources)) > MOST_BYTES:
        return False
    was, now = _counted(earlier), _counted(sources)
    if finding.value != "true":
        return 0 < now[finding.value.encode()] <= was[finding.value.encode()]
    return _only_guards_old_code(name, earlier, sources, was, now)


def _only_guards_old_code(
    name: str, earlier: list[bytes], sources: list[bytes], was: Counter[bytes], now: Counter[bytes]
) -> bool:
    from bundlescan.parse.switches import UntracedError, switches

    def acts(code: bytes) -> set[bytes]:
        found = {_plain(b"".join(groups)) for groups in _ACT.findall(code)}
        return {act for act in found if now[act] and act.lstrip(b"_") != name.encode()}

    try:
        found = switches(sources, name)
    except UntracedError:
        return False
    runs_new_code = any(now[act] > was[act] for each in found for act in acts(each.may_run))
    skipped = filter(None, (acts(each.never_runs) for each in found))
    skips_old_code = any(all(now[act] <= was[act] for act in each) for each in skipped)
    # Where a flag goes as this one comes, it may be the same switch with its default turned round.
    replaces_a_flag = any(not now[flag] for source in earlier for flag in _FLAG.findall(source))
    return bool(found) and not (runs_new_code or skips_old_code or replaces_a_flag)


def _name(finding: Finding) -> str:
    return (finding.option or "").rpartition(".")[2]


def _counted(sources: Iterable[bytes]) -> Counter[bytes]:
    return Counter(_plain(token) for source in sources for token in _TOKEN.findall(source))


def _plain(token: bytes) -> bytes:
    return b'"%b"' % token[1:-1] if token.startswith(b"'") else token
