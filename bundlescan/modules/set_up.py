"""A binding that a module changes with a call as it loads, as in `configure({ size: 5 })` or `settings.use(5)`."""

import re

from bundlescan.frontend.summaries import Summaries
from bundlescan.ir.terms import RECEIVER
from bundlescan.modules.module import Module, Unit

PLAIN_CALL = re.compile(rb"(?:[\w$]+ ?= ?)?([\w$]+)(?:\.([\w$]+))?\(")
LONGEST_SET_UP = 1000
MOST_SET_UP_CALLS = 20
"""What is changed more often is a registry, and no set of defaults."""


def note_set_up(module: Module, summaries: Summaries) -> None:
    """Each such statement becomes a writer of the bindings that its function writes."""
    for unit in module.units:
        unit.changes = ()
        if unit.first.form != "statement" and (called := PLAIN_CALL.match(unit.text)):
            for name in _changed_by(unit, unit.current(called[1].decode()), called[2], summaries):
                module.add_writer(name, unit)


def _changed_by(unit: Unit, callee: str, method: bytes | None, summaries: Summaries) -> list[str]:
    module = unit.module
    writers = module.writers.get(callee, [])
    if method:
        is_set_up = 0 < len(writers) < MOST_SET_UP_CALLS and unit not in writers
        return [callee] if is_set_up and _changes_itself(writers[0], method, summaries) else []
    if len(writers) != 1 or len((function := writers[0]).text) >= LONGEST_SET_UP:
        return []
    assigned = sorted(map(function.current, summaries.body(function.first, function.text).assigns))
    names = [name for name in assigned if 0 < len(module.writers.get(name, ())) < MOST_SET_UP_CALLS]
    return [name for name in names if name not in unit.statement.writes]


def _changes_itself(holder: Unit, method: bytes, summaries: Summaries) -> bool:
    """Whether a short statement declares an object with a method of that name that writes to `this`."""
    if len(holder.text) >= LONGEST_SET_UP or b"this." not in holder.text or method not in holder.text:
        return False
    functions = summaries.body(holder.first, holder.text).functions
    return any(each.name == method.decode() and RECEIVER in each.mutated for each in functions)
