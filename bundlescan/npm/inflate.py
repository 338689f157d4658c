"""Gzip, quickly and within a limit.

libdeflate takes a quarter to a half of zlib's time (openai 7.83.0: 24 ms against 115). zlib reads what it cannot.
"""

import zlib
from collections.abc import Iterator

import deflate

from bundlescan.errors import UnavailableError
from bundlescan.npm import limits

_MAGIC = b"\x1f\x8b"


def inflate(data: bytes) -> bytes | bytearray:
    """What is not gzip comes back as it is."""
    if not data.startswith(_MAGIC):
        return data
    try:
        return _in_one_call(data) or _in_steps(data)
    except (zlib.error, EOFError) as error:
        raise UnavailableError(f"corrupt gzip data ({error})") from None


def _in_one_call(data: bytes) -> bytearray | None:
    """libdeflate reads only the first member and takes the size from the last four bytes."""
    size = int.from_bytes(data[-4:], "little")
    if not 0 < size <= limits.INFLATED_BYTES:
        return None
    try:
        inflated: bytearray = deflate.gzip_decompress(data, size)
    except deflate.DeflateError:
        return None
    may_go_on = data.rfind(len(inflated).to_bytes(4, "little") + _MAGIC) >= 0  # A member ends with its size.
    return None if may_go_on else inflated


def _in_steps(data: bytes) -> bytearray:
    size = 0
    for piece in _pieces(data):  # measured first, so that a bomb is refused without being held
        size += len(piece)
        if size > limits.INFLATED_BYTES:
            raise limits.over_limit("the inflated size", limits.INFLATED_BYTES)
    inflated = bytearray()
    for piece in _pieces(data):
        inflated += piece
    return inflated


def _pieces(data: bytes) -> Iterator[bytes]:
    """Every member in turn. Like npm, it ignores whatever follows the last."""
    position = 0
    for _ in range(limits.ENTRIES):
        if not data.startswith(_MAGIC, position):
            return
        member = zlib.decompressobj(wbits=31)
        while not member.eof:
            feed = data[position : position + 4096]  # inflates to 4 MiB at most
            if not feed:
                raise EOFError("it is cut short")
            yield member.decompress(feed)
            position += len(feed) - len(member.unused_data)
    raise limits.over_limit("the gzip data", limits.ENTRIES, "members")
