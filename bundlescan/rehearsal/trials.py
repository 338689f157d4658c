"""Runs an entry point with its cap left out and set in several ways, to find its loop and the options that cap it."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

from bundlescan.ir.script import Code
from bundlescan.ir.terms import UNDEFINED
from bundlescan.model.facts import UNKNOWN_LOOP, CallCount, Loop, MaxCalls
from bundlescan.rehearsal.caller import is_cap
from bundlescan.rehearsal.interpreter import Performance, Performer
from bundlescan.rehearsal.machine import FunctionValue, TrialSetting
from bundlescan.rehearsal.values import CallerValue, Native, Trace, Value
from bundlescan.rehearsal.verdicts import (
    History,
    count_of,
    history_of,
    is_agent_loop,
    is_chore,
    is_compared,
    may_change_course,
    repeated_rounds,
    runs_tools_last,
    stops_of,
    tests_a_cap,
)

PROBES = 3.0, 7.0, 6.0, 16.0
LONG_PROBE = 150.0
"""Long enough for a window over the messages to fill."""
CHEAP = 15_000
"""The steps up to which that probe is worth its time."""
MOST_SUSPECTS = 3
MOST_OPTIONS = 5
MOST_FAILED_CHECKS = 3
_EQUALITIES = ("==", "===", "!=", "!==")


class Hints(NamedTuple):
    """What reading the function found, by the names of options."""

    caps: set[str]
    defaults: dict[str, float]


class Option(NamedTuple):
    path: tuple[str, ...]
    name: str
    """As the caller types it."""
    maker: FunctionValue | None = None
    """Makes the stop condition that the option takes in place of a number."""
    is_state: bool = False
    """It is a field of an object that the package would have made, so no caller leaves it out."""


class Found(NamedTuple):
    option: str | None
    loop: Loop
    run: Performance
    """One that goes round, and that the cap ends if there is one."""
    history: History
    stop: Code | None = None
    """The comparison that ends it."""
    seems_endless: bool = False
    """With the cap left out, only a decision of the caller's code could end it."""


def loops_in(machine: Performer, hints: Hints) -> list[Found]:
    """One for each option that caps the calls, or one with no option."""
    unset, model_calls = _started(machine), machine.findings.model_calls
    ranks, known = unset.notes.suspects, set(model_calls)
    # Where a run takes too long, taking the package's own model call as a whole may shorten it.
    is_too_long = unset.is_given_up and min(ranks.values(), default=0) < 0
    found = [] if is_too_long else _loops(machine, unset, hints)
    if known != model_calls:  # A run with the cap set recognised a call that the first one took for another.
        found = _loops(machine, unset := _through(machine, None), hints)
    for label in sorted(ranks, key=ranks.__getitem__)[:MOST_SUSPECTS]:
        if found or (unset.progress.calls and ranks[label] > 0):
            break
        model_calls.add(label)
        found = _loops(machine, _through(machine, None), hints)
        model_calls.discard(label)
        if tests_a_cap(machine.vocabulary, unset):  # It may have been inside the call that is now taken as a whole.
            found = [_unless_stopped(each) for each in found]
    return found


def _unless_stopped(found: Found) -> Found:
    return found if found.stop or not found.run.is_endless else found._replace(loop=UNKNOWN_LOOP)


def _started(machine: Performer) -> Performance:
    """The run with no cap set, once the caller has done what it takes to get as far as a model call."""
    findings, run = machine.findings, _through(machine, None)
    for _ in range(MOST_SUSPECTS):
        if not (run.is_refused and run.notes.offers):
            break
        findings.chosen.update([run.notes.offers.popitem()])
        run = _through(machine, None)
    if not run.progress.calls and not run.notes.suspects and machine.can_be_primed:
        findings.is_primed = True
        run = _through(machine, None)
    return run


def _through(machine: Performer, setting: TrialSetting | None) -> Performance:
    """Plays again where a check that counts nothing ends a loop: real messages would have passed it."""
    for _ in range(MOST_FAILED_CHECKS):
        run = machine.run(setting)
        check, calls = run.notes.last_check or (None, 0)
        if (
            check is None
            or run.is_endless
            or calls != run.progress.calls
            or len(repeated_rounds(run)) < 2
            or stops_of(run)
        ):
            break
        machine.findings.passed_checks.add(check)
    return run


def _loops(machine: Performer, unset: Performance, hints: Hints) -> list[Found]:
    if unset.is_given_up and not repeated_rounds(unset):
        return []
    found: dict[str, Found] = {}
    named, others = _options(machine, unset)
    if not named and stops_of(unset):
        named = [option for run in _with_holders(machine, unset) for option in _options(machine, run)[0]]
    named.sort(key=lambda option: option.name not in hints.caps)
    for option in [*named, *others][:MOST_OPTIONS]:
        key = option.name.rpartition(".")[2]
        if key not in found and not (found and option in others):
            found.update(
                dict.fromkeys([key], each)
                if (each := _capped_by(machine, option, unset, hints, found.values()))
                else {}
            )
    if found or not is_agent_loop(unset, bool(named)) or is_chore(machine.vocabulary, unset):
        seems_endless = unset.is_endless and not unset.exits & (Trace.CAP | Trace.LIMIT | Trace.STOP)
        return [each._replace(seems_endless=seems_endless) for each in found.values()]
    calls = count_of(unset)
    # An option with a cap's name that changes nothing, or an end with no comparison behind it, was not understood.
    if (named and unset.is_endless) or not (unset.is_endless or stops_of(unset)):
        calls = "unknown"
    name = named[0].name if named and calls == "unknown" else None
    return [
        Found(name, Loop(MaxCalls(calls, calls, calls), False, runs_tools_last(unset), calls), unset, history_of(unset))
    ]


def _with_holders(machine: Performer, unset: Performance) -> Iterator[Performance]:
    """A cap may be looked for only once the object that holds it is given."""
    holders = [each for each in unset.notes.options if not each.truth and "holder" in machine.words(each.name)]
    return (machine.run(TrialSetting((*each.path, ""), UNDEFINED)) for each in holders[:MOST_SUSPECTS] if each.path[0])


def _options(machine: Performer, unset: Performance) -> tuple[list[Option], list[Option]]:
    """Those with the name of a cap, nearest first, and other numbers that may be one."""
    left_out = [each for each in unset.notes.options if not each.truth and each.path[0] and _is_public(each)]
    left_out.sort(key=lambda each: (":" in each.path[0], -int(each.path[0].partition(":")[0]), len(each.path)))
    maker = next(iter(unset.notes.conditions), None)

    def may_cap(option: CallerValue) -> bool:
        fallback = unset.notes.fallbacks.get(option.path)
        if fallback is not None and not unset.is_endless and abs(fallback - unset.progress.calls) <= 2:
            return machine.vocabulary.may_be_cap(option.name)
        return "bound" in machine.words(option.name) and machine.vocabulary.may_be_cap(option.name)

    named = [each for each in left_out if is_cap(machine, each)]
    others = [each for each in left_out if each not in named and may_cap(each)] if unset.progress.calls else []
    return (
        [Option(each.path, _name_of(each), maker, _is_state(each)) for each in named],
        [Option(each.path, _name_of(each)) for each in others],
    )


def _is_state(option: CallerValue) -> bool:
    is_in_context = ":" in option.path[0] and "agent" not in option.path[0].lower()
    return is_in_context or option.name.isupper() or bool(option.parent and len(option.parent.called) > 1)


def _is_public(option: CallerValue) -> bool:
    return not any(key.startswith(("_", "#", "@@", "*")) for key in option.path)


def _name_of(option: CallerValue) -> str:
    if option.parent:
        return ".".join(option.path[2:])
    return option.name if len(option.name) > 2 and not option.name.startswith("_") else f"arg{int(option.path[1]) + 1}"


def _capped_by(
    machine: Performer, option: Option, unset: Performance, hints: Hints, others: Iterable[Found]
) -> Found | None:
    @cache
    def run(cap: float | None) -> Performance:
        value: Value = cap if cap is None or option.maker is None else machine.made_by(option.maker, cap)
        return _through(machine, TrialSetting(option.path, value))

    def differs(one: Performance) -> bool:
        return one.is_endless != unset.is_endless or (not one.is_endless and one.progress.calls != unset.progress.calls)

    if unset.progress.calls < 2 and all(run(cap).progress.calls < 2 for cap in PROBES[:2]):
        return None
    # A probe goes round often enough to show the history, and is stopped by the cap.
    probe = next((each for each in map(run, PROBES) if _is_telling(each) or each.is_given_up), None)
    if probe is None or not stops_of(probe):
        hidden = _hidden_cap(machine, option, unset, run)
        if hidden or not is_agent_loop(unset, True) or not differs(run(PROBES[0])):
            return hidden
        return Found(option.name, UNKNOWN_LOOP, unset, history_of(unset))
    if not is_agent_loop(probe, True) or not any(differs(run(cap)) for cap in (*PROBES[:2], 1.0, 0.0, None)):
        return None
    if any(each.stop is stops_of(probe)[0].site for each in others):
        return None  # It is an older or a wider name for the same cap.
    calls: list[CallCount] = ["unknown"] * 4
    if count_of(probe) != "unknown":
        default = _trusted(unset, probe)
        if default == "unknown" and len(option.path) > 2:  # It may take the objects around the cap.
            default = _trusted(machine.run(TrialSetting(option.path, UNDEFINED)), probe) or "unknown"
        calls = [default, *(_trusted(run(cap), probe) for cap in (0.0, None, 1.0))]
        if default == "unknown" and option.name in hints.defaults:  # A schema gives the default.
            calls[0], calls[2] = _trusted(run(hints.defaults[option.name]), probe), "unknown"
    if option.is_state and (calls[0] == "unlimited" or not unset.progress.calls):
        calls[0] = "unknown"
    if option.maker and calls[2] != calls[0]:
        calls[2] = "unknown"  # `null` is no stop condition, and calling it throws.
    stops = stops_of(probe)
    is_exact = any(each.operator in _EQUALITIES for each in stops) and run(2.5).is_endless
    loop = Loop(MaxCalls(*calls[:3]), is_exact, runs_tools_last(probe), calls[3])
    history = history_of(probe)
    if history.value == "appended" and may_change_course(probe) and machine.steps_taken < CHEAP:
        history = later if (later := history_of(run(LONG_PROBE))).value == "truncated" else history
    return Found(option.name, loop, probe, history, stops[0].site)


def _is_telling(run: Performance) -> bool:
    if not repeated_rounds(run):
        return False
    return (not run.is_endless and len(repeated_rounds(run)) > 2 and bool(stops_of(run))) or bool(run.doubts)


def _hidden_cap(
    machine: Performer, option: Option, unset: Performance, run: Callable[[float | None], Performance]
) -> Found | None:
    """For a cap that no probe was seen to reach. The loop may still be known to have none while it is left out."""
    cap = next((cap for cap in PROBES if run(cap).is_endless), None)
    if cap is None or not machine.vocabulary.is_cap(option.name) or not is_agent_loop(probe := run(cap), True):
        return None
    if count_of(probe) == "unlimited" and is_compared(probe, cap):
        # The count never gets as far as the probe, but a smaller cap may still stop it.
        runs = unset, run(0.0), run(None), run(1.0)
        default, zero, null, one = (
            count_of(each) if each.is_endless or each.progress.calls < 6 else "unknown" for each in runs
        )
        return Found(option.name, Loop(MaxCalls(default, zero, null), calls_at_one=one), probe, history_of(probe))
    if count_of(probe) == "unlimited" and not _takes_a_test(machine, option):
        return None
    is_off = unset.is_endless and not option.is_state
    calls = MaxCalls(count_of(unset) if is_off else "unknown", "unknown", "unknown")
    return Found(option.name, Loop(calls), probe, history_of(probe))


def _trusted(run: Performance, probe: Performance) -> CallCount:
    """A run must end as the probe does, or else before it goes round at all."""
    if run.is_endless or (run.is_refused and run.notes.setting):
        return count_of(run)
    stretches = [*(each.events for each in run.progress.rounds[-2:]), run.progress.events()]
    results = {(event.site, event.holds) for events in stretches for each in events.values() for event in each}
    is_stopped = stops_of(run) or any((stop.site, stop.holds) in results for stop in stops_of(probe))
    is_cut_short = run.progress.calls <= 1 and (run.notes.setting or run.progress.calls) and not run.progress.bypassed
    return count_of(run) if is_stopped or is_cut_short else "unknown"


def _takes_a_test(machine: Performer, option: Option) -> bool:
    asked = count(1)
    run = machine.run(TrialSetting(option.path, Native(lambda *_: next(asked) >= PROBES[0])))
    return not run.is_endless and bool(repeated_rounds(run)) and next(asked) > PROBES[0]
