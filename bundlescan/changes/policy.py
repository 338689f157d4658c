"""The user's choice of what may fail the gate."""

from collections.abc import Iterable

from bundlescan.errors import UsageError

_DRIFT = ("default", "loop", "history", "new-hazard")
FAIL_ON = ("drift", *_DRIFT, "hazard", "none")


def check_fail_on(words: Iterable[str]) -> frozenset[str]:
    chosen = frozenset(words)
    for word in sorted(chosen.difference(FAIL_ON)):
        raise UsageError(f"Cannot fail on `{word}`. Choose from {', '.join(FAIL_ON)}.")
    if "none" in chosen and len(chosen) > 1:
        raise UsageError("Failing on `none` cannot be combined with another choice.")
    return chosen


def spelled_out(fail_on: frozenset[str]) -> frozenset[str]:
    """`hazard` adds to what fails, so that asking for more never lets a changed default pass."""
    return fail_on.union(_DRIFT) if "drift" in fail_on or fail_on == {"hazard"} else fail_on
