"""Values that change without changing what a caller's code does: versions, user agents and texts for people."""

from bundlescan.changes.change import FactChange
from bundlescan.model.verdict import Verdict
from bundlescan.policy.rule import VerdictRule, swap
from bundlescan.rulebook import OWN_VERSIONS, Rulebook

STAMP = VerdictRule(
    "stamp",
    "quiet",
    "it is only a stamp or a text ({rule})",
    "A watch rule with `noise: true` covers it, as for user agents, build stamps and the texts of errors.",
    swap('export function ask({ userAgent = "sdk/«a|b»" }) { return send(userAgent) }'),
)
OWN_VERSION = VerdictRule(
    "own-version-stamp",
    "quiet",
    "it is the package's own version",
    "The two values differ only in the version numbers of the two releases.",
    swap('export function ask({ tag = "sdk-«1.0.0|1.0.1»" }) { return send(tag) }'),
)
STAMP_TO_REVIEW = VerdictRule(
    "stamp-to-review",
    "review",
    "a version stamp changed, which other code may test",
    "The packages of one family exchange this version, or it is not clear whether it is the package's own. All its "
    "copies make one item.",
    swap('export function model({ specificationVersion = "«v2|v3»" }) { return make(specificationVersion) }'),
)


def judge_stamp(change: FactChange, rules: Rulebook) -> Verdict | None:
    finding = change.finding
    values = [side.value for side in (change.old, change.new) if side]
    name = finding.option or finding.owner
    if _follows_the_release(change):
        return STAMP_TO_REVIEW() if rules.topic_of(name) else OWN_VERSION()
    rule = rules.noise_rule(name, values) or rules.noise_rule(f"{finding.owner}.{name}", values)
    if rule is None:
        return None
    # An option called `version` that does not follow the release may be the version of anything.
    is_doubtful = rule.id == OWN_VERSIONS and finding.option and change.old and change.new
    return STAMP_TO_REVIEW() if rule.review or is_doubtful else STAMP(rule=rule.id)


def _follows_the_release(change: FactChange) -> bool:
    was, now = change.before.version, change.after.version
    if not (change.old and change.new):
        value = change.finding.value
        return value.startswith('"') and (now if change.new else was) in value
    if was == now:
        return False
    around = change.old.value.split(was)
    minors = [f'"{version.rpartition(".")[0]}"' for version in (was, now)]
    return [change.old.value, change.new.value] == minors or (len(around) > 1 and around == change.new.value.split(now))
