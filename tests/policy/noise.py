"""Counts the bumps of a range that fail or have an item to review: `python -m tests.policy.noise RANGE...`.

Each pair of neighbouring releases is compared on its own, so a change that is reverted later counts. Each failure is
printed, so that it can be read against the code.
"""

import sys
from itertools import pairwise

from bundlescan.model.report import Drift
from bundlescan.pipeline import Scanner, Settings


def measure(spec, scanner):
    whole = scanner.scan(spec)
    bumps = [scanner.scan(f"{whole.name}@{old},{new}") for old, new in pairwise(whole.versions)]
    levels = [{each.level for each in bump.judged} for bump in bumps]
    failing, reviewed = (sum(level in each for each in levels) for level in ("fail", "review"))
    incomplete = sum(bool(bump.gaps) for bump in bumps)
    print(f"{spec}: {len(bumps)} bumps, {failing} fail, {reviewed} with an item to review, {incomplete} with a gap")
    for bump in bumps:
        causes = {getattr(each, "cause", id(each)): each for each in reversed(bump.judged) if each.fails}
        for each in causes.values():
            name = each.fact if isinstance(each, Drift) else getattr(each, "function", None) or each.rule
            print(f"  {bump.versions[-1]} {each.verdict.id} {name}: {each.reason}", flush=True)


if __name__ == "__main__":
    for spec in sys.argv[1:]:
        measure(spec, Scanner(Settings(jobs=1)))
