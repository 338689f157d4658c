"""Compares what bundlescan says about generated loops with what they do: `python -m tests.generated.compare 2000`."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bundlescan.analyses import Analyzer
from tests.analyses.analysis import release, rules
from tests.generated.loops import loop
from tests.support.node import npm_install


def install(parent):
    folder = shutil.copytree(Path(__file__).parent / "node", Path(parent) / "node")
    npm_install(folder)
    return folder


def verdicts(folder, seeds):
    """(verdict, seed, claims, observation) for each loop that goes round, as written and minified."""
    codes = json.dumps([loop(seed) for seed in seeds])
    done = subprocess.run(["node", "oracle.js"], cwd=folder, input=codes, capture_output=True, text=True, check=True)
    analyzer = Analyzer(rules())
    for seed, builds in zip(seeds, json.loads(done.stdout), strict=True):
        for seen in builds:
            facts = analyzer.analyze(release(seen["code"]))
            verdict, claims = _judge([each for each in facts.findings if each.public], seen)
            if seen["repeats"] or verdict == "wrong":
                yield verdict, seed, claims, seen


def _judge(findings, seen):
    pairs = []
    for each in findings:
        if each.loop:
            calls = each.loop.max_calls
            pairs += zip((calls.default, calls.zero, calls.null, each.loop.calls_at_one), seen["calls"], strict=True)
    is_found = bool(pairs)
    pairs += [(each.value, seen["history"]) for each in findings if each.kind == "history" and seen["history"]]
    claims = [claim for claim, _ in pairs]
    if any(claim not in (truth, "unknown") for claim, truth in pairs):
        return "wrong", claims
    return "right" if is_found and "unknown" not in claims else "unknown", claims


if __name__ == "__main__":
    count, first = int(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    tally = Counter()
    with tempfile.TemporaryDirectory() as temporary:
        for verdict, seed, claims, seen in verdicts(install(temporary), range(first, first + count)):
            tally[verdict] += 1
            if verdict != "right":
                print(verdict, f"seed {seed}: said {claims}, saw {seen['calls']} {seen['history']}")
    print(dict(tally))
