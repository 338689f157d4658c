"""Facts across releases: their runs, their drift, the hazards, and what fails the gate."""

from bundlescan.changes.changelog import quote
from bundlescan.changes.package import compare
from bundlescan.changes.policy import FAIL_ON, check_fail_on, fails_from
from bundlescan.changes.values import same

__all__ = ["FAIL_ON", "check_fail_on", "compare", "fails_from", "quote", "same"]
