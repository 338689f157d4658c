"""The verdict for one project: its lockfiles, its own source and its config."""

from pathlib import Path

from bundlescan.gate.acceptance import accept, apply_acceptances
from bundlescan.gate.checking import check
from bundlescan.inputs.config import Config
from bundlescan.model.report import Report
from bundlescan.pipeline import Scanner

__all__ = ["accept", "apply_acceptances", "audit", "check"]


def audit(scanner: Scanner, config: Config, *, root: Path = Path()) -> Report:
    """Imported on first use, so that `check` with nothing bumped loads no parser."""
    from bundlescan.gate import auditing

    return auditing.audit(scanner, config, root=root)
