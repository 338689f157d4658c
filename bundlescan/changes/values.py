"""What can be told from canonical JavaScript values alone."""

import re

from bundlescan.changes.rows import changed_rows
from bundlescan.model.facts import Finding
from bundlescan.rulebook import SAFETY, Rulebook

_DATA = re.compile(r"""true$|false$|null$|-?Infinity$|-?\.?\d|["\[{/]""")
_LITERAL = re.compile(r""""(?:\\.|[^"\\])*"|(?<![\w$#.])(?:\d[\d.]*|true|false|null|Infinity)(?![\w$])""")
_RESULT = re.compile(rf"(?:\?|:|\|\|) ({_LITERAL.pattern})")
_REFERENCE = re.compile(r"[A-Za-z_$][\w$]*(\??\.[\w$#]+)*")


def is_off(value: str, topic: str | None, rules: Rulebook) -> bool:
    """A temperature of 0 is a setting like any other, as is any safety option."""
    is_a_setting = topic == SAFETY or (value == "0" and topic == "sampling")
    return rules.means("implied", value) or (rules.means("off", value) and not is_a_setting)


def is_code(value: str) -> bool:
    """A function, or the name of one."""
    return not is_data(value) and ("=>" in value or bool(_REFERENCE.fullmatch(value)))


def is_whole(value: str) -> bool:
    """No part of it is left out, so a caller can write it as it stands."""
    return "…" not in value


def literals_in(value: str) -> set[str]:
    return set(_LITERAL.findall(value))


def show_one_result(old: str, new: str) -> bool:
    """Both were understood only in part, and what shows of them is one and the same literal, beside tested texts."""
    was, now = (
        {*_RESULT.findall(value), *(each for each in literals_in(value) if not each.startswith('"'))}
        for value in (old, new)
    )
    return not is_whole(old) and not is_whole(new) and was == now and len(was) == 1


def differ_only_in_case(old: str, new: str) -> bool:
    """Of their names, as with `import { Ajv }` and a default import, which is named after its package."""
    return old.lower() == new.lower() and _LITERAL.findall(old) == _LITERAL.findall(new) and "/" not in old


def differ_only_in_literals(old: str, new: str) -> bool:
    """Not for functions. Where tests are left out, a minifier may have swapped the arms."""
    differs = old != new if is_whole(old + new) else literals_in(old) != literals_in(new) and "#" not in old + new
    return differs and "=>" not in old + new and _LITERAL.split(old) == _LITERAL.split(new)


def is_data(value: str) -> bool:
    """A number, string, boolean, array, object or pattern, as against a function or a call."""
    return bool(_DATA.match(value))


def is_reference(finding: Finding) -> bool:
    """The default is only another name, which gives no value of the package's own."""
    return finding.computed and bool(_REFERENCE.fullmatch(finding.value))


def same_value(old: Finding, new: Finding) -> bool:
    """In any spelling."""
    if old.rows and new.rows:
        return (old.meaning is not None and old.meaning == new.meaning) or not changed_rows(old, new)
    if changed_rows(old, new):
        return False
    if old.meaning is not None and new.meaning is not None:
        return old.meaning == new.meaning
    return not _spellings(old).isdisjoint(_spellings(new))


def same(old: Finding, new: Finding) -> bool:
    """Whether two findings of one fact belong in one run."""
    if (old.loop and old.loop.max_calls) != (new.loop and new.loop.max_calls):
        return False
    return same_value(old, new) and variant_values(old) == variant_values(new)


def agree(one: Finding | None, other: Finding | None) -> bool:
    """As `same`, where None is a fact's absence."""
    return same(one, other) if one and other else one is other


def variant_values(finding: Finding) -> set[str]:
    """Only plain data counts: two builds may spell a predicate or an expression differently."""
    return {variant.value for variant in finding.variants if finding.kind == "history" or is_data(variant.value)}


def _spellings(finding: Finding) -> set[str]:
    return {finding.value, finding.meaning or finding.value, *finding.spellings}
