"""The verdict on a default that both releases have."""

from bundlescan.changes.values import is_code, is_off, literals_in
from bundlescan.model.facts import Finding
from bundlescan.model.verdict import Verdict
from bundlescan.policy.rule import VerdictRule, swap

DEFAULT_CHANGED = VerdictRule(
    "default-changed",
    "fail",
    "the default changed",
    "A default has another value. The same value in another spelling, file or build, or under an alias, is no change.",
    swap("export function print({ indent = «2|4» }) { return pad(indent) }"),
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
    "A watched default is code in both releases, and the two can give different results.",
    swap("export function ask({ text, maxTokens = text.length * «2|4» }) { return send(text, maxTokens) }"),
)
OTHER_CODE = VerdictRule(
    "default-code-differs",
    "review",
    "the default is code, and that code changed",
    "A default that is not watched is a function or an expression, and it differs. It may still give the same result.",
    swap("export function round({ mode = «Math.floor|Math.ceil» }) { return use(mode) }"),
)
MAY_BE_RESPELLED = VerdictRule(
    "default-may-be-respelled",
    "review",
    "the default is computed on one side, and may give the same value",
    "A default is fixed in one release and computed in the other. The computed one names no other value, or the fixed "
    "one is off.",
    swap("export function ask({ timeout = «5000|adjust(5000)» }) { return send(timeout) }"),
)
INTERNAL_CHANGED = VerdictRule(
    "internal-default-changed",
    "review",
    "the default changed, in code to which no route from an export was found",
    "A watched default changed in a function that the package does not export. Callers may reach it in a way that "
    "bundlescan did not follow.",
    swap("function ask({ timeout = «5000|1000» }) { return send(timeout) }\nexport const run = (name) => eval(name)"),
)


def judge_changed(old: Finding, new: Finding, topic: str | None) -> Verdict:
    if not (old.public or new.public):
        return INTERNAL_CHANGED()
    if old.computed and new.computed:
        return OTHER_RESULT() if topic else OTHER_CODE()
    if not (old.computed or new.computed):
        return OTHER_CODE() if not topic and is_code(old.value) and is_code(new.value) else DEFAULT_CHANGED()
    fixed, computed = (new, old) if old.computed else (old, new)
    if literals_in(computed.value) == literals_in(fixed.value) != set():
        return MAY_BE_RESPELLED()
    if new.computed:
        return NOW_COMPUTED()
    return MAY_BE_RESPELLED() if not topic and is_off(new.value, topic) else NOW_FIXED()
