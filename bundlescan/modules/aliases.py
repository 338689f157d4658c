"""An object that a module changes through a second name, as in `const retry = DEFAULTS.retry; retry.limit = 9`."""

import re
from bisect import insort
from operator import attrgetter

from bundlescan.frontend.summaries import Summaries
from bundlescan.ir.terms import GlobalTerm, MemberTerm, held
from bundlescan.modules.module import Alias, Module, Unit
from bundlescan.modules.patches import CHANGE

ONLY_NAMES = re.compile(rb"[\w$\s{},:]+=\s*[A-Za-z_$][\w$.]*")


def note_aliases(module: Module, summaries: Summaries) -> None:
    """Each statement that writes through an alias becomes a writer of the original too."""
    module.aliases = {}
    for name, (first, *later) in [each for each in module.writers.items() if len(each[1]) > 1]:
        is_declared = first.first.form == "declarator" and ONLY_NAMES.fullmatch(first.text)
        alias = _named_by(first, name, summaries) if is_declared and all(map(_only_changes, later)) else None
        if alias is None or alias.root in ("exports", name) or "prototype" in alias.path:
            continue
        writers = module.writers.get(alias.root, [])
        is_bound = writers[0].offset < first.offset if writers else alias.root in module.imports
        if is_bound and all(unit.changes or _only_changes(unit) for unit in writers if unit.offset > first.offset):
            module.aliases[name] = alias
            for unit in [unit for unit in later if unit not in writers]:
                unit.changes += (alias.root,)
                insort(module.writers.setdefault(alias.root, []), unit, key=attrgetter("offset"))


def _named_by(declaration: Unit, name: str, summaries: Summaries) -> Alias | None:
    written = dict(zip(declaration.statement.writes, declaration.first.writes, strict=True)).get(name, name)
    term, path = held(summaries.body(declaration.first, declaration.text).writes.get(written)), list[str]()
    while type(term) is MemberTerm and type(term.key) is str:
        path.insert(0, term.key)
        term = held(term.target)
    if type(term) is not GlobalTerm:
        return None
    outer = declaration.module.aliases.get(root := declaration.current(term.name), Alias(root, ()))
    return Alias(outer.root, (*outer.path, *path))


def _only_changes(unit: Unit) -> bool:
    """As against giving the name another object."""
    return CHANGE.match(unit.text) is not None
