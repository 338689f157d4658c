"""Packuments and verified tarballs, from the cache or the configured registry."""

import threading
from contextlib import suppress
from urllib.parse import urljoin

import msgspec

from bundlescan.errors import UnavailableError
from bundlescan.inputs.spec import is_package_name
from bundlescan.npm.config import Credentials, NpmConfig
from bundlescan.npm.inflate import inflate
from bundlescan.npm.integrity import Integrity, parse_integrity
from bundlescan.npm.packument import Dist, Packument, read_packument
from bundlescan.npm.urls import is_web_url, origin
from bundlescan.runtime.cache import Cache

# A cached or offline run is spared the import of urllib3.
lazy from bundlescan.npm.http import Client, Response, TransientError

_ABBREVIATED = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8, */*"
_PACKUMENTS = "packument-v1"


class RefusedError(UnavailableError):
    """A 401, 403 or 404. Registries answer any of them for a private package when the token is missing."""


class NoSuchPackageError(RefusedError):
    pass


class Registry:
    """Safe to share between threads. Each packument is asked for once, whatever the answer."""

    def __init__(self, config: NpmConfig, cache: Cache, offline: bool = False) -> None:
        self._config = config
        self._cache = cache
        self._offline = offline
        self._packuments: dict[str, Packument | UnavailableError] = {}
        self._locks: dict[str, threading.Lock] = {}
        self._client: Client | None = None

    def packument(self, name: str, version: str = "") -> Packument:
        """`version` matters only where pnpm takes one name from several registries."""
        if not is_package_name(name):
            raise NoSuchPackageError(f"{name!r} is not an npm package name")
        url = self._config.registry_for(name, version) + name.replace("/", "%2f")
        with self._locks.setdefault(url, threading.Lock()):
            if url not in self._packuments:
                try:
                    self._packuments[url] = self._load_packument(name, version, url)
                except UnavailableError as error:
                    self._packuments[url] = error
        if isinstance(found := self._packuments[url], UnavailableError):
            raise found
        return found

    def integrity(self, name: str, version: str) -> Integrity:
        dist = self._dist(name, version)
        if integrity := parse_integrity(dist.integrity) or parse_integrity(dist.shasum):
            return integrity
        raise UnavailableError("the registry gives no integrity hash, so the tarball cannot be verified")

    def tarball(self, name: str, version: str, integrity: Integrity) -> bytes:
        cached = self._cache.get_tarball(str(integrity))
        if cached and integrity.matches(cached):
            return cached
        if self._offline:
            raise UnavailableError("the tarball is not in the cache: run once without --offline")
        listed = self._dist(name, version).tarball or ""
        with suppress(ValueError):
            listed = listed and urljoin(self._config.registry_for(name, version), listed)
        if not is_web_url(listed):
            raise UnavailableError("the registry gives no http or https address for the tarball")
        url = self._config.tarball_url(name, listed, version)
        credentials = self._config.credentials_for(url, name, version)

        def verified(response: Response) -> bytes:
            _require_success(response, url, credentials, name, "the tarball")
            if integrity.matches(response.body):
                return response.body
            if response.headers.get("Content-Encoding") == "gzip":  # compressed once more on the way
                with suppress(UnavailableError):
                    if integrity.matches(decoded := bytes(inflate(response.body))):
                        return decoded
            raise TransientError(
                _web_page(response, url)
                or f"integrity mismatch: the tarball from {origin(url)} lacks the expected {integrity.algorithm}"
            )

        data = self._http().get(url, credentials, {"Accept-Encoding": "identity"}, verified)
        self._cache.put_tarball(str(integrity), data)
        return data

    def _dist(self, name: str, version: str) -> Dist:
        dists = self.packument(name, version).dists
        if dist := dists.get(version) or dists.get(version.partition("+")[0]):
            return dist
        raise UnavailableError(f"{origin(self._config.registry_for(name, version))} does not have version {version}")

    def _load_packument(self, name: str, version: str, url: str) -> Packument:
        stored = self._cache.get(_PACKUMENTS, url)
        cached = msgspec.msgpack.decode(stored, type=Packument) if stored else None
        if not self._offline:
            credentials = self._config.credentials_for(url, name, version)
            try:
                packument = self._fetch_packument(name, url, credentials, _ABBREVIATED, cached)
            except NoSuchPackageError:  # some registries know only the full form
                packument = self._fetch_packument(name, url, credentials, "application/json", cached)
            if packument != cached:
                self._cache.put(_PACKUMENTS, url, msgspec.msgpack.encode(packument))
        elif cached:
            packument = cached
        else:
            raise UnavailableError(f"{name} is not in the cache: run once without --offline")
        if not packument.dists:
            raise NoSuchPackageError(f"{name} has no versions at {origin(url)}: it was unpublished")
        return packument

    def _fetch_packument(
        self, name: str, url: str, credentials: Credentials, accept: str, cached: Packument | None
    ) -> Packument:
        headers = {"Accept": accept, "Accept-Encoding": "gzip"}
        # An ETag belongs to one form of the document, so it is stored with the Accept header that it answered.
        form, _, etag = ((cached and cached.etag) or "").partition("\n")
        if form == accept:
            headers["If-None-Match"] = etag

        def read(response: Response) -> Packument:
            if response.status == 304 and cached and form == accept:
                return cached
            _require_success(response, url, credentials, name, name)
            tag = response.headers.get("ETag", "")
            try:
                return read_packument(name, inflate(response.body), f"{accept}\n{tag}" if _is_header(tag) else None)
            except (ValueError, UnavailableError) as error:
                reason = f"{origin(url)} did not answer with package metadata ({error})"
                raise TransientError(_web_page(response, url) or reason) from None

        return self._http().get(url, credentials, headers, read)

    def _http(self) -> Client:
        with self._locks.setdefault("", threading.Lock()):
            if not self._client:
                self._client = Client(self._config)
            return self._client


def _require_success(response: Response, url: str, credentials: Credentials, name: str, what: str) -> None:
    status = response.status
    if status == 200:
        return
    if status not in (401, 403, 404):
        raise UnavailableError(f"{origin(url)} answered HTTP {status} for {what}")
    if credentials.unset:
        hint = f": the token variable {' and '.join(credentials.unset)} is not set"
    elif credentials.authorization:
        hint = ": check that the token is valid and may read it" if status != 404 or name[0] == "@" else ""
    else:
        hint = ": no token is set up for this registry" if status != 404 or name[0] == "@" else ""
    if status == 404:
        kind = NoSuchPackageError if what == name else RefusedError
        raise kind(f"{what} was not found at {origin(url)} (HTTP 404){hint}")
    raise RefusedError(f"{origin(url)} refused access to {what} (HTTP {status}){hint}")


def _is_header(text: str) -> bool:
    return bool(text) and text.isascii() and text.isprintable()


def _web_page(response: Response, url: str) -> str | None:
    if response.body[:256].lstrip().startswith(b"<"):
        return f"{origin(url)} answered with an HTML page, perhaps a login: check the registry's address and token"
    return None
