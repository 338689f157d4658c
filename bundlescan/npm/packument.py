"""The little that is needed of a registry's document about one package."""

from contextlib import suppress

import msgspec
from msgspec import Raw, Struct

from bundlescan.npm.versions import is_version, sort_key


class Dist(Struct, frozen=True, gc=False):
    tarball: str | None = None
    integrity: str | None = None
    shasum: str | None = None


class Packument(Struct, frozen=True):
    name: str
    tags: dict[str, str]
    dists: dict[str, Dist]
    """Oldest first. Empty for a package that was unpublished."""
    etag: str | None = None

    @property
    def versions(self) -> list[str]:
        return list(self.dists)


class _Version(Struct, gc=False):
    dist: Dist


class _Document(Struct, rename={"tags": "dist-tags"}):
    name: object = None
    versions: dict[str, Raw] | None = None
    tags: dict[str, object] | None = None


def read_packument(name: str, body: bytes | bytearray, etag: str | None = None) -> Packument:
    """Raises ValueError for what is no packument. One odd version does not spoil the others."""
    try:
        document = msgspec.json.decode(body, type=_Document)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
    if document.versions is None and document.name is None:
        raise ValueError("it lists no versions")
    listed = document.versions or {}
    dists = dict.fromkeys(sorted(filter(is_version, listed), key=sort_key), Dist())
    for version in dists:
        with suppress(msgspec.DecodeError, UnicodeError):
            dists[version] = msgspec.json.decode(listed[version], type=_Version).dist
    tags = {tag: version for tag, version in (document.tags or {}).items() if isinstance(version, str)}
    return Packument(name, tags, dists, etag)
