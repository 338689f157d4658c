"""Facts across releases: their runs, their drift, the hazards, and what fails the gate."""

from bundlescan.compare.changelog import quote
from bundlescan.compare.package import compare
from bundlescan.compare.policy import FAIL_ON, check_fail_on
from bundlescan.compare.values import same

__all__ = ["FAIL_ON", "check_fail_on", "compare", "quote", "same"]
