"""How large a package may be. Each limit is well above what real packages need; docs/registries.md lists them."""

from bundlescan.errors import UnavailableError

MIB = 1 << 20
DOWNLOAD_BYTES = 256 * MIB
INFLATED_BYTES = 512 * MIB
FILE_BYTES = 64 * MIB
"""For a file that is read. A larger native binary or model beside the JavaScript does no harm."""
ENTRIES = 100_000
PATH_LENGTH = 4096
PATH_DEPTH = 100


def over_limit(what: str, limit: int, unit: str = "") -> UnavailableError:
    amount = f"{limit:,} {unit}" if unit else f"{limit / MIB:g} MiB"
    return UnavailableError(f"{what} is over the limit of {amount}")
