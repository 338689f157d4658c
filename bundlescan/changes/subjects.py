"""A fact as a hazard rule sees it: named fields of text, and the conditions over them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bundlescan.changes.documented import Docs
from bundlescan.changes.identity import names_of
from bundlescan.changes.values import is_off
from bundlescan.model.facts import CallCount, Finding, Location, Mention
from bundlescan.rulebook import Rulebook
from bundlescan.rulebook.fact_rules import Condition, Field, FieldTest

UNKNOWN = "unknown"
Fields = dict[str, str]


class Subject(NamedTuple):
    fields: Fields
    evidence: dict[str, tuple[Location, ...]]


def own_fields(finding: Finding, rules: Rulebook) -> Fields:
    """The fields that need nothing but the finding."""
    topic = rules.topic_of_finding(finding)
    return {
        "kind": finding.kind,
        "owner": finding.owner,
        "option": finding.option or "",
        "subpath": finding.subpath,
        "value": finding.value,
        "topic": topic or "",
        "computed": _text(finding.computed),
        "positional": _text(finding.position is not None),
        "conditional": _text(bool(finding.needs)),
        # A cap of 0 is far from off, whichever of its meanings it has.
        "off": _text(is_off(finding.value, topic, rules) and (topic, finding.value) != ("loop-caps", "0")),
    }


class Context:
    """The rest of one release: it joins a loop to its cap's default, and a default to its docs."""

    def __init__(self, findings: list[Finding], mentions: Iterable[Mention]) -> None:
        self._docs = Docs(mentions, (finding for finding in findings if finding.kind == "default"))
        self._defaults: dict[tuple[str, str, str | None], Finding] = {}
        self._loops = defaultdict(list)
        self._histories = {(each.subpath, each.owner): each.value for each in findings if each.kind == "history"}
        self._loops_by_owner = defaultdict(list)
        for finding in findings:
            if finding.kind == "default":
                self._defaults.update(((finding.subpath, name, finding.option), finding) for name in names_of(finding))
            elif finding.kind == "loop":
                self._loops_by_owner[finding.subpath, finding.owner].append(finding)
                for key in _holders(finding):
                    self._loops[key].append(finding)

    def subject(self, finding: Finding, own: Fields) -> Subject:
        default = (
            finding
            if finding.kind == "default"
            else next(filter(None, map(self._defaults.get, _holders(finding))), None)
        )
        loops = [finding] if finding.loop else self._loops.get((finding.subpath, finding.owner, finding.option), ())
        if finding.kind == "history":
            loops = self._loops_by_owner.get((finding.subpath, finding.owner), ())
        fields = dict(own)
        if len(histories := {self._histories.get((each.subpath, each.owner), UNKNOWN) for each in loops}) == 1:
            fields["history"] = histories.pop()
        evidence = {"fact": finding.locations, "default": (default or finding).locations}
        if len(behaviours := {other.loop for other in loops}) == 1 and (loop := behaviours.pop()):
            fields["calls_by_default"] = str(loop.max_calls.default)
            fields["limit_by_default"] = _in_words(loop.max_calls.default)
            fields["calls_at_zero"] = str(loop.max_calls.zero)
            fields["calls_at_null"] = str(loop.max_calls.null)
            fields["exact_count"] = _text(loop.exact_count)
            fields["tools_run_on_last_step"] = _text(loop.tools_run_on_last_step)
        if default:
            fields["default"] = default.value
            if default.option and own["topic"]:  # The docs are searched only for watched options.
                fields["docs"], mention = self._docs.on(default)
                if mention:
                    fields["stated"] = mention.stated or UNKNOWN
                    evidence["docs"] = (mention.location,)
        return Subject(fields, evidence)


def _holders(finding: Finding) -> list[tuple[str, str, str | None]]:
    """Where a method's cap may be given: to the method itself, or to the constructor of its class."""
    names = names_of(finding)
    owners = dict.fromkeys([*names, *(name.rpartition(".")[0] for name in names)])
    return [(finding.subpath, owner, finding.option) for owner in owners if owner]


def holds(conditions: Mapping[Field, Condition], fields: Fields) -> bool | None:
    """None when no condition is false but a field is not known, or not yet."""
    answer: bool | None = True
    for field, condition in conditions.items():
        text = fields.get(field, UNKNOWN)
        if text == UNKNOWN and not _among(UNKNOWN, condition):
            answer = None
        elif not (_compares(text, condition) if type(condition) is FieldTest else _among(text, condition)):
            return False
    return answer


def _among(text: str, wanted: Condition) -> bool:
    return text in wanted if type(wanted) is tuple else text == wanted


def _compares(text: str, test: FieldTest) -> bool:
    if _among(text, test.none_of) or (test.matches is not None and not re.search(test.matches, text)):
        return False
    if test.above is None and test.below is None:
        return True
    try:
        number = float("inf" if text == "unlimited" else text)
    except ValueError:
        return False
    return (test.above is None or number > test.above) and (test.below is None or number < test.below)


def _in_words(calls: CallCount) -> str:
    return {1: "one model call", "unlimited": "no limit", UNKNOWN: UNKNOWN}.get(calls, f"{calls} model calls")


def _text(flag: bool) -> str:
    return "true" if flag else "false"
