"""Finds the rules that can never match. A rule that loads and does nothing gives a false sense of safety."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import get_args

from bundlescan.model.facts import Kind
from bundlescan.rulebook.base import Rule
from bundlescan.rulebook.checks import Problem
from bundlescan.rulebook.code_rules import CallRule, DefaultRule, EditRule, HelperRule, PatternRule, ProjectRule
from bundlescan.rulebook.fact_rules import Condition, Field, FieldTest, HazardRule, WatchRule

_FLAGS: tuple[Field, ...] = ("computed", "positional", "conditional", "off", "exact_count", "tools_run_on_last_step")
_VALUES: dict[Field, Collection[str]] = {
    "kind": get_args(Kind),
    "docs": ("agrees", "differs", "unclear", "silent", "unknown"),
    **dict.fromkeys(_FLAGS, ("true", "false", "unknown")),
}
_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{[\d,]*\}|.", re.S)


def dead_ends(rule: Rule, topics: Collection[str]) -> Iterator[Problem]:
    """`topics` are those of all the watch rules."""
    for key, cause in _reasons(rule, topics):
        yield Problem(key, f"the rule can never match: {cause}")


def _reasons(rule: Rule, topics: Collection[str]) -> Iterator[tuple[list[str], str]]:
    match rule:
        case (
            WatchRule(names=())
            | CallRule(names=())
            | DefaultRule(names=())
            | EditRule(names=())
            | ProjectRule(names=())
        ):
            yield ["names"], "`names` is empty"
        case WatchRule() if _all_need(rule.names, lambda text: bool(re.search(r"[^a-z\d ]", text))):
            yield ["names"], "a name is read as lower-case words, so write `max fuel` for `maxFuel` and `max_fuel`"
        case WatchRule() if set(rule.names) <= set(rule.unless):
            yield ["unless"], "`unless` takes back all of `names`"
        case CallRule() if _all_need(rule.names, lambda text: text.count(".") > 1 or bool(re.search(r"[( ]", text))):
            yield ["names"], "a call is read as `function` or `holder.method`, with at most one dot"
        case HelperRule() if not any(name.startswith("_") for name in rule.names):
            if not rule.bodies:
                yield ["names"], "a helper is known by a name only if that starts with `_`; describe its body"
            elif _all_need([body.matches for body in rule.bodies], lambda text: bool(re.search(r"[\s'`$]", text))):
                yield ["bodies"], 'a body is read without whitespace, with `"` for every quote and `_` for `$`'
        case PatternRule() if "@value" not in rule.query and _marks_only_calls(rule.query):
            yield ["query"], "a query that marks a call must capture its default as `@value`"
        case HazardRule():
            allowed = {**_VALUES, "topic": (*topics, "")}
            for field, condition in rule.when.items():
                if cause := _unmet(condition, allowed.get(field)):
                    yield ["when", field], f"`{field}` {cause}"


def _unmet(condition: Condition, allowed: Collection[str] | None) -> str | None:
    if isinstance(condition, FieldTest):
        low, high = condition.above, condition.below
        is_empty = low is not None and high is not None and low >= high
        return f"cannot be above {low:g} and below {high:g}" if is_empty else None
    wanted = [condition] if isinstance(condition, str) else condition
    if not wanted:
        return "has an empty list"
    if allowed is not None and not any(text in allowed for text in wanted):
        return f"is never `{wanted[0]}`; choose from {', '.join(filter(None, allowed))}"
    return None


def _marks_only_calls(query: str) -> bool:
    """Whether each pattern is a call, with the `@site` at its top."""
    text = re.sub(r'"(?:\\.|[^"\\])*"|;.*', "", query)
    while (flatter := re.sub(r"\((\w*)[^()]*\)", r"<\1>", text)) != text:
        text = flatter
    return bool(re.fullmatch(r"(\s*<call_expression>\s*@site)+\s*", text))


def _all_need(patterns: Sequence[str], is_impossible: Callable[[str], bool]) -> bool:
    return all(is_impossible(text) for pattern in patterns for text in _required(pattern))


def _required(pattern: str) -> list[str]:
    """For each top-level alternative, characters that every match must hold. Groups and classes are left out."""
    if re.match(r"\(\?[a-zA-Z]+\)", pattern):
        return [""]
    alternatives: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(pattern):
        characters = alternatives[-1]
        depth += (token == "(") - (token == ")")
        if depth:
            continue
        if token == "|":
            alternatives.append([])
        elif token in ("?", "*") or token.startswith("{"):
            characters[-1:] = [""]
        elif token[0] == "\\":
            characters.append("" if token[1].isalnum() else token[1])
        else:
            characters.append("" if token[0] in "[).^$+" else token)
    return ["".join(characters) for characters in alternatives]
