"""The verdict on a hazard. A hazard is no change, unless it is new."""

from bundlescan.changes.hazards import Standing
from bundlescan.model.verdict import Verdict
from bundlescan.policy.rule import VerdictRule, swap

NEW = VerdictRule(
    "hazard-new",
    "fail",
    "the hazard is new on an existing entry point",
    "The last release has a hazard that the first does not have, on an entry point that both export.",
    swap("""export async function run({ model, messages, maxSteps = «5|Infinity» }) {
  for (let step = 0; step < maxSteps; step++) messages.push(await model.doGenerate({ messages }))
}"""),
)
REFUSED = VerdictRule(
    "hazard-refused",
    "fail",
    "the release has the hazard",
    "With `--fail-on hazard` and in `audit`, every hazard of the last release fails unless it is advisory.",
)
STANDING = VerdictRule(
    "hazard-standing",
    "quiet",
    "the hazard is no change",
    "Both ends have the hazard, or it comes with a new export. A scan still prints it, and `audit` finds the calls "
    "that rely on it.",
)
UNCERTAIN = VerdictRule(
    "hazard-possible",
    "review",
    "a hazard cannot be ruled out",
    "With `--fail-on hazard`, a hazard whose rule has `uncertain: true` is up for review.",
)
ADVISORY = VerdictRule("hazard-advisory", "quiet", "the hazard is only advice", "Its rule has `advisory: true`.")
GONE = VerdictRule("hazard-gone", "quiet", "the hazard is gone", "The last release does not have it.")


def judge_hazard(fail_on: frozenset[str], standing: Standing) -> Verdict:
    old, uncertain = (REFUSED, UNCERTAIN) if "hazard" in fail_on else (STANDING, STANDING)
    return {"new": NEW, "old": old, "uncertain": uncertain, "advisory": ADVISORY, "gone": GONE}[standing]()
