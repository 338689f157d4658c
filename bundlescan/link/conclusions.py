"""What is concluded about one function or object, before it has a name and a line."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from bundlescan.link.flow.graph import Node, Path, lifted
from bundlescan.link.flow.guards import needed
from bundlescan.link.flow.sites import FIXED
from bundlescan.link.loops.counting import behaviour
from bundlescan.link.loops.history import handling
from bundlescan.link.loops.predicate import Fingerprint, deciding_tests, text_of
from bundlescan.link.loops.settings import Caller
from bundlescan.link.modules import Unit
from bundlescan.link.program.effort import EFFORT
from bundlescan.link.program.functions import Closure, Instance
from bundlescan.link.program.objects import Fields, Merged, Without
from bundlescan.link.program.operators import COMPARISONS, Binary, Unary, outcomes
from bundlescan.link.program.settling import Silence, is_absent, is_code
from bundlescan.link.program.values import EACH, ENVIRONMENT, Given, Symbolic, Value, carried, core, keys, member
from bundlescan.link.rendering import Names, Rendered, option_name, render
from bundlescan.model.facts import Kind, Loop, MaxCalls
from bundlescan.parse.patterns import BUNDLER_SUFFIX
from bundlescan.rulebook import Rulebook

LARGEST_DEFAULTS = 60
LONGEST_FIXED_DELEGATION = 3
KEY = re.compile(r"[A-Za-z$][\w$-]*")
EMPTY = ('""', "{}", "[]", "null", "0", "false")


class Conclusion(NamedTuple):
    kind: Kind
    option: str | None
    rendered: Rendered
    unit: Unit
    offset: int
    details: dict[str, Any]
    """The other fields of a Finding."""
    in_environment: bool = False


def defaults_of(node: Node, names: Names, rules: Rulebook, watched_only: bool = False) -> list[Conclusion]:
    """Of the fallbacks for one option, the one that is most likely to control behaviour."""
    best: dict[tuple[bool, str], tuple[Any, Conclusion]] = {}
    for (option, site), path in node.defaults.items():
        if site.dependency or not _is_option(option, node):
            continue
        name = option_name(option)
        if watched_only and not rules.topic_of(name):
            continue
        EFFORT.renew()
        needs = needed(site.frame, site.guard, path)
        if needs is None:
            continue
        needs = [each for each in needs if _is_option(each, node) and len(each.path) > 1 and not option.is_under(each)]
        is_argument = len(option.path) == 1 and option.root is node.frame.arguments
        fallback = lifted(site.value, path)
        others = [option_name(each) for each in carried(fallback) if each.root is not ENVIRONMENT and each.path]
        for leaf, value in leaves("" if is_argument else name, Silence().apply(fallback)):
            is_inherited = type(value) is Given and value.root is not option.root and rules.topic_of(leaf or name)
            if not (_says_something(value) or is_inherited) or (not leaf and _is_object(value) and not keys(value)):
                continue
            rendered = render(value, names, bool(rules.topic_of(leaf or name)))
            key = option.root is ENVIRONMENT, leaf or name
            rank = (
                option.root is FIXED,
                rendered.computed and not rules.topic_of(key[1]),
                site.frame.unit.text.endswith(b"${", 0, site.offset),  # only shown in a text
                len(needs) > 0,
                rendered.value in EMPTY,
                rendered.computed,
                len(_via(path)),
                rendered.meaning or rendered.value,
                site.frame.unit.statement.key,
                site.offset,
            )
            if key not in best or rank < best[key][0]:
                details = {
                    "position": None if leaf else int(option.path[0]),
                    "needs": tuple(sorted({option_name(each) for each in needs})),
                    "via": _via(path),
                    "rule": site.rule,
                    "inherits": others[0] if others else None,
                    "replaces_falsy": site.replaces_falsy(),
                }
                best[key] = rank, Conclusion("default", key[1], rendered, site.frame.unit, site.offset, details, key[0])
    return [conclusion for _, (_, conclusion) in sorted(best.items())]


def handoffs_of(node: Node) -> tuple[tuple[str, str], ...]:
    found = {
        (option_name(option) if len(option.path) > 1 else "*", site.dependency)
        for option, site in node.defaults
        if site.dependency and option.root is node.frame.arguments
    }
    return tuple(sorted(found))


def _is_option(option: Given, node: Node) -> bool:
    """Something that a caller can set by name or position, as against an item of a list or a private field."""
    path = option.path
    if option.root is node.frame.arguments:
        if not path or (type(path[0]) is not float and (path[0] != EACH or len(path) == 1)):
            return False
        path = path[1:]
    elif option.root is not ENVIRONMENT and option.root is not FIXED:
        return False
    return all(type(key) is str and KEY.fullmatch(key) for key in path) and path[-1:] != ("length",)


def _is_object(value: Value) -> bool:
    return isinstance(value, Fields | Merged) and type(core(value)) not in (Closure, Instance)


def _is_built_from_options(value: Value) -> bool:
    """Such an object is a request being put together, and no set of defaults."""
    base = value.base if isinstance(value, Fields) else value
    return type(base) in (Without, Given) or (type(base) is Merged and any(map(_is_built_from_options, base.layers)))


def leaves(name: str, value: Value, depth: int = 0) -> Iterator[tuple[str, Value]]:
    """An object of defaults as dotted options."""
    names = [key for key in keys(value) if type(key) is str] if _is_object(value) and depth < 3 else []
    names = [] if _is_built_from_options(value) or is_code(value) else names
    if not names or len(names) > LARGEST_DEFAULTS or not all(map(KEY.fullmatch, names)):
        yield name, value
        return
    for key in names:
        yield from leaves(f"{name}.{key}".lstrip("."), member(value, key), depth + 1)


def _says_something(value: Value) -> bool:
    """A fallback to nothing, to another option or to a test of other things is no default."""
    if type(value) is Unary or (type(value) is Binary and value.operands[0] in COMPARISONS):
        return False
    if (type(value) is float and math.isnan(value)) or _is_built_from_options(value):
        return False
    return any(type(each) is not Symbolic and not is_absent(each) for each in outcomes(value))


def _via(path: Path) -> tuple[str, ...]:
    names = (
        BUNDLER_SUFFIX.sub("", edge.callee.frame.function.name) for edge in reversed(path) if edge.kind != "closure"
    )
    return tuple(dict.fromkeys(filter(None, names)))


def loops_of(node: Node) -> list[Conclusion]:
    found: dict[tuple[Kind, str | None], list[Conclusion]] = {}
    for cycle, path in sorted(
        node.cycles.items(), key=lambda each: (len(each[1]), [e.offset for e in each[1]], each[0].offset)
    ):
        EFFORT.renew()
        caller = Caller(cycle, path)
        options = caller.options
        needs = needed(cycle.node.frame, cycle.guard, path, written_only=True)
        if needs is None or caller.is_elsewhere():
            continue
        if path and not options and (len(_via(path)) > LONGEST_FIXED_DELEGATION or not caller.hands_on_input()):
            continue
        option = option_name(options[0]) if options else None
        tests = deciding_tests(cycle)
        details = {
            "via": _via(path),
            "needs": tuple(sorted({option_name(each) for each in needs if len(each.path) > 1})),
        }
        unit, offset = (tests[0][0].frame.unit, tests[0][0].start) if tests else (cycle.node.frame.unit, cycle.offset)
        rendered = Rendered(text_of(tests), meaning=str(Fingerprint(tests)))
        loop = {**details, "loop": behaviour(caller), "rule": cycle.loop[7] if cycle.loop else ""}
        if path and not options and cycle.caps and loop["loop"].max_calls.default == "unknown":
            continue  # Nothing to say: the caller cannot set its cap, and what the package sets is not known.
        found.setdefault(("loop", option), []).append(Conclusion("loop", option, rendered, unit, offset, loop))
        if (history := handling(cycle)) and (options or not path or not cycle.caps):
            rendered, unit = Rendered(history.value), history.frame.unit
            conclusion = Conclusion("history", None, rendered, unit, history.offset, {**details, "rule": history.rule})
            found.setdefault(("history", None), []).append(conclusion)
    return [_together(each) for each in found.values()]


def _together(rivals: list[Conclusion]) -> Conclusion:
    """Where a function has a loop for each mode, a count holds only if they agree on it."""
    first = rivals[0]
    if first.kind == "history":
        return first
    loops: list[Loop] = [rival.details["loop"] for rival in rivals]
    counts = [{getattr(loop.max_calls, field) for loop in loops} - {"unknown"} for field in MaxCalls.__struct_fields__]
    calls = MaxCalls(*(count.pop() if len(count) == 1 else "unknown" for count in counts))
    loop = Loop(calls, any(each.exact_count for each in loops), any(each.tools_run_on_last_step for each in loops))
    return first._replace(details={**first.details, "loop": loop})
