"""What can be wrong with a rule that has the right shape."""

import re
from collections.abc import Iterator, Sequence
from string import Formatter
from typing import NamedTuple, get_args

from bundlescan.rulebook.base import Rule
from bundlescan.rulebook.code_rules import CallRule, DefaultRule, EditRule, HelperRule, PatternRule, ProjectRule
from bundlescan.rulebook.fact_rules import LISTS, Field, FieldTest, HazardRule, WatchRule, WordsRule
from bundlescan.rulebook.library_rules import LibraryRule

KeyPath = Sequence[str | int]


class Problem(NamedTuple):
    keys: KeyPath
    cause: str
    row: int = 0


def unmet_requirement(requires: str) -> str | None:
    from importlib.metadata import version

    from packaging.specifiers import InvalidSpecifier, SpecifierSet

    try:
        wanted = SpecifierSet(requires)
    except InvalidSpecifier:
        return f'`requires` must be a version specifier such as ">=0.1", not `{requires}`'
    installed = version("bundlescan")
    if wanted.contains(installed, prereleases=True):
        return None
    return f"the rule needs bundlescan {requires}, and this is {installed}"


def problems(rule: Rule) -> Iterator[Problem]:
    if not re.fullmatch(r"\w[\w./-]*", rule.id):
        yield Problem(["id"], "an id is made of letters, digits, `-`, `_`, `.` and `/`")
    if isinstance(rule, PatternRule):
        yield from _query_problems(rule.query)
    if isinstance(rule, WatchRule | CallRule | DefaultRule | EditRule | ProjectRule):
        for key in ("names", "unless", "values"):
            for index, pattern in enumerate(getattr(rule, key, ())):
                yield from _regex_problems([key, index], pattern)
    if isinstance(rule, WordsRule):
        for meaning, patterns in rule.meanings.items():
            for index, pattern in enumerate(patterns):
                yield from _regex_problems(["meanings", meaning, index], f"(?:{pattern})")
    if isinstance(rule, HelperRule):
        yield from _helper_problems(rule)
    if isinstance(rule, LibraryRule):
        yield from _library_problems(rule)
    if isinstance(rule, HazardRule):
        yield from _hazard_problems(rule)


def _regex_problems(keys: KeyPath, pattern: str, *, as_bytes: bool = False) -> Iterator[Problem]:
    try:
        re.compile(pattern.encode() if as_bytes else pattern)
    except (re.error, OverflowError, RecursionError) as error:
        yield Problem(keys, f"`{pattern}` is not a regular expression: {error}")


def _query_problems(source: str) -> Iterator[Problem]:
    import tree_sitter_javascript
    from tree_sitter import Language, Query, QueryError

    try:
        query = Query(Language(tree_sitter_javascript.language()), source)
    except QueryError as error:
        row = re.search(r"row (\d+)", str(error))
        cause = re.sub(r" at row \d+, column \d+", "", str(error))
        yield Problem(["query"], f"the query does not compile: {cause}", int(row[1]) if row else 0)
        return
    captures = set(map(query.capture_name, range(query.capture_count)))
    if "site" not in captures:
        yield Problem(["query"], "the query needs a `@site` capture to mark what it finds")
    for capture, needed in (("option", "value"), ("object", "key"), ("key", "object"), ("key", "value")):
        if capture in captures and needed not in captures:
            yield Problem(["query"], f"a query that captures `@{capture}` must also capture `@{needed}`")


def _helper_problems(rule: HelperRule) -> Iterator[Problem]:
    if not rule.names and not rule.bodies:
        yield Problem([], "a helper rule needs `names` or `bodies`")
    for index, body in enumerate(rule.bodies):
        yield from _regex_problems(["bodies", index, "matches"], body.matches, as_bytes=True)


def _library_problems(rule: LibraryRule) -> Iterator[Problem]:
    if not rule.functions and not rule.methods:
        yield Problem([], "a library rule needs `functions` or `methods`")
    if rule.methods and not rule.packages:
        yield Problem(["methods"], "a rule with `methods` needs `packages`")
    for role, key in (("safe-parse", "result_key"), ("validator", "switch")):
        if role in {*rule.functions, *rule.methods} and not getattr(rule, key):
            yield Problem([], f"a rule that lists `{role}` needs `{key}`")
    for index, pattern in enumerate(rule.packages):
        yield from _regex_problems(["packages", index], pattern)
    for key, table in (("functions", rule.functions), ("methods", rule.methods)):
        for role, patterns in table.items():
            for index, pattern in enumerate(patterns):
                yield from _regex_problems([key, role, index], pattern)


def _hazard_problems(rule: HazardRule) -> Iterator[Problem]:
    if not rule.when:
        yield Problem(["when"], "`when` needs at least one condition")
    for field, condition in rule.when.items():
        if isinstance(condition, FieldTest) and condition.matches:
            yield from _regex_problems(["when", field, "matches"], condition.matches)
    fields = (*get_args(Field), *LISTS)
    yield from _template_problems(["message"], rule.message, (*fields, "sides") if rule.split else fields)
    yield from _template_problems(["advice"], rule.advice, fields)
    for index, other in enumerate(rule.instead):
        yield from _template_problems(["instead", index, "advice"], other.advice, fields)
    for field, side in rule.split.different.items() if rule.split else ():
        yield from _template_problems(["split", "different", field], side, fields)


def _template_problems(keys: KeyPath, template: str, fields: Sequence[str]) -> Iterator[Problem]:
    try:
        for _, name, spec, conversion in Formatter().parse(template):
            if name is not None and (name not in fields or spec or conversion):
                yield Problem(keys, f"`{{{name}}}` is not one of the plain fields {', '.join(fields)}")
    except ValueError:
        yield Problem(keys, "a brace is not closed; write `{{` and `}}` for the braces themselves")
