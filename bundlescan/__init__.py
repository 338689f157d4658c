"""Finds the defaults in published JavaScript, and gates dependency bumps on their drift."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bundlescan.api import accept, audit, check, diff, explain, load_rules, outdated, render, scan

__all__ = ["accept", "audit", "check", "diff", "explain", "load_rules", "outdated", "render", "scan"]
__version__ = "0.3.0"


def __getattr__(name: str) -> Any:
    """The API is loaded on first use, so that `--help` does not pay for it."""
    if name in __all__:
        return getattr(import_module("bundlescan.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
