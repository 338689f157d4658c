"""Scores the rows in fixtures/incidents against the real packages: `python -m tests.changes.incidents FILE...`."""

import re
import sys
from functools import cache

import bundlescan
from tests.analyses.cases import read


@cache
def _report(spec):
    return bundlescan.scan(spec).packages[0]


def is_caught(case):
    report = _report(f"{case['package']}@{case['versions']}")
    if case["kind"] == "drift":
        facts = {fact.id: fact for fact in report.facts}
        return any(drift.fails and _is_the_drift(case, drift, facts[drift.fact]) for drift in report.drift)
    texts = [f"{each.fact} {_value(each.old)} {_value(each.new)}" for each in report.drift if each.level != "quiet"]
    for edit in [each for each in report.edits if each.level != "quiet"][:10]:
        texts.append(" ".join([edit.function, *(side.text for side in (edit.old, edit.new) if side)]))
    return any(re.search(case["name"], text) for text in texts)


def _is_the_drift(case, drift, fact):
    is_named = any(re.search(case["name"], f"{owner}.{fact.option or ''}") for owner in (fact.owner, *fact.aliases))
    sides = zip(case["expect"].split(" -> "), (drift.old, drift.new), strict=True)
    return is_named and all(wanted in ("*", _value(side)) for wanted, side in sides)


def _value(finding):
    return finding.value if finding else "absent"


if __name__ == "__main__":
    for path in sys.argv[1:]:
        cases = read(path)
        missed = [case for case in cases if not is_caught(case)]
        for case in missed:
            print(f"missed: {case['package']}@{case['versions']} {case['name']}")
        print(f"{path}: {len(cases) - len(missed)} of {len(cases)} caught")
