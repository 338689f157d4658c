"""The verdict on an agent loop or its history."""

from msgspec.structs import astuple

from bundlescan.changes.absence import Absence
from bundlescan.changes.values import same_value
from bundlescan.model.code import Precedent
from bundlescan.model.facts import LOGIC, Finding
from bundlescan.model.verdict import Verdict
from bundlescan.policy import absences
from bundlescan.policy.rule import ChangeExample, VerdictRule, swap
from bundlescan.rulebook import LOOP_CAPS


def _agent(test: str = "step < maxSteps", keep: str = "messages.push(reply)") -> ChangeExample:
    return swap(f"""export async function run({{ model, messages, maxSteps = 5 }}) {{
  for (let step = 0; {test}; step++) {{
    const reply = await model.doGenerate({{ messages }})
    if (!reply.toolCalls.length) break
    {keep}
  }}
}}""")


def _replacing(body: str, *, appears: bool) -> ChangeExample:
    agent = _agent().old
    plain = f"{agent.splitlines()[0]}\n  {body}\n}}"
    return ChangeExample(plain, agent) if appears else ChangeExample(agent, plain)


COUNT_CHANGED = VerdictRule(
    "loop-count-changed",
    "fail",
    "with the cap {cap}, the most model calls went from {was} to {now}",
    "The most model calls differ, with the cap left out, at 0 or at `null`.",
    _agent(test="step «<|<=» maxSteps"),
)
MEANING_CHANGED = VerdictRule(
    "loop-predicate-changed",
    "fail",
    "the loop goes on or stops under other conditions",
    "The loop's predicate means something else. Renamed locals, reordered tests and lowered syntax are no change.",
    _agent(test='step < maxSteps«| && messages.at(-1).role !== "assistant"»'),
)
HISTORY_CHANGED = VerdictRule(
    "history-changed",
    "fail",
    "the loop handles its history differently",
    "The history goes from one of `appended`, `truncated` and `replaced` to another.",
    _agent(keep="messages = «[...messages, reply]|reply.messages»"),
)
LOOP_ADDED = VerdictRule(
    "loop-added",
    "fail",
    "an existing entry point gained an agent loop",
    "A function that both releases export now calls the model in a loop.",
    _replacing("return messages", appears=True),
)
LOOP_REMOVED = VerdictRule(
    "loop-removed",
    "fail",
    "the agent loop is gone",
    "A function that both releases export had an agent loop. The loop's code is gone, and no other loop was found.",
    _replacing("return messages", appears=False),
)
RESPELLED = VerdictRule(
    "loop-respelled",
    "review",
    "the loop is written differently, with the same number of model calls",
    "The counts are equal, and the meanings of the two predicates cannot be compared.",
    _agent(test="«step < maxSteps|step + 1 <= maxSteps»"),
)
HALF_KNOWN = VerdictRule(
    "loop-half-known",
    "review",
    "{what} is known in one release only",
    "A count or the handling of the history was understood in one release and not in the other.",
    _agent(test="step < «maxSteps|limitOf(maxSteps)»"),
)
NEWLY_OFFERED = VerdictRule(
    "loop-newly-offered",
    "review",
    "a new option sets the cap of a loop that the old release has too",
    "The loop is in both releases, and this entry point has a new option for its cap.",
)
INTERNAL = VerdictRule(
    "internal-loop-changed",
    "review",
    "an agent loop changed, in code to which no route from an export was found",
    "Callers may reach the loop in a way that bundlescan did not follow.",
)


def judge_changed(old: Finding, new: Finding) -> Verdict:
    if not (old.public or new.public):
        return INTERNAL()
    if not (old.loop and new.loop):
        is_known = "unknown" not in (old.value, new.value)
        return HISTORY_CHANGED() if is_known else HALF_KNOWN(what="the handling of the history")
    counts = zip(astuple(old.loop.max_calls), astuple(new.loop.max_calls), strict=True)
    for (was, now), cap in zip(counts, ("left out", "at 0", "at null"), strict=True):
        if was != now and "unknown" not in (was, now):
            return COUNT_CHANGED(cap=cap, was=was, now=now)
    if same_value(old, new) or old.public != new.public:
        return HALF_KNOWN(what="the number of model calls")
    was_logic, now_logic = ((each.meaning or "").rpartition(LOGIC)[2] for each in (old, new))
    if was_logic and now_logic and was_logic != now_logic:
        return MEANING_CHANGED()
    return RESPELLED() if old.loop.max_calls == new.loop.max_calls else HALF_KNOWN(what="the number of model calls")


def judge_absent(absence: Absence, precedent: Precedent, *, appears: bool) -> Verdict:
    event = "it appeared" if appears else "it went away"
    other = "the old release" if appears else "the new release"
    return _rule(absence, precedent, appears=appears)(event=event, other=other, what="the handling of the history")


def _rule(absence: Absence, precedent: Precedent, *, appears: bool) -> VerdictRule:
    finding = absence.finding
    if not finding.public:
        return absences.STAYS if precedent.kind == "still-there" else INTERNAL
    if absence.has_copy:
        return absences.STAYS
    if not absence.has_owner:
        return absences.rule_without_owner(absence, precedent, LOOP_CAPS, appears=appears)
    if appears and not absence.has_conditions:
        return absences.NEEDS_NEW_OPTION
    if finding.kind == "history":
        return HALF_KNOWN
    if precedent.kind == "still-there":
        return absences.LOST
    if absence.is_cut_short:
        return absences.CUT_SHORT
    if finding.loop and finding.loop.max_calls.default == "unknown" and absence.has_a_loop_with_its_cap:
        return absences.LOST  # It is hard to follow, so the way to it was most likely missed in the other release.
    if not appears:
        return LOOP_REMOVED
    return NEWLY_OFFERED if finding.via and not absence.has_option and absence.has_the_loop_elsewhere else LOOP_ADDED
