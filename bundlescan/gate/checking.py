"""The gate: every package whose version changed in the lockfiles."""

from pathlib import Path
from typing import TYPE_CHECKING

from bundlescan.inputs.config import Config
from bundlescan.model.report import Report

if TYPE_CHECKING:
    from bundlescan.pipeline import Scanner


def check(
    scanner: "Scanner",
    config: Config,
    *,
    root: Path = Path(),
    base: str | None = None,
    old: Path | None = None,
    new: Path | None = None,
) -> Report:
    """Judge the lockfiles under `root` against the git ref `base`, or else the lockfile `new` against `old`."""
    raise NotImplementedError
