"""The defaults that no function supplies: exported constants, settings, watched fields and schemas."""

from collections.abc import Iterator

from bundlescan.analyses.conclusions import Conclusion, leaves
from bundlescan.analyses.homes import home_of
from bundlescan.analyses.rendering import render
from bundlescan.analyses.setters import accessor_defaults, settings_table, until_set
from bundlescan.analyses.spots import Spot
from bundlescan.analyses.writing import no_names
from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.builtins.outside import is_literal
from bundlescan.evaluate.functions import Instance
from bundlescan.evaluate.schemas import Schema, defaults_in, from_json_schema, is_json_schema
from bundlescan.evaluate.settling import Silence
from bundlescan.evaluate.things import Items
from bundlescan.evaluate.values import Symbolic, Value, keys, member
from bundlescan.ir.terms import UNDEFINED
from bundlescan.modules.module import Unit
from bundlescan.rulebook import Rulebook


def constants_of(spot: Spot, name: str, is_module: bool, rules: Rulebook, budget: Budget) -> Iterator[Conclusion]:
    """Each has its key as its option."""
    budget.renew()
    value, node = spot.value, spot.node
    if type(value) is Schema or is_json_schema(value):
        traits = value.traits if type(value) is Schema else from_json_schema(value)
        fields = traits.shape if type(value) is Schema else member(value, "properties")
        for key, default in leaves("", defaults_in(traits)):
            if key and (home := home_of(fields, key.partition(".")[0])):
                yield _constant(key, default, home, rules, budget)
        return
    settable = dict(accessor_defaults(value, budget)) if type(value) is Instance else {}
    for key, found in (dict(spot.constants) | settable).items():
        is_watched = bool(rules.topic_of(key))
        if key in settable:
            wanted = True
        elif type(value) is Instance:
            wanted = is_watched and found not in (None, "") and not (found == 0 and rules.topic_of(key) != "sampling")
        else:
            holds_settings = bool(is_module or node or rules.means("settings", name))
            wanted = is_watched or (holds_settings and not isinstance(found, Symbolic))
        is_data = type(found) is Items or not isinstance(found, Symbolic)
        holder = value.kind.instance if type(value) is Instance else value
        home = (home_of(holder, key) or _home_of_getter(value, key)) if wanted and is_data else None
        if home and not (made := _constant(key, found, home, rules, budget)).rendered.computed:
            yield made
    function = node and not node.kind and node.frame.function
    if node and function and (first := until_set(node.frame)) is not UNDEFINED:
        yield Conclusion("default", None, render(first, no_names, False), node.frame.unit, function.offset)
    table = settings_table(node.frame) if node and function else None
    for key in [key for key in keys(table) if type(key) is str] if is_literal(table) else ():
        if not isinstance(found := member(table, key), Symbolic) and (home := home_of(table, key)):
            yield _constant(key, found, home, rules, budget)
    own = name.rpartition(".")[2]  # `DEFAULTS.retryDelay` is a default, and does not give one.
    if node and function and not function.parameters and rules.topic_of(name) and rules.means("holds-defaults", own):
        result = Silence(budget).apply(node.frame.evaluate(function.result))
        if type(result) in (str, float):
            offset = function.candidates[-1].offset if function.candidates else function.offset
            yield Conclusion("default", None, render(result, no_names, True), node.frame.unit, offset)


def _home_of_getter(value: Value, key: str) -> Unit | None:
    return home_of(value.kind.prototype, key) if type(value) is Instance else None


def _constant(key: str, value: Value, home: Unit, rules: Rulebook, budget: Budget) -> Conclusion:
    last = key.rpartition(".")[2]
    home = (home.module.writers.get(last) or [home])[0] if last.isupper() else home
    rendered = render(Silence(budget).apply(value), no_names, bool(rules.topic_of(key)))
    return Conclusion("default", key, rendered, home, max(home.text.find(last.encode()), 0))
