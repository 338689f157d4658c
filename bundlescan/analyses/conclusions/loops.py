"""The agent loops of one function, one for each cap."""

from msgspec.structs import replace

from bundlescan.analyses.conclusions.conclusion import Conclusion, via
from bundlescan.analyses.flow.graph import Node
from bundlescan.analyses.flow.guards import needed
from bundlescan.analyses.loops.counting import behaviour
from bundlescan.analyses.loops.cycle import Cycle
from bundlescan.analyses.loops.finding import cycles_of
from bundlescan.analyses.loops.history import handling
from bundlescan.analyses.loops.predicate import Fingerprint, deciding_tests, text_of
from bundlescan.analyses.loops.settings import Caller
from bundlescan.analyses.memory import remembered
from bundlescan.analyses.rendering import Rendered
from bundlescan.analyses.writing import option_name
from bundlescan.model.facts import Kind, Loop, MaxCalls
from bundlescan.modules.module import Unit

LONGEST_FIXED_DELEGATION = 3


def loops_of(node: Node) -> list[Conclusion]:
    found: dict[tuple[Kind, str | None], list[Conclusion]] = {}
    for cycle, path in sorted(
        cycles_of(node).items(), key=lambda each: (len(each[1]), [e.offset for e in each[1]], each[0].offset)
    ):
        node.frame.budget.renew()
        caller = Caller(cycle, path)
        options = caller.options
        needs = needed(cycle.node.frame, cycle.guard, path, written_only=True)
        if needs is None or caller.is_elsewhere():
            continue
        if path and not options and (len(via(path)) > LONGEST_FIXED_DELEGATION or not caller.hands_on_input()):
            continue
        option = option_name(options[0]) if options else None
        needed_names = tuple(sorted({option_name(each) for each in needs if len(each.path) > 1}))
        (rendered, unit, offset), history = _predicate(cycle), handling(cycle)
        counted = behaviour(caller)
        if path and not options and cycle.caps and counted.max_calls.default == "unknown":
            continue  # Nothing to say: the caller cannot set its cap, and what the package sets is not known.
        rule = cycle.loop.rule if cycle.loop else ""
        loop = Conclusion("loop", option, rendered, unit, offset, rule, needs=needed_names, via=via(path), loop=counted)
        found.setdefault(("loop", option), []).append(loop)
        if history and (options or not path or not cycle.caps):
            place = history.frame.unit, history.offset, history.rule
            conclusion = Conclusion("history", None, Rendered(history.value), *place, needs=loop.needs, via=loop.via)
            found.setdefault(("history", None), []).append(conclusion)
    return [_together(each) for each in found.values()]


@remembered
def _predicate(cycle: Cycle) -> tuple[Rendered, Unit, int]:
    tests = deciding_tests(cycle)
    unit, offset = (tests[0][0].frame.unit, tests[0][0].start) if tests else (cycle.node.frame.unit, cycle.offset)
    return Rendered(text_of(tests), meaning=str(Fingerprint(tests))), unit, offset


def _together(rivals: list[Conclusion]) -> Conclusion:
    """Where a function has a loop for each mode, a count holds only if they agree on it."""
    first = rivals[0]
    if first.kind == "history":
        return first
    loops = [rival.loop for rival in rivals if rival.loop]
    counts = [{getattr(loop.max_calls, field) for loop in loops} - {"unknown"} for field in MaxCalls.__struct_fields__]
    calls = MaxCalls(*(count.pop() if len(count) == 1 else "unknown" for count in counts))
    loop = Loop(calls, any(each.exact_count for each in loops), any(each.tools_run_on_last_step for each in loops))
    return replace(first, loop=loop)
