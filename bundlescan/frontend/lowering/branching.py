"""Lowers code that runs only when a test holds, and joins what the arms assign into choices."""

from collections.abc import Callable

from msgspec import Struct
from tree_sitter import Node

from bundlescan.frontend.lowering.screening import may_be_default
from bundlescan.frontend.lowering.state import Lowering, Path, Variable
from bundlescan.ir.functions import Candidate, Guard
from bundlescan.ir.terms import ChoiceTerm, MemberTerm, Slot, Term, negate

type Lowerer[Code] = Callable[[Lowering, Code], Term]
"""Lowers an arm of a branch: a node, or whatever else stands for some code."""


class Arm(Struct):
    """What one side of a branch did."""

    result: Term
    ends: bool
    guard: Guard | None
    values: dict[Variable, Term] = {}
    paths: dict[tuple[Variable, Path], None] = {}


def arm[Code](state: Lowering, test: Term, where: Node, lower: Lowerer[Code], code: Code | None) -> Arm:
    """Lowers code under a test that is written at `where`, and takes its assignments back."""
    guard, mark = state.guard, len(state.journal)
    state.guard = Guard(test, guard, True, where.start_byte - state.start, where.end_byte - state.start)
    result = None if code is None else lower(state, code)
    done = Arm(result, state.ended, state.guard)
    if len(state.journal) > mark:
        for variable, _, path in state.journal[mark:]:
            done.values[variable] = variable.term
            done.paths[variable, path] = None
        state.rewind(mark)
    state.guard, state.ended = guard, False
    return done


def branch[Code](
    state: Lowering, test: Term, where: Node, lower: Lowerer[Code], then: Code, otherwise: Code | None, node: Node
) -> tuple[Term, Term]:
    """Lowers both arms of `node`, and gives their values."""
    state.note("test", test, where)
    one = arm(state, test, where, lower, then)
    if otherwise is None and not (one.paths or one.ends):
        return one.result, None
    other = arm(state, negate(test), where, lower, otherwise)
    if one.ends or other.ends:
        _go_on_with(state, other if one.ends else one)
    elif one.paths or other.paths:
        _join(state, test, one, other, node)
    return one.result, other.result


def _go_on_with(state: Lowering, going: Arm) -> None:
    for variable, path in going.paths:
        state.journal.append((variable, variable.term, path))
        variable.term = going.values[variable]
    state.guard = _implied(going.guard, state.guard)
    state.ended = going.ends


def _implied(guard: Guard | None, outer: Guard | None) -> Guard | None:
    """The guard of the arm that goes on, as it holds for the code after the branch."""
    if guard is outer or guard is None:
        return outer
    return Guard(guard.test, _implied(guard.earlier, outer), False, guard.start, guard.end)


def _join(state: Lowering, test: Term, then: Arm, otherwise: Arm, node: Node) -> None:
    """Whatever two arms assign differently may be a default."""
    merged: dict[Variable, Slot] = {}
    for variable, path in then.paths | otherwise.paths:
        one, other = then.values.get(variable, variable.term), otherwise.values.get(variable, variable.term)
        if variable not in merged:
            merged[variable] = state.slot(ChoiceTerm(test, one, other))
        if not path:
            candidate(state, merged[variable], node)
        elif all(type(key) is str for key in path):
            candidate(state, ChoiceTerm(test, along(one, path), along(other, path)), node)
        state.journal.append((variable, variable.term, path))
    for variable, term in merged.items():
        variable.term = variable.latest = term


def along(term: Term, path: Path) -> Term:
    for key in path:
        term = MemberTerm(term, key)
    return term


def candidate(state: Lowering, term: Term, node: Node, rule: str | None = None) -> Term:
    """Records a term as a possible default, if a rule marked its node."""
    if not may_be_default(term, state.reads) or (rule := rule or state.rule_for(node)) is None:
        return term
    term = state.shared(term)
    state.function.candidates.append(Candidate(term, state.guard, node.start_byte - state.start, rule))
    return term
