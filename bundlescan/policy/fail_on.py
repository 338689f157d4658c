"""The user's choice of what may fail the gate."""

from collections.abc import Iterable

from bundlescan.errors import UsageError
from bundlescan.model.verdict import Level

_DRIFT = ("default", "loop", "history", "edit", "new-hazard")
FAIL_ON = ("drift", *_DRIFT, "hazard", "review", "none")


def check_fail_on(words: Iterable[str]) -> frozenset[str]:
    chosen = frozenset(words)
    for word in sorted(chosen.difference(FAIL_ON)):
        raise UsageError(f"Cannot fail on `{word}`. Choose from {', '.join(FAIL_ON)}.")
    if "none" in chosen and len(chosen) > 1:
        raise UsageError("Failing on `none` cannot be combined with another choice.")
    return chosen


def spelled_out(fail_on: frozenset[str]) -> frozenset[str]:
    """`hazard` and `review` add to what fails, so that asking for more never lets a changed default pass."""
    return fail_on.union(_DRIFT) if "drift" in fail_on or frozenset() < fail_on <= {"hazard", "review"} else fail_on


def fails_from(fail_on: frozenset[str], kind: str) -> Level | None:
    """The lowest level at which a change of this kind fails."""
    if kind not in spelled_out(fail_on):
        return None
    return "review" if "review" in fail_on else "fail"
