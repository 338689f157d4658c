"""The verdict on a default that appears or goes away."""

from bundlescan.changes.absence import Absence
from bundlescan.changes.values import is_off, is_reference, is_whole
from bundlescan.model.code import Precedent
from bundlescan.model.verdict import Verdict
from bundlescan.policy.rule import VerdictRule, swap
from bundlescan.rulebook import Rulebook

OTHER_VALUE = VerdictRule(
    "replaces-other-value",
    "fail",
    "{event}, and {other} has {value} in its place",
    "The other release has a different value written into the code. This fails even when the default is off.",
    swap("export function open(o) { return connect({ host: o.host, secure: «true|o.secure ?? false» }) }"),
)
TOLD_APART = VerdictRule(
    "replaces-undefined",
    "fail",
    "{event}, and {other} does something else when the option is left out",
    "The other release has a branch that tells `undefined` from the default's value.",
    swap("export function run({ allow«| = false» }) { if (allow === undefined) warn(); go(!allow) }"),
)
NO_LIMIT = VerdictRule(
    "replaces-no-limit",
    "fail",
    "{event}, and {other} has no such limit",
    "The default is a limit, and the other release has none.",
    swap("export function load(text, o) { «|if (text.length > (o.maxLength ?? 100)) throw new Error(); »parse(text) }"),
)
IS_ON = VerdictRule(
    "default-on-one-side",
    "fail",
    "{event}",
    "What the other release does there is not known. The default is on, and it is watched or goes into a request.",
    swap("export function ask({ temperature«| = 0» }) { return send(temperature) }"),
)
PARAMETER_MOVED = VerdictRule(
    "parameter-became-option",
    "fail",
    "it was argument {position}, which the new release no longer takes; it reads an option of that name",
    "A parameter with a default moved into an object of options, and the default did not move with it unchanged.",
    swap("export function ask(«url, timeout = 5000|{ url, timeout }») { return send(url, timeout) }"),
)
UNPROVEN = VerdictRule(
    "default-unproven",
    "review",
    "{event}, and {other} may or may not do the same",
    "What the other release does there is not known. The default is off or empty, only repeats another value, was "
    "not understood, or is neither watched nor sent in a request.",
    swap("export function print({ indent«| = 2» }) { return pad(indent) }"),
)
LOST = VerdictRule(
    "fact-lost",
    "review",
    "found in one release only, though both have the code that gives it",
    "The code is unchanged and the way to it changed. Either callers reach it differently, or the analysis lost it.",
    swap("function ask({ timeout = 50 }) { return send(timeout) }\nexport const get = (o) => «ask(o)|o.send(ask)»"),
)
CUT_SHORT = VerdictRule(
    "too-large-to-follow",
    "review",
    "{event}, but {other} is too large to follow in full",
    "The analysis of the other release hit a bound, so the default may be there too.",
)
EXPORT_REMOVED = VerdictRule(
    "export-removed",
    "review",
    "it went away with its export",
    "A watched default or a loop went away with the function or constant that had it.",
    swap("export function ping() {}«\nexport function ask({ timeout = 5000 }) { return send(timeout) }|»"),
)
ONE_EXPORTS = VerdictRule(
    "exported-on-one-side",
    "review",
    "{event}, with an export whose code {other} may have too",
    "A function is not new because it is newly exported. Callers may have reached it through another export.",
    swap("«|export »function print({ indent«| = 2» }) { return pad(indent) }\nexport const run = (name) => eval(name)"),
)
SAME = VerdictRule(
    "same-as-before",
    "quiet",
    "{event}, and {other} provably does the same",
    "The other release has the same value written into the code, or treats `undefined` as it treats the default.",
    swap("export function ask(o) { return send(o.url, { timeout: «5000|o.timeout ?? 5000» }) }"),
)
GATES_NEW_CODE = VerdictRule(
    "gates-new-code",
    "quiet",
    "{event}, and it only switches off code that {other} does not have",
    "With the default, none of the code that came with the option runs.",
    swap("export function ask({ text«|, trace = false» }) { «|if (trace) log(text); »return send(text) }"),
)
NEEDS_NEW_OPTION = VerdictRule(
    "under-new-option",
    "quiet",
    "it applies only under an option that {other} does not have",
    "It applies only when the caller sets a new option, which unchanged code does not.",
    swap("export function get(o) { «|if (o.cache) keep(o.ttl ?? 60); »return send(o.url) }"),
)
SECOND_NAME = VerdictRule(
    "second-name",
    "quiet",
    "a new name for an old option",
    "A new option falls back to an old one, or to the value that the old one gave.",
    swap("export function ask(o) { return send(«|o.model ?? »o.modelName ?? 'small') }"),
)
STAYS = VerdictRule(
    "stays-elsewhere",
    "quiet",
    "both releases have it, under another name or subpath",
    "The same default stands in both releases, and only the name or subpath that leads to it differs, as when a "
    "bundler gives `./edge` its own copy of a function.",
)
NEW_EXPORT = VerdictRule(
    "new-export",
    "quiet",
    "it comes with a new export",
    "It belongs to a function or constant that unchanged code does not use.",
    swap("export function ping() {}«|\nexport function ask({ timeout = 5000 }) { return send(timeout) }»"),
)
GONE_WITH_EXPORT = VerdictRule(
    "gone-with-export",
    "quiet",
    "it went away with its function",
    "A default that is not watched went away with the function that had it.",
    swap("export function ping() {}«\nexport function print({ indent = 2 }) { return pad(indent) }|»"),
)
_DIFFERENT = {"other-value": OTHER_VALUE, "told-apart": TOLD_APART, "no-limit": NO_LIMIT}
_SAME = {"same": SAME, "gates-new-code": GATES_NEW_CODE}


def judge_absent(absence: Absence, precedent: Precedent, rules: Rulebook, *, appears: bool) -> Verdict:
    event = "a default appeared" if appears else "the default went away"
    other = "the old release" if appears else "the new release"
    rule = _rule(absence, precedent, rules, appears=appears)
    if rule.level == "fail" and not appears and absence.takes_it_by_name:
        return PARAMETER_MOVED(position=(absence.finding.position or 0) + 1)
    return rule(event=event, other=other, value=precedent.value or "another value")


def rule_without_owner(absence: Absence, precedent: Precedent, topic: str | None, *, appears: bool) -> VerdictRule:
    """For a fact of any kind, when the other release does not export its owner."""
    if appears and absence.has_an_owner_of_its_code:
        return NEW_EXPORT
    if precedent.kind == "other-value" and precedent.value:
        return OTHER_VALUE
    if appears:
        return NEW_EXPORT if precedent.kind in ("new-function", "still-there", *_SAME) else ONE_EXPORTS
    if absence.has_it_under_another_name:
        return STAYS
    if precedent.kind == "still-there":
        return LOST
    if topic:
        return EXPORT_REMOVED
    return GONE_WITH_EXPORT if precedent.kind in ("new-function", *_SAME) else ONE_EXPORTS


def _rule(absence: Absence, precedent: Precedent, rules: Rulebook, *, appears: bool) -> VerdictRule:
    finding, topic = absence.finding, rules.topic_of_finding(absence.finding)
    if not finding.public:
        return _SAME.get(precedent.kind) or _internal(precedent, appears=appears)
    if absence.has_copy:
        return STAYS
    if not finding.is_traced and precedent.kind in ("new-function", "still-there"):
        return _internal(precedent, appears=appears)
    if not absence.has_owner:
        return rule_without_owner(absence, precedent, topic, appears=appears)
    if appears and not absence.has_conditions:
        return NEEDS_NEW_OPTION
    if appears and absence.has_it_under_another_option(rules):
        return SECOND_NAME
    if precedent.kind == "no-limit" and appears and not (topic or absence.has_parents):
        return UNPROVEN  # Most often it limits only what its new parent switches on.
    if precedent.kind in _DIFFERENT and appears and not absence.has_a_row:
        return UNPROVEN
    if precedent.kind == "told-apart" and not (appears or absence.has_option) and rules.means("off", finding.value):
        return UNPROVEN  # The option went too, and the test that was found is of a namesake.
    if precedent.kind == "told-apart" and rules.means("implied", finding.value):
        return UNPROVEN  # The branch only keeps `undefined` from being used.
    if precedent.kind == "told-apart" and appears and not absence.has_option and absence.has_it_on_any_class:
        return UNPROVEN  # Most often the function makes that class, and now passes its default on.
    if shown := _DIFFERENT.get(precedent.kind) or _SAME.get(precedent.kind):
        return shown
    if absence.has_it_on_the_nested_object:
        return STAYS
    if precedent.kind == "still-there":
        return LOST
    if absence.is_cut_short:
        return CUT_SHORT
    if precedent.value == finding.value and not absence.has_option:
        return UNPROVEN  # Most often a constant became an option, by way of a helper's parameter.
    if (
        appears
        and finding.value == "true"
        and not absence.has_option
        and rules.means("permission", finding.option or "")
    ):
        return UNPROVEN
    if precedent.has_idle_code and finding.value == "false" and appears and not absence.has_option:
        return UNPROVEN  # A new switch is off, and the code around it changed too.
    matters = (topic or precedent.in_request) and not is_off(finding.value, topic, rules)
    return IS_ON if matters and not _may_be_harmless(absence, rules, appears=appears) else UNPROVEN


def _internal(precedent: Precedent, *, appears: bool) -> VerdictRule:
    """No route to the fact was found, so only the code can say that nothing changed."""
    if precedent.kind == "new-function":
        return NEW_EXPORT if appears else GONE_WITH_EXPORT
    return STAYS if precedent.kind == "still-there" else UNPROVEN


def _may_be_harmless(absence: Absence, rules: Rulebook, *, appears: bool) -> bool:
    """Guesses, which can lower a failure to a review and no further."""
    finding = absence.finding
    if appears and not absence.has_option and rules.means("pace", finding.option or ""):
        return True
    if finding.value == f"this.{finding.option}":  # A method's option falls back to the constructor's.
        return not (appears and absence.has_option)
    if "=>" in finding.value and appears and absence.has_option and not finding.rows:
        return False  # A function now runs for callers who gave none.
    if is_reference(finding) or (finding.computed and not finding.rows and not is_whole(finding.value)):
        return True  # It is another name, or code that was not understood.
    return absence.has_it_on_the_class or (appears and not absence.has_parents)
