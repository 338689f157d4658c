"""The verdict for one project: its lockfiles, its own source and its config."""

from bundlescan.gate.acceptance import accept, apply_acceptances
from bundlescan.gate.checking import check
lazy from bundlescan.gate.auditing import audit
lazy from bundlescan.gate.upgrading import outdated

__all__ = ["accept", "apply_acceptances", "audit", "check", "outdated"]
