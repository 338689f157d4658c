"""Carries each default up the call graph for as long as its option is passed on unchanged."""

from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from bundlescan.analyses.flow.arms import MOST_SOURCES
from bundlescan.analyses.flow.fallbacks import sites_of
from bundlescan.analyses.flow.graph import Edge, Node, Route
from bundlescan.analyses.flow.site import FIXED, Site
from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.choices import outcomes
from bundlescan.evaluate.functions import applied
from bundlescan.evaluate.settling import Silence
from bundlescan.evaluate.values import ENVIRONMENT, Given, Value, carried, roots_of
from bundlescan.ir.terms import UNDEFINED
from bundlescan.rulebook import Rulebook

LONGEST_PATH = 14
LONGEST_FIXED_PATH = 2
LONGEST_HANDOFF = 3
MOST_DEFAULTS = 600
"""A function with more takes none from further down: its argument is a graph of objects, not a set of options."""
_CALLEE = attrgetter("callee")


def lift_defaults(nodes: list[Node], callers: dict[Node, list[Edge]], rules: Rulebook, budget: Budget) -> None:
    """Fills in the new nodes. Short paths go first, so the result does not depend on which nodes were known."""
    levels: defaultdict[int, dict[tuple[Node, Given, Site], Route]] = defaultdict(dict)
    silence = Silence(budget, steps=200)

    def offer(edges: Sequence[Edge], option: Given, site: Site, path: Route) -> None:
        reach = LONGEST_HANDOFF if site.dependency else LONGEST_FIXED_PATH if option.root is FIXED else LONGEST_PATH
        if not edges or len(path) >= reach or (path and budget.is_strained):
            return
        level = levels[len(path) + 1]
        for edge in edges:
            caller, options = edge.caller, edge.options.get(option)
            if options == () or caller is edge.callee or caller in map(_CALLEE, path):
                continue
            if options is None:
                options = edge.options[option] = _passed(edge, option, silence)
            for passed in options:
                if (passed, site) not in caller.defaults and not (site.dependency and len(passed.path) > 3):
                    key = caller, passed, site
                    if key not in level or edge.offset < level[key][-1].offset:
                        level[key] = (*path, edge)

    for callee, edges in callers.items():
        for (option, site), path in callee.defaults.items():
            offer(edges, option, site, path)
    for node in nodes:
        for site in sites_of(node, rules):
            levels[0][node, site.option, site] = ()
    for length in range(LONGEST_PATH + 1):
        level = levels.pop(length, {})
        full = {node for node, _, _ in level if len(node.defaults) > MOST_DEFAULTS}
        for (node, option, site), path in level.items():
            if (option, site) not in node.defaults and node not in full:
                node.defaults[option, site] = path
                offer(callers.get(node, ()), option, site, path)


def _passed(edge: Edge, option: Given, silence: Silence) -> tuple[Given, ...]:
    """The caller's options that become the callee's, unless the caller has a default of its own for them."""
    if option.root is ENVIRONMENT or option.root is FIXED:
        return () if edge.kind == "method" else (option,)
    value: Value = option
    roots = edge.caller.frame.roots
    if envs := edge.envs:
        silence.budget.renew()
        value = applied(option, envs)
    if type(value) is Given:
        return (value,) if value.root in roots or value.root is ENVIRONMENT else ()
    if not roots_of(value):
        return ()
    options = tuple([each for each in carried(value) if each.root in roots or each.root is ENVIRONMENT])
    if not 0 < len(options) <= MOST_SOURCES:
        return ()
    may_be_absent = any(each is UNDEFINED or type(each) is Given for each in outcomes(silence.again(value)))
    return options if may_be_absent else ()
