"""The verdict on a default that both releases have."""

from bundlescan.changes.change import FactChange
from bundlescan.changes.values import (
    differ_only_in_case,
    differ_only_in_literals,
    is_code,
    is_off,
    is_reference,
    is_whole,
    literals_in,
    show_one_result,
)
from bundlescan.model.facts import OTHERWISE, Finding
from bundlescan.model.report import RowChange
from bundlescan.model.verdict import Verdict
from bundlescan.policy.rule import VerdictRule, swap
from bundlescan.rulebook import Rulebook

DEFAULT_CHANGED = VerdictRule(
    "default-changed",
    "fail",
    "the default changed",
    "A default has another value. The same value in another spelling, file or build, or under an alias, is no change.",
    swap("export function print({ indent = «2|4» }) { return pad(indent) }"),
)
ROW_CHANGED = VerdictRule(
    "default-row-changed",
    "fail",
    "the default changed {rows}",
    "A default depends on a model or on another option, and one of its rows has another value. A row that only one "
    "release has is compared with what applies in the other.",
    swap(
        'export function ask({ model, maxTokens = model === "big" ? «32000|64000» : 4096 }) {\n'
        "  return send(model, maxTokens)\n}"
    ),
)
CONDITION_CHANGED = VerdictRule(
    "default-condition-changed",
    "review",
    "the default has the same values under conditions that are written differently",
    "A default depends on another option, and gives the same values in both releases. Its conditions differ, and "
    "cannot be compared.",
    swap("export function ask({ n, maxTokens = «n > 9|n >= 10» ? 8000 : 4096 }) { return send(n, maxTokens) }"),
)
ROW_UNDER_NEW_OPTION = VerdictRule(
    "default-row-under-new-option",
    "quiet",
    "the default differs only for a caller who sets a new option",
    "A default gained a row whose condition asks for a switch that the old release does not read.",
    swap("export function parse(o) { return use({ dots: o.dots ?? («|o.decode === true ? 2 : »1) }) }"),
)
OTHER_FALLBACK = VerdictRule(
    "default-from-other-fallback",
    "review",
    "the default is now found in another function, and is empty on one side",
    "A default that is empty in both releases, or is not watched and is an empty string in one. It comes from another "
    "function than before. Such a fallback is often only a step on the way to the old one.",
)
RIVAL_FALLBACK = VerdictRule(
    "default-has-rival",
    "review",
    "the option has different defaults in different functions, and one release has both of these",
    "An option is passed to several functions that each give it a default. The one that ranks first is another than "
    "before, though the other is still there. Which one applies depends on the call.",
    swap(
        "function poll(o) { return wait(o.timeout ?? 9000) }\nfunction ping(o) { return send(o.timeout ?? 500) }\n"
        "export const run = (o) => «poll(o)|(isLocal() ? ping(o) : poll(o))»"
    ),
)
NOW_COMPUTED = VerdictRule(
    "default-now-computed",
    "fail",
    "the default is now computed",
    "A fixed default is now worked out at run time.",
    swap("export function ask({ text, maxTokens = «4096|text.length * 2» }) { return send(text, maxTokens) }"),
)
NOW_FIXED = VerdictRule(
    "default-now-fixed",
    "fail",
    "the default was computed and is now fixed",
    "A default that was worked out at run time now has one value.",
    swap("export function ask({ text, maxTokens = «text.length * 2|4096» }) { return send(text, maxTokens) }"),
)
OTHER_RESULT = VerdictRule(
    "default-gives-other-result",
    "fail",
    "the default is computed, and can give another result",
    "A default is computed in both releases, and the two can give different results. It is watched, or the two differ "
    "only in a literal.",
    swap("export function ask({ text, maxTokens = text.length * «2|4» }) { return send(text, maxTokens) }"),
)
OTHER_CODE = VerdictRule(
    "default-code-differs",
    "review",
    "the default is code, and that code changed",
    "A default is a function or an expression, and it differs. It may still give the same result.",
    swap("import { grow, fit } from 'sizes'\nexport const f = ({ x, size = «grow(x, 2)|fit(x, 3)» }) => use(size)"),
)
REBUILT_CODE = VerdictRule(
    "default-code-rebuilt",
    "quiet",
    "the default is code, and only a compiler changed that code",
    "The whole release was built anew. It has the keys and texts of the old one, and no literal in it changed.",
)
MAY_BE_RESPELLED = VerdictRule(
    "default-may-be-respelled",
    "review",
    "the default is computed on one side, and may give the same value",
    "A default is fixed in one release and computed in the other. The computed one names no other value, or the fixed "
    "one is off and the computed one was not understood.",
    swap("export function ask({ timeout = «5000|Math.min(5000, timeLeft())» }) { return send(timeout) }"),
)
INTERNAL_CHANGED = VerdictRule(
    "internal-default-changed",
    "review",
    "the default changed, in code to which no route from an export was found",
    "A watched default changed in a function that no export leads to. Callers may reach it in a way that bundlescan "
    "did not follow.",
    swap("function ask({ timeout = «5000|1000» }) { return send(timeout) }\nexport const run = (name) => find(name)"),
)


def judge_changed(change: FactChange, topic: str | None, rules: Rulebook) -> Verdict:
    old, new = change.old, change.new
    assert old and new
    if not (old.public or new.public or (not old.computed and not new.computed and change.is_reached)):
        return INTERNAL_CHANGED()
    if (old.via, old.value) in new.rivals or (new.via, new.value) in old.rivals:
        return RIVAL_FALLBACK()
    if rows := change.rows:
        old_rows = [row for row in rows if not change.needs_a_new_option(row, rules)]
        return _judge_rows(old_rows) if old_rows else ROW_UNDER_NEW_OPTION()
    are_both_empty = all(side.value in ("null", "{}", "[]") for side in (old, new))
    if (are_both_empty or ('""' in (old.value, new.value) and not topic)) and old.via != new.via:
        return OTHER_FALLBACK()
    if old.computed and new.computed:
        may_agree = not (is_whole(old.value) or is_whole(new.value)) and _outcomes(old) == _outcomes(new)
        differs = topic and not (may_agree or show_one_result(old.value, new.value))
        return OTHER_RESULT() if differs or differ_only_in_literals(old.value, new.value) else OTHER_CODE()
    if not (old.computed or new.computed):
        is_renamed = differ_only_in_case(old.value, new.value)
        is_other_code = is_renamed or (not topic and is_code(old.value) and is_code(new.value))
        return OTHER_CODE() if is_other_code else DEFAULT_CHANGED()
    was, now = old.value.replace(change.before.version, change.after.version), new.value
    if literals_in(was) == literals_in(now) != set():
        return MAY_BE_RESPELLED()
    if new.computed:
        return NOW_COMPUTED()
    is_doubtful = (
        not topic
        and is_off(new.value, topic, rules)
        and (is_reference(old) or not is_whole(old.value) or old.via != new.via)
    )
    is_doubtful |= old.via != new.via and not is_whole(old.value) and old.locations[0].file != new.locations[0].file
    return MAY_BE_RESPELLED() if is_doubtful else NOW_FIXED()


def _outcomes(finding: Finding) -> set[str]:
    """The constants that a computed default can give, and those that its results are made with."""
    return {each for each in (finding.meaning or finding.value).split(" | ") if " by " not in each}


def _judge_rows(rows: list[RowChange]) -> Verdict:
    unpaired = all(row.old is None or row.new is None for row in rows)
    if unpaired and {row.old for row in rows} == {row.new for row in rows}:
        return CONDITION_CHANGED()
    first = rows[0]
    where = "where no other row applies" if first.condition == OTHERWISE else f"where {first.condition}"
    values = f", from {first.old} to {first.new}" if first.old and first.new else ""
    more = f", and in {len(rows) - 1} more of its rows" if rows[1:] else ""
    return ROW_CHANGED(rows=where + values + more)
