"""A loopback registry that fills itself from the configured one, through the cache.

Only the first run of a row touches the network.
"""

from collections.abc import Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from urllib.parse import unquote

from bundlescan.errors import UnavailableError
from bundlescan.inputs.spec import parse_spec
from bundlescan.npm.config import NpmConfig
from bundlescan.npm.registry import Registry as Upstream
from bundlescan.npm.selection import select
from bundlescan.runtime.cache import Cache
from bundlescan.runtime.threads import in_parallel
from tests.support.registry import Registry


class Mirror(Registry):
    def __init__(self) -> None:
        super().__init__()
        self._upstream, self._cached = (Upstream(NpmConfig(), Cache(), offline) for offline in (False, True))
        self._releases: dict[str, tuple[str, str]] = {}
        self._real_names: set[str] = set()

    def tarballs_of(self, text: str) -> list[bytes]:
        spec = parse_spec(text)
        if spec.name in self.packuments and spec.name not in self._real_names:
            return [data for path, data in self.tarballs.items() if path.startswith(f"/{spec.name}/")]
        self._list(spec.name)
        versions = select(spec, self._source_of(spec.name).packument(spec.name))
        return in_parallel(self._load, [_path(spec.name, version) for version in versions])

    def list_all(self, names: Iterable[str]) -> None:
        in_parallel(self._list, names)

    def answer(self, handler: BaseHTTPRequestHandler) -> None:
        path = unquote(handler.path)
        with suppress(UnavailableError):
            if path in self._releases:
                self._load(path)
            elif "/-/" not in path and self._real_names:  # a dependency that a default moved into
                self._list(path[1:])
        super().answer(handler)

    def _source_of(self, name: str) -> Upstream:
        """A list of versions that was fetched once is kept, so that later runs do the same work."""
        try:
            self._cached.packument(name)
        except UnavailableError:
            return self._upstream
        return self._cached

    def _list(self, name: str) -> None:
        if name in self.packuments:
            return
        packument, versions = self._source_of(name).packument(name), {}
        for version, dist in packument.dists.items():
            self._releases[_path(name, version)] = name, version
            served = {"tarball": self.origin + _path(name, version), "integrity": dist.integrity, "shasum": dist.shasum}
            versions[version] = {"name": name, "version": version, "dist": served}
        self._real_names.add(name)
        self.packuments[name] = {"name": name, "dist-tags": packument.tags, "versions": versions}

    def _load(self, path: str) -> bytes:
        if path not in self.tarballs:
            name, version = self._releases[path]
            self.tarballs[path] = self._upstream.tarball(name, version, self._source_of(name).integrity(name, version))
        return self.tarballs[path]


def _path(name: str, version: str) -> str:
    return f"/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
