"""A release as npm would install it, held in memory."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct


class Release(Struct, frozen=True):
    name: str
    version: str
    manifest: Mapping[str, Any]
    """The package's own package.json."""
    files: Mapping[str, bytes]
    """Every file by its path inside the package. A body may be copied out of the archive on access."""
