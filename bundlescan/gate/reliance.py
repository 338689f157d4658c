"""Whether one call relies on a default."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bundlescan.analyses.uses.arguments import Argument, Possibility
from bundlescan.analyses.uses.fallbacks import Fallback
from bundlescan.analyses.uses.use import Use
from bundlescan.changes.rows import passes
from bundlescan.evaluate.values import truth
from bundlescan.ir.terms import UNDEFINED
from bundlescan.model.facts import Finding, Row
from bundlescan.policy.reach import Certainty
from bundlescan.rulebook import Rulebook

type CallReliance = tuple[Certainty, str]
"""With a note that goes on from "the call"."""


def option_in(call: Use, option: str, skip: int = 0) -> Argument:
    """Its value in whichever argument holds it, leaving out the first `skip`."""
    values = [argument.get(*option.split(".")) for argument in call.arguments[skip:] or call.arguments[-1:]]
    spelled = [value for value in values if any(case.is_exact and case.value is not UNDEFINED for case in value.cases)]
    return spelled[-1] if spelled else next((value for value in values if not value.is_absent), values[-1])


def at_first_sight(call: Use, finding: Finding) -> CallReliance:
    """From the call alone. Only the package's code can confirm that a call which sets the option is safe."""
    option = finding.option or ""
    value = option_in(call, option) if finding.position is None else call.argument(finding.position)
    replaced = [case for case in value.cases if _is_empty(case, finding)]
    return _by_cases(option, value.cases, replaced)


def confirmed(call: Use, finding: Finding, fallbacks: Sequence[Fallback]) -> CallReliance:
    """By where the package looks for the option, and by the test that it makes."""
    option, first = finding.option or "", at_first_sight(call, finding)
    if not fallbacks:
        return (
            first
            if first[0]
            else (Certainty.UNLIKELY, f"sets {option}, but how the package reads it was not confirmed")
        )
    # One test may take the option from either of two arguments. Two calls inside the package each need their own.
    by_route: dict[object, list[CallReliance]] = defaultdict(list)
    for fallback in fallbacks:
        by_route[fallback.site.frame, fallback.route].append(_under(call, finding, fallback))
    answers = sorted(min(each) for each in by_route.values())
    return (
        answers[-1]
        if answers[0][0] or not answers[-1][0]
        else (Certainty.POSSIBLE, f"sets {option} in only one argument")
    )


def value_under(call: Use, path: Sequence[str | int]) -> Argument:
    """`path` starts with the position of an argument."""
    return call.argument(path[0] if isinstance(path[0], int) else 0).get(*path[1:])


def _under(call: Use, finding: Finding, fallback: Fallback) -> CallReliance:
    option, value = finding.option or "", value_under(call, fallback.path)
    answers = [(case, fallback.replaces(case.value)) for case in value.cases]
    reliance = _by_cases(option, value.cases, [case for case, replaces in answers if replaces])
    if inner := option.split(".")[len(fallback.path) - 1 :] if finding.position is None else []:
        value = value.get(*inner)  # An object of defaults may be merged with the one that is given.
        reliance = max(reliance, _by_cases(option, value.cases, [x for x in value.cases if x.value is UNDEFINED]))
    if reliance[0]:
        return reliance
    if _is_overwritten(call, fallback):
        return Certainty.POSSIBLE, f"sets {option}, but other code writes over it in the client"
    if switch := next((path for path in fallback.switches() if not value_under(call, path).is_absent), None):
        return Certainty.POSSIBLE, f"sets {option}, but with {switch[-1]} the package may leave it out"
    doubts = value.doubts + ["the package may turn the value down"] * any(replaces is None for _, replaces in answers)
    return (Certainty.UNLIKELY, f"sets {option}, but {doubts[0]}") if doubts else reliance


def _is_overwritten(call: Use, fallback: Fallback) -> bool:
    for holder in fallback.holders() if call.overwrites else ():
        for path, value, is_computed in call.overwrites:
            rest = holder[len(path) + is_computed :]
            is_on_the_way = holder[: len(path)] == path and len(holder) >= len(path) + is_computed
            if is_on_the_way and any(fallback.replaces(case.value) is not False for case in value.get(*rest).cases):
                return True
    return False


def _is_empty(case: Possibility, finding: Finding) -> bool:
    return case.value is UNDEFINED or (finding.replaces_falsy and not truth(case.value))


def _by_cases(option: str, cases: Sequence[Possibility], replaced: Sequence[Possibility]) -> CallReliance:
    exact = [case.value for case in replaced if case.is_exact]
    if not replaced:
        return Certainty.NONE, f"sets {option}"
    if not exact and all(case.value is None for case in replaced):
        return Certainty.UNLIKELY, f"has a default of its own for {option}, so that only null gets the package's"
    if not exact:
        return Certainty.POSSIBLE, f"may leave {option} to its default"
    if any(value is not UNDEFINED for value in exact):
        return Certainty.SURE, f"sets {option} to a value that the default replaces"
    return Certainty.SURE, f"{'leaves' if len(replaced) == len(cases) else 'can leave'} {option} to its default"


def chosen_rows(use: Use, old: Finding, new: Finding, *, rules: Rulebook) -> list[tuple[str, bool]] | None:
    """For a default that depends on a model: each name that a use may give, and whether its row moved.

    None unless all the names are literals.
    """
    subjects = {subject for side in (old, new) for row in side.rows for subject, _, _ in row.tests}
    if len(subjects) != 1 or not (names := [*_literals(use, subjects.pop().rpartition(".")[2], rules)]):
        return None
    values = [(name, _value_for(name, old), _value_for(name, new)) for name in names]
    return None if any(None in each for each in values) else [(name, was != now) for name, was, now in values]


def _literals(use: Use, subject: str, rules: Rulebook) -> Iterator[str]:
    """From the latest call that has the option. A model's name is also the first argument of what makes the model."""
    for call in (each for each in use.chain if each.kind == "call"):
        named = option_in(call, subject)
        first = call.argument(0)
        value = first if named.is_absent and rules.means("model", subject) and not first.is_object else named
        if not value.is_absent:
            texts = [case.value for case in value.cases if case.is_exact and type(case.value) is str]
            yield from texts if len(texts) == len(value.cases) else ()
            return


def _value_for(name: str, finding: Finding) -> str | None:
    for row in finding.rows or [Row("otherwise", finding.value)]:
        answers = [passes(name, test) for test in row.tests]
        if row.condition == "otherwise" or any(answers):
            return row.value
        if not answers or None in answers:
            return None
    return None
