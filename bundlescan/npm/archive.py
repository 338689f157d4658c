"""A tarball as npm would extract it. Only headers are walked; a body is copied out when it is asked for."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any
from zlib import adler32

from bundlescan.errors import UnavailableError
from bundlescan.model.release import Release
from bundlescan.npm import limits
from bundlescan.npm.inflate import inflate

_BLOCK = 512
_ZEROS = bytes(_BLOCK)
_FILE, _PAX, _GLOBAL_PAX, _LONG_NAME, _LINK, _FOLDER = b"\x0007", b"xX", b"g", b"LN", b"12", b"5"
_EXTENSION = _PAX + _GLOBAL_PAX + _LONG_NAME
_REMEMBERED = 1 << 13
"""npm gives every file the same date, so neighbouring releases share most headers byte for byte."""
_MAX_EXTENSION = limits.MIB  # npm ignores a larger pax header or long name
_PAX_FIELD = re.compile(rb"^(\d{1,8}) (path|size)=(.*)$", re.MULTILINE)
_NEEDS_CLEANING = re.compile(r"/\.{0,2}/|/\.{1,2}$|\\")
Extended = tuple[tuple[bytes, bytes], ...]
"""The path and the size that extension entries give the next one."""


class _Files(Mapping[str, bytes]):
    def __init__(self, tar: bytes | bytearray) -> None:
        self._tar = memoryview(tar)
        self._spans = _spans(self._tar)

    def __getitem__(self, path: str) -> bytes:
        start, end = self._spans[path]
        if end - start > limits.FILE_BYTES:
            raise limits.over_limit(path, limits.FILE_BYTES)
        return self._tar[start:end].tobytes()

    def __contains__(self, path: object) -> bool:
        return path in self._spans

    def __iter__(self) -> Iterator[str]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)


def read_files(tarball: bytes) -> Mapping[str, bytes]:
    files = _Files(inflate(tarball))
    if not files:
        raise UnavailableError("the tarball is no tar archive, or holds no files")
    return files


def as_release(files: Mapping[str, bytes], name: str | None = None, version: str | None = None) -> Release:
    """The name and version that it was asked for under, else those in its package.json."""
    manifest = read_manifest(files)
    name, version = name or str(manifest.get("name") or "unnamed"), version or str(manifest.get("version") or "0.0.0")
    return Release(name, version, manifest, files)


def read_manifest(files: Mapping[str, bytes]) -> dict[str, Any]:
    if "package.json" not in files:
        raise UnavailableError("the package has no package.json")
    try:
        manifest = json.loads(files["package.json"].decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError) as error:
        raise UnavailableError(f"package.json is not valid JSON ({error})") from None
    if not isinstance(manifest, dict):
        raise UnavailableError("package.json is not a JSON object")
    return manifest


def _spans(tar: memoryview) -> dict[str, tuple[int, int]]:
    """Where each regular file's body starts and ends. Like npm, it steps over a corrupt header or a lone zero block."""
    spans: dict[str, tuple[int, int]] = {}
    position = files = 0
    extended: Extended = ()
    for _ in range(4 * limits.ENTRIES):  # folders, extensions and corrupt blocks take time too
        start = position + _BLOCK
        block = tar[position:start].tobytes()
        if (header := _header(block, extended)) is None:
            if len(block) < _BLOCK or block == _ZEROS == tar[start : start + _BLOCK]:
                return spans
            position = start
            continue
        kind, path, size, room = header
        end, position = start + size, start + room
        if end > len(tar):
            raise UnavailableError("the tarball is cut short")
        if path is not None:
            if (files := files + 1) > limits.ENTRIES:
                break
            if path:
                spans[path] = start, end
        if kind not in _EXTENSION:
            extended = ()
        elif kind not in _GLOBAL_PAX and size <= _MAX_EXTENSION:
            body = tar[start:end].tobytes()
            fields = _pax_fields(body) if kind in _PAX else {b"path": body.partition(b"\0")[0]}
            # Clipped to what is still over the limit, since `_header` remembers it.
            extended = tuple((key, text[: 5 * limits.PATH_LENGTH]) for key, text in (dict(extended) | fields).items())
    raise limits.over_limit("the tarball", limits.ENTRIES, "files")


@lru_cache(maxsize=_REMEMBERED)
def _header(block: bytes, extended: Extended) -> tuple[int, str | None, int, int] | None:
    """(kind, installed path of a regular file, size, size in whole blocks), or None for a corrupt header.

    To npm, so is a link without a target or a file with one.
    """
    size = _checked_size(block) if len(block) == _BLOCK else None
    if size is None or ((kind := block[156]) not in _EXTENSION and (kind in _LINK) != bool(block[157])):
        return None
    fields = {} if kind in _EXTENSION else dict(extended)
    name, size = fields.get(b"path", _name(block)).decode(errors="replace"), int(fields.get(b"size", size))
    if not name:
        return None
    if kind in _FOLDER or (kind in _FILE and name[-1] == "/"):
        kind, size = _FOLDER[0], 0
    return kind, _installed_path(name) if kind in _FILE else None, size, size + -size % _BLOCK


def _checked_size(header: bytes) -> int | None:
    """None when the header is corrupt. Adler-32's low half is the sum of the bytes, at a tenth of the cost of `sum`."""
    stated = header[148:156]
    try:
        total = (adler32(header) & 0xFFFF) - 1 - sum(stated) + 8 * ord(" ")
        if (total - int(stated.partition(b"\0")[0], 8)) % 65521:
            return None
        if header[124] == 0x80:  # base 256
            return int.from_bytes(header[125:136])
        size = int(header[124:136].partition(b"\0")[0].strip() or b"0", 8)
    except ValueError:
        return None
    return size if size >= 0 else None


def _name(header: bytes) -> bytes:
    name = header[:100].partition(b"\0")[0]
    if header[345] and header[257:265] == b"ustar\x0000":
        return header[345:500].partition(b"\0")[0] + b"/" + name
    return name


def _pax_fields(body: bytes) -> dict[bytes, bytes]:
    records = (match for match in _PAX_FIELD.finditer(body) if int(match[1]) == len(match[0]) + 1)
    return {m[2]: m[3] for m in records if m[2] == b"path" or (m[3].isdigit() and len(m[3]) < 20)}


def _installed_path(name: str) -> str:
    """Without its top folder, whatever that is called. Empty for a path that npm skips."""
    if len(name) > limits.PATH_LENGTH:
        raise limits.over_limit("a path in the tarball", limits.PATH_LENGTH, "characters")
    if name.count("/") > limits.PATH_DEPTH:
        raise limits.over_limit("a path in the tarball", limits.PATH_DEPTH, "nested folders")
    path = name.partition("/")[2]
    if not _NEEDS_CLEANING.search(name):
        return path
    if ".." in re.split(r"[/\\]", path):
        return ""
    return "/".join(part for part in path.split("/") if part not in ("", "."))
