"""The calls that get a shared object of options, and so may change it."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from bundlescan.analyses.uses.acts import deeds_in
from bundlescan.analyses.uses.late_writes import CallerLinker
from bundlescan.analyses.uses.parts import KEEPS_NOTHING, Part, parts_of
from bundlescan.analyses.uses.sight import Sight
from bundlescan.analyses.uses.writes import MUTATORS, identities_of, units_of
from bundlescan.evaluate.builtins import Builtin
from bundlescan.evaluate.choices import outcomes
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import applied, calls_in
from bundlescan.evaluate.objects import Fields
from bundlescan.evaluate.values import Env, Value, name_of, parts
from bundlescan.ir.terms import Invocation, held

DEEPEST_LOAN = 3


class Loan(NamedTuple):
    borrower: Part | None
    """None for code that is not known."""
    position: int


def loans_of(linker: CallerLinker, shared: Value) -> list[Loan]:
    identities = identities_of(shared)

    def is_shared(value: Value) -> bool:
        return not identities.isdisjoint(identities_of(value))

    def holds(value: Value) -> bool:
        inner = (part for each in outcomes(value) if isinstance(each, Fields) for part in parts(each))
        return is_shared(value) or any(map(is_shared, inner))

    sight = Sight(linker, set(), holds)
    for unit in dict.fromkeys(units_of(shared)):
        sight.from_unit(unit)
    return [loan for unit in sight.units for loan in _loans_in(linker.frame(unit), (), is_shared, 0)]


def _loans_in(start: Frame, envs: tuple[Env, ...], is_shared: Callable[[Value], bool], depth: int) -> Iterator[Loan]:
    for frame, act, _ in deeds_in(start):
        if act.kind != "call" or not isinstance(term := held(act.term), Invocation):
            continue
        frame.budget.renew()
        arguments = parts(applied(frame.items(term.arguments), envs))
        for position in (index for index, each in enumerate(arguments) if is_shared(each)):
            callee = applied(frame.evaluate(term.callee), envs)
            own_calls = calls_in(applied(frame.evaluate(act.term), envs)) if depth < DEEPEST_LOAN else []
            for made in own_calls:
                inner = made.callee()[0]
                yield from _loans_in(inner, made.envs(inner), is_shared, depth + 1)
            if not own_calls and not _is_harmless(callee):
                yield from [Loan(part, position) for part in parts_of(callee)] or [Loan(None, position)]


def _is_harmless(callee: Value) -> bool:
    """The writes that the standard library makes are followed."""
    name = name_of(callee)
    is_standard = name == "structuredClone" or name.startswith("Object.") or MUTATORS.fullmatch(name)
    return type(callee) is Builtin and bool(is_standard or KEEPS_NOTHING.fullmatch(name))
