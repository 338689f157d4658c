"""The calls in a project that rely on a hazard of the locked version."""

from pathlib import Path
from typing import TYPE_CHECKING

from bundlescan.inputs.config import Config
from bundlescan.model.report import Report

if TYPE_CHECKING:
    from bundlescan.pipeline import Scanner


def audit(scanner: "Scanner", config: Config, *, root: Path = Path()) -> Report:
    raise NotImplementedError
