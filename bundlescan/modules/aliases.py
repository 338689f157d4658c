"""An object that a module changes through a second name, as in `const retry = DEFAULTS.retry; retry.limit = 9`."""

import re

from bundlescan.frontend.summaries import Summaries
from bundlescan.ir.terms import CallTerm, Entry, GlobalTerm, MemberTerm, ObjectTerm, WithTerm, held
from bundlescan.modules.module import Alias, Module, Unit
from bundlescan.modules.patches import CHANGE

MOST_WRITERS = 40
DEEP_WRITE = re.compile(rb"(?:module\.)?[\w$]+\.(?!prototype\b|exports\b)([\w$]+)(?:\.(?!prototype\b)[\w$]+)+\s*=[^=]")
ONLY_NAMES = re.compile(rb"[\w$\s{},:]+=\s*(require\([^()]*\)|[A-Za-z_$])[\w$.]*")


def note_aliases(module: Module, summaries: Summaries) -> None:
    """Each statement that writes through an alias becomes a writer of the original too."""
    module.aliases = {}
    for name, (first, *later) in [each for each in module.writers.items() if len(each[1]) > 1]:
        alias = _named_by(first, name, summaries) if _only_names(first) and all(map(_only_changes, later)) else None
        if alias is None or alias.root in ("exports", name) or "prototype" in alias.path:
            continue
        writers = module.writers.get(alias.root, [])
        is_bound = writers[0].offset < first.offset if writers else alias.root in module.imports
        is_bound = is_bound or alias.root.endswith(")")
        if is_bound and all(unit.changes or _only_changes(unit) for unit in writers if unit.offset > first.offset):
            module.aliases[name] = alias
            for unit in [unit for unit in later if unit not in writers]:
                module.add_writer(alias.root, unit)


def note_holders(module: Module, summaries: Summaries) -> None:
    """After `exports.defaults = DEFAULTS`, the statement `exports.defaults.size = 9` is a writer of `DEFAULTS` too."""
    for name, writers in [each for each in module.writers.items() if 1 < len(each[1]) < MOST_WRITERS]:
        for index, unit in enumerate(writers):
            found = DEEP_WRITE.match(unit.text) if not unit.changes else None
            holders = [each for each in writers[:index] if found[1] in each.text] if found else []
            held_name = _held_under(holders[-1], name, found[1].decode(), summaries) if found and holders else None
            if held_name and unit not in module.writers.get(held_name, [unit]):
                module.add_writer(held_name, unit)


def _held_under(holder: Unit, name: str, key: str, summaries: Summaries) -> str | None:
    """The binding that a statement puts under a key of `name`."""
    term = held(summaries.body(holder.first, holder.text).writes.get(name))
    entries = (
        term.entries if type(term) is ObjectTerm else [Entry(term.key, term.value)] if type(term) is WithTerm else []
    )
    value = next((held(each.value) for each in entries if type(each) is Entry and each.key == key), None)
    return holder.current(value.name) if type(value) is GlobalTerm else None


def _named_by(declaration: Unit, name: str, summaries: Summaries) -> Alias | None:
    written = dict(zip(declaration.statement.writes, declaration.first.writes, strict=True)).get(name, name)
    term, path = held(summaries.body(declaration.first, declaration.text).writes.get(written)), list[str]()
    while type(term) is MemberTerm and type(term.key) is str:
        path.insert(0, term.key)
        term = held(term.target)
    if path and type(term) is CallTerm and len(term.arguments) == 1 and str(term.arguments[0]).startswith("."):
        return Alias(f'require("{term.arguments[0]}")', tuple(path))
    if type(term) is not GlobalTerm:
        return None
    module, root = declaration.module, declaration.current(term.name)
    writers = module.writers.get(root, [])
    is_between = len(writers) == 1 and writers[0].offset < declaration.offset and _only_names(writers[0])
    outer = module.aliases.get(root) or (is_between and _named_by(writers[0], root, summaries)) or Alias(root, ())
    return Alias(outer.root, (*outer.path, *path))


def _only_names(unit: Unit) -> bool:
    return unit.first.form == "declarator" and ONLY_NAMES.fullmatch(unit.text) is not None


def _only_changes(unit: Unit) -> bool:
    """As against giving the name another object."""
    return CHANGE.match(unit.text) is not None
