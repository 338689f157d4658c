"""The defaults of one function, each from the fallback that controls behaviour."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from operator import itemgetter

from msgspec.structs import replace

from bundlescan.analyses.conclusions.conclusion import Conclusion, via
from bundlescan.analyses.flow.dismissals import Dismissal, dismiss
from bundlescan.analyses.flow.fallbacks import is_a_switch, is_ruled_out, replaces_falsy
from bundlescan.analyses.flow.graph import Node, Route, lifted
from bundlescan.analyses.flow.guards import needed
from bundlescan.analyses.flow.site import FIXED, Site
from bundlescan.analyses.homes import definition_of, home_of
from bundlescan.analyses.rendering import Rendered, render
from bundlescan.analyses.tables import rows_of, tabulated
from bundlescan.analyses.writing import Names, literal, option_name, position_of
from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.choices import Choice, choice, outcomes
from bundlescan.evaluate.functions import Call, Closure, Instance
from bundlescan.evaluate.objects import Fields, Merged, Overlay, Without
from bundlescan.evaluate.operators import Binary, Unary, is_test
from bundlescan.evaluate.primitives import as_text
from bundlescan.evaluate.recent import recent
from bundlescan.evaluate.settling import MOST_STEPS, Silence, is_absent, is_code
from bundlescan.evaluate.values import (
    EACH,
    ENVIRONMENT,
    Given,
    Member,
    Symbolic,
    Value,
    carried,
    core,
    keys,
    member,
    name_of,
    roots_of,
)
from bundlescan.ir.terms import UNDEFINED
from bundlescan.model.facts import OTHERWISE, Row
from bundlescan.modules.module import Unit
from bundlescan.rulebook import Rulebook

OPT_OUT = "opt-out"
"""The rule for a comparison with `false`. It says least: such an option may also be a number, or hold others."""
LARGEST_DEFAULTS = 60
MOST_RIVALS = 4
PLAIN = Fields, Merged
STEPS_UNWATCHED = 150
"""A value that takes more to settle is computed anyway."""
KEY = re.compile(r"[A-Za-z$][\w$-]*")
EMPTY = ('""', "{}", "[]", "null", "0", "false")
type Rank = tuple[int | str, ...]


def defaults_of(node: Node, names: Names, rules: Rulebook, watched_only: bool = False) -> list[Conclusion]:
    """Of the fallbacks for one option, the one that is most likely to control behaviour."""
    rivals: dict[tuple[bool, str], list[tuple[Rank, Conclusion]]] = {}
    # Where `run(config)` also takes a text for `config.name`, the default is that of the key alone.
    holding = {(option.parent, site) for option, site in node.defaults}
    for (option, site), path in node.defaults.items():
        if site.dependency or not _is_option(option, node) or (option, site) in holding:
            dismiss(site.frame, site.offset, option, Dismissal.NO_NAME)
            continue
        if not watched_only or rules.topic_of(option_name(option)):
            for rank, each in _candidates(node, option, site, path, names, rules):
                rivals.setdefault((each.in_environment, each.option or ""), []).append((rank, each))
    ranked = ([each for _, each in sorted(rivals[key], key=itemgetter(0))] for key in sorted(rivals))
    found = [_with_rivals(_with_branches(*each), each[1:]) for each in ranked]
    holders = {(each.option or "").rpartition(".")[0] for each in found}
    return [each for each in found if each.rule != OPT_OUT or each.option not in holders]


def _with_rivals(best: Conclusion, others: list[Conclusion]) -> Conclusion:
    elsewhere = (each for each in others if each.via != best.via and each.rendered.value != best.rendered.value)
    rivals = dict.fromkeys((each.via, each.rendered.value) for each in elsewhere)
    return replace(best, rivals=tuple(rivals)[:MOST_RIVALS]) if rivals else best


def _with_branches(best: Conclusion, *others: Conclusion) -> Conclusion:
    """Where a function falls back to another value once some option is set, that is a row of the default."""
    if best.needs or best.rendered.computed or best.rendered.rows or best.rule == OPT_OUT:
        return best
    same_function = (each for each in others if each.needs and each.via == best.via and each.unit is best.unit)
    branches = {" && ".join(each.needs): each.rendered.value for each in same_function if not each.rendered.computed}
    rows = [Row(*branch) for branch in sorted(branches.items()) if branch[1] not in (best.rendered.value, *EMPTY)]
    if not rows:
        return best
    return replace(best, rendered=tabulated(best.rendered, (*rows, Row(OTHERWISE, best.rendered.value))))


def _candidates(
    node: Node, option: Given, site: Site, path: Route, names: Names, rules: Rulebook
) -> Iterator[tuple[Rank, Conclusion]]:
    """What one fallback says, with a rank that is lower the likelier it is to be the one that counts."""
    node.frame.budget.renew()
    name, unit, fallback = option_name(option), site.frame.unit, lifted(site.value, path)
    is_watched = bool(rules.topic_of(name))
    if rules.means("state", name):
        dismiss(site.frame, site.offset, option, Dismissal.STATE)
        return
    if type(fallback) is Given and not is_watched:
        dismiss(site.frame, site.offset, option, Dismissal.ANOTHER_OPTION)
        return
    needs = needed(site.frame, site.guard, path)
    if needs is None or option in needs or is_ruled_out(site):
        dismiss(site.frame, site.offset, option, Dismissal.NOT_REACHED)
        return
    is_argument = len(option.path) == 1 and option.root is node.frame.arguments
    if site.rule == OPT_OUT and (is_argument or not is_a_switch(site, rules.topic_of(name))):
        dismiss(site.frame, site.offset, option, Dismissal.NO_SWITCH)
        return
    settled = _settled(site, fallback, is_watched)
    is_only_copied = settled is None and site.merge is not None and bool(carried(fallback))
    if is_only_copied or (settled is False and _asks_a_store(fallback)):
        dismiss(site.frame, site.offset, option, Dismissal.NO_VALUE)
        return
    if settled is False and type(fallback) is Choice and fallback.otherwise is fallback.test and replaces_falsy(site):
        dismiss(site.frame, site.offset, option, Dismissal.A_CONDITION)  # `name || (isFile(x) && x.path)`
        return
    if type(fallback) is Binary and is_test(fallback) and site.choice and site.choice.test not in site.choice.arms:
        fallback = choice(fallback, True, False)  # `cache = env === "production"` is a table too.
    rows = rows_of(fallback, names, node.frame.budget) if roots_of(fallback) and not _is_object(settled) else ()
    is_table = bool(rows) and site.term is not None  # A merge of options over a request gives each key of that a table.
    for leaf, value in leaves("" if is_argument else name, settled):
        is_inherited = is_watched and not is_argument and _is_the_constructors(value, option, node)
        is_empty_argument = not leaf and _is_object(value) and not keys(value)
        if is_empty_argument or not (
            is_table or is_inherited or _says_something(value, (leaf or name).rpartition(".")[2])
        ):
            dismiss(site.frame, site.offset, option, Dismissal.NO_VALUE)
            continue
        topic, way = rules.topic_of(leaf or name), via(path)
        rendered = tabulated(render(value, names, bool(topic)), rows)
        if option.root is ENVIRONMENT and (type(value) is str or type(value) is float):
            rendered = replace(rendered, spellings=(as_text(value), literal(as_text(value))))  # It is text either way.
        if is_inherited:
            rendered = Rendered(f"this.{name}", computed=True, meaning=f"this.{name}")
        needs = [each for each in needs if _is_option(each, node) and len(each.path) > 1 and not option.is_under(each)]
        others = [each for each in carried(fallback) if each.root is not ENVIRONMENT and each.path]
        rank = (
            option.root is FIXED,
            site.rule == OPT_OUT,
            rendered.computed and not topic,
            unit.text.endswith(b"${", 0, site.offset),  # only shown in a text
            bool(needs and needed(site.frame, site.guard, path, written_only=True)),  # not just a required option
            rendered.value in EMPTY,
            rendered.computed,
            any(edge.kind == "method" for edge in path),  # It sees what the constructor left.
            len(way),
            rendered.meaning or rendered.value,
            unit.first.shape,
            site.offset,
        )
        conclusion = Conclusion(
            "default",
            leaf or name,
            rendered,
            unit,
            site.offset,
            site.rule,
            position=None if leaf else position_of(option),
            needs=tuple(sorted(set(map(option_name, needs)))),
            via=way,
            inherits=option_name(others[0]) if others else None,
            replaces_falsy=replaces_falsy(site),
            in_environment=option.root is ENVIRONMENT,
            definition=None if rendered.computed else _definition(site),
        )
        yield rank, conclusion


def _asks_a_store(fallback: Value) -> bool:
    """As `this.enabled("view cache")` does. What other methods put into the store is not followed."""
    return type(fallback) is Call and fallback.this is not UNDEFINED and type(member(fallback.arguments, 0.0)) is str


def _definition(site: Site) -> tuple[Unit, int] | None:
    if site.merge is None or type(key := site.option.path[-1]) is not str:
        return definition_of(site.term, site.frame)
    home = home_of(site.merge, key)
    return (home, max(home.text.find(key.encode()), 0)) if home and home is not site.frame.unit else None


def _is_the_constructors(value: Value, option: Given, node: Node) -> bool:
    """Whether a method's option falls back to the constructor's option of the same name."""
    if type(value) is not Given or type(this := node.frame.this) is not Instance:
        return False
    return value.root is this.kind.root is not option.root and value.path[1:] == option.path[1:]


def _settled(site: Site, fallback: Value, is_watched: bool) -> Value:
    if not isinstance(fallback, Symbolic):
        return fallback
    # An object of defaults may hold watched options under a name that is not.
    steps = MOST_STEPS if is_watched or fallback.is_object else STEPS_UNWATCHED
    return _settled_within(fallback, site.frame.budget, steps)


@recent
def _settled_within(fallback: Symbolic, budget: Budget, steps: int) -> Value:
    """Many callers hand on one fallback unchanged."""
    return Silence(budget, steps=steps).apply(fallback)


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
    return _are_keys(path)


@lru_cache(maxsize=1 << 12)
def _are_keys(path: tuple[Value, ...]) -> bool:
    return all(type(key) is str and KEY.fullmatch(key) for key in path) and path[-1:] != ("length",)


def _is_object(value: Value) -> bool:
    return isinstance(value, PLAIN) and type(core(value)) not in (Closure, Instance)


def _is_built_from_options(value: Value) -> bool:
    """Such an object is a request being put together, and no set of defaults."""
    base = value.base if isinstance(value, Fields) else value
    base = base.source if type(base) is Overlay else base
    return type(base) in (Without, Given) or (type(base) is Merged and any(map(_is_built_from_options, base.layers)))


def leaves(name: str, value: Value, depth: int = 0) -> Iterator[tuple[str, Value]]:
    """An object of defaults as dotted options."""
    names = [key for key in keys(value) if type(key) is str] if _is_object(value) and depth < 3 else []
    names = [] if not names or _is_built_from_options(value) or _is_a_tool(value, names) else names
    if not names or len(names) > LARGEST_DEFAULTS or not all(map(KEY.fullmatch, names)):
        yield name, value
        return
    for key in names:
        yield from leaves(f"{name}.{key}".lstrip("."), member(value, key), depth + 1)


def _is_a_tool(value: Value, names: list[str]) -> bool:
    """An object with methods, such as a logger. One with several numbers or switches holds settings and callbacks."""
    return is_code(value) and sum(type(member(value, key)) in (float, bool) for key in names) < 2


def _says_something(value: Value, key: str) -> bool:
    """A fallback to nothing, to another option, to a copy of this one or to a test of other things is no default."""
    if not isinstance(value, Symbolic):
        return value is not UNDEFINED and not (type(value) is float and math.isnan(value))
    if type(value) is Unary or is_test(value):
        return False
    if type(value) is Given or _is_built_from_options(value):
        return False
    results = (each for each in outcomes(value) if type(each) is not Member or each.key != key)
    results = (each for each in results if not name_of(each).endswith(f"prototype.{key}"))  # a field that is never set
    return any(type(each) is not Symbolic and not is_absent(each) for each in results)
