"""Adds the files that the analysis left unread, where they may hold a change that the others lack."""

from copy import copy

from bundlescan.changes.edits.asides import Aside, changed_lines
from bundlescan.changes.edits.code import File, ReleaseCode, TopLevel
from bundlescan.modules.entries import EntryFile
from bundlescan.modules.module import Module
from bundlescan.modules.updating import update


def widened(old: ReleaseCode, new: ReleaseCode) -> tuple[ReleaseCode, ReleaseCode]:
    asides = _asides_with_news(old, new)
    old, new = _with_asides(_with_copies(old, new), asides), _with_asides(_with_copies(new, old), asides)
    return old, new


def _with_copies(code: ReleaseCode, other: ReleaseCode) -> ReleaseCode:
    """With the copies read that are no copies in the other release, so that a change in one build is seen."""
    wanted = [file for path, file in other.files.items() if path in code.copies and file.statements]
    missing = [file for file in wanted if not (file.path in code.files and code.files[file.path].statements)]
    return _with(code, {file.path: Aside(code.copies[file.path][1], file.targets) for file in missing}, other.entries)


def _with_asides(code: ReleaseCode, paths: set[str]) -> ReleaseCode:
    """With these of its asides read, and all that load them or that they load."""
    linked = {path for path, each in code.asides.items() if not paths.isdisjoint((path, *each.targets.values()))}
    linked |= {target for path in linked for target in code.asides[path].targets.values() if target in code.asides}
    if not linked <= paths:
        return _with_asides(code, paths | linked)
    return _with(code, {path: code.asides[path] for path in sorted(linked)}, code.aside_entries) if linked else code


def _with(code: ReleaseCode, texts: dict[str, Aside], entries: list[EntryFile]) -> ReleaseCode:
    if not texts:
        return code
    whole = copy(code)
    whole.files, whole.entries = {**code.files}, code.entries + [each for each in entries if each.path in texts]
    for path, text in texts.items():
        module = Module(path, {})
        update(module, text.source, code.summaries)
        module.targets = text.targets
        whole.files[path] = File(module, code.summaries, None)
    return whole


def _asides_with_news(old: ReleaseCode, new: ReleaseCode) -> set[str]:
    """Those with a changed line that is not among the changed lines of the files that are read anyway."""
    texts = [{path: each.source for path, each in code.asides.items()} for code in (old, new)]
    changed = {
        path: changed_lines(*([side.get(path, b"")] for side in texts))
        for path in texts[0].keys() | texts[1].keys()
        if texts[0].get(path) != texts[1].get(path)
    }
    if not any(changed.values()):
        return set()
    before, after = _statements_apart(old, new), _statements_apart(new, old)
    known = changed_lines(
        (top.text for key, top in before.items() if key not in after),
        (top.text for key, top in after.items() if key not in before),
    )
    return {path for path, lines in changed.items() if not lines <= known}


def _statements_apart(code: ReleaseCode, other: ReleaseCode) -> dict[str, TopLevel]:
    files = (file for path, file in code.files.items() if other.files.get(path) is not file)
    return {top.statement.key: top for file in files for top in file.statements}
