"""An object that a module changes through a second name, as in `const retry = DEFAULTS.retry; retry.limit = 9`."""

import re
from bisect import insort
from operator import attrgetter

from bundlescan.modules.module import Alias, Module, Unit
from bundlescan.modules.patches import CHANGE

SECOND_NAME = re.compile(rb"[\w$]+\s*=\s*([A-Za-z_$][\w$]*(?:\.(?!prototype\b)[\w$]+)*)")


def note_aliases(module: Module) -> None:
    """Each statement that writes through an alias becomes a writer of the original too."""
    module.aliases = {}
    for name, (first, *later) in [each for each in module.writers.items() if len(each[1]) > 1]:
        found = SECOND_NAME.fullmatch(first.text) if first.first.form == "declarator" else None
        if not found or not all(map(_only_changes, later)):
            continue
        root, *path = found[1].decode().split(".")
        outer = module.aliases.get(root := first.current(root), Alias(root, ()))
        writers = module.writers.get(outer.root, [])
        if outer.root in ("exports", name) or not writers or writers[0].offset > first.offset:
            continue
        if all(unit.changes or _only_changes(unit) for unit in writers if unit.offset > first.offset):
            module.aliases[name] = Alias(outer.root, (*outer.path, *path))
            for unit in (unit for unit in later if unit not in writers):
                unit.changes += (outer.root,)
                insort(writers, unit, key=attrgetter("offset"))


def _only_changes(unit: Unit) -> bool:
    """As against giving the name another object."""
    return CHANGE.match(unit.text) is not None
