"""Drift and hazards that the project has decided to live with."""

from collections.abc import Sequence

from bundlescan.inputs.config import Acceptance, Config
from bundlescan.model.report import Report


def accept(report: Report, config: Config, *, reason: str, only: Sequence[str] = ()) -> list[Acceptance]:
    """Write what fails in the report of `check` or `audit` to `config.path`, and return the new entries.

    `only` holds patterns of package names or facts; with none, everything that fails is accepted.
    """
    raise NotImplementedError
