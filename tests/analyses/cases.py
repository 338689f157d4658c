"""Scores the cases in fixtures/cases against the real packages: `python -m tests.analyses.cases FILE...`."""

import csv
import json
import re
import subprocess
import sys
from collections import Counter
from functools import cache


def read(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@cache
def _facts(spec):
    done = subprocess.run([sys.executable, "-m", "bundlescan", spec, "--format", "json"], capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["packages"][0]["facts"]


def judge(case):
    """Gives "right", "missed" or "wrong"."""
    runs = [
        fact["runs"][0]
        for fact in _facts(f"{case['package']}@{case['versions']}")
        if fact["kind"] == case["kind"]
        and any(
            re.search(case["name"], f"{owner}.{fact['option'] or ''}") for owner in (fact["owner"], *fact["aliases"])
        )
    ]
    if case["kind"] != "loop":
        values = {run["value"] for run in runs if not run.get("computed")}
        if case["expect"] in values:
            return "right"
        return "wrong" if values and case["name"].startswith("^") else "missed"
    expected = dict(pair.split("=") for pair in case["expect"].split())
    counts = [{cap: str(run["max_calls"][cap]) for cap in expected} for run in runs]
    if any(count[cap] not in (expected[cap], "unknown") for count in counts for cap in expected):
        return "wrong"
    return "right" if expected in counts else "missed"


if __name__ == "__main__":
    for path in sys.argv[1:]:
        verdicts = [(judge(case), case) for case in read(path)]
        for verdict, case in verdicts:
            if verdict != "right":
                print(verdict, case["package"], case["name"], case["expect"])
        print(path, dict(Counter(verdict for verdict, _ in verdicts)))
