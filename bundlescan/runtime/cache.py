"""What earlier runs worked out. A cache that is damaged, read-only or full only makes a run slower.

Records live in one SQLite database, which takes care of kills and of runs at the same time, each behind a checksum.
Tarballs are too large to write through its log, so they are files, which the caller verifies by their integrity.
DiskCache would not do: it hands back a damaged value as it is, and raises when its database is damaged.
"""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from weakref import WeakSet

from msgspec import Struct
from xxhash import xxh3_64_digest, xxh3_128, xxh3_128_digest, xxh3_128_hexdigest

from bundlescan.errors import UsageError

DEFAULT_MEGABYTES = 2048
_BATCH = 900  # below SQLite's oldest limit on parameters
_CHECKSUM = 8
_LOCK_WAIT = 2.0
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB", "SQLITE_ERROR")


def default_cache_dir() -> Path:
    if chosen := os.environ.get("BUNDLESCAN_CACHE_DIR"):
        return Path(chosen)
    from platformdirs import user_cache_path

    return user_cache_path("bundlescan", appauthor=False)


def _default_limit() -> int:
    megabytes = os.environ.get("BUNDLESCAN_CACHE_MB") or str(DEFAULT_MEGABYTES)
    if not megabytes.isdecimal():
        raise UsageError("BUNDLESCAN_CACHE_MB must be a whole number of megabytes")
    return int(megabytes) << 20


@cache
def code_digest() -> str:
    """Changes with any edit to bundlescan's source, released or not."""
    digest = xxh3_128()
    for path in sorted(map(str, Path(__file__).parent.parent.rglob("*.py"))):
        with open(path, "rb", buffering=0) as file:
            digest.update(file.read())
    return digest.hexdigest()


class CacheInfo(Struct, frozen=True):
    directory: Path
    records: int
    tarballs: int
    size: int
    """Bytes on disk, as is `limit`."""
    limit: int


class Cache:
    """Safe to share between threads. It pickles as its address, so it can be handed to a worker process."""

    def __init__(self, directory: Path | str | None = None, limit: int | None = None, edition: str = "") -> None:
        self.directory = Path(directory) if directory else default_cache_dir()
        self.limit = _default_limit() if limit is None else limit
        self._edition = edition
        self._database = self.directory / "records-v1.sqlite3"
        self._tarballs = self.directory / "tarballs-v1"
        self._connection: sqlite3.Connection | None = None
        self._locked_out = False
        self._lock = threading.Lock()
        _ALL.add(self)

    def __reduce__(self) -> tuple[type[Cache], tuple[Path, int, str]]:
        return Cache, (self.directory, self.limit, self._edition)

    def edition(self, name: str) -> Cache:
        """The same cache, seeing only the records that were stored under this name."""
        return Cache(self.directory, self.limit, f"{self._edition}{name}/")

    def get[Key: (str, bytes)](self, namespace: str, key: Key) -> bytes | None:
        return self.get_many(namespace, [key]).get(key)

    def get_many[Key: (str, bytes)](self, namespace: str, keys: Iterable[Key]) -> dict[Key, bytes]:
        """The values of those keys that the cache holds."""
        wanted = {_address(self._edition + namespace, key): key for key in keys}
        addresses = list(wanted)

        def select(database: sqlite3.Connection) -> dict[Key, bytes]:
            found = {}
            for start in range(0, len(addresses), _BATCH):
                batch = addresses[start : start + _BATCH]
                query = f"SELECT address, value FROM records WHERE address IN ({','.join('?' * len(batch))})"
                for address, stored in database.execute(query, batch):
                    if address in wanted and isinstance(stored, bytes):
                        value = stored[_CHECKSUM:]
                        if stored[:_CHECKSUM] == _checksum(address, value):
                            found[wanted[address]] = value
            return found

        return self._attempt(select) or {}

    def put[Key: (str, bytes)](self, namespace: str, key: Key, value: bytes) -> None:
        self.put_many(namespace, {key: value})

    def put_many[Key: (str, bytes)](
        self, namespace: str, items: Mapping[Key, bytes] | Iterable[tuple[Key, bytes]]
    ) -> None:
        """Stores all in one transaction, which costs far less than a `put` for each."""
        addressed = [(_address(self._edition + namespace, key), value) for key, value in dict(items).items()]
        rows = [(address, _checksum(address, value) + value) for address, value in addressed]

        def insert(database: sqlite3.Connection) -> None:
            with database:
                database.executemany("INSERT OR REPLACE INTO records VALUES (?, ?)", rows)

        if rows and not self._locked_out:
            self._attempt(insert)

    def get_tarball(self, key: str) -> bytes | None:
        """Unchecked: verify it as you would a download."""
        path = self._tarball_path(key)
        with suppress(OSError):
            os.utime(path)  # `trim` drops the longest unused
        try:
            return path.read_bytes()
        except OSError:
            return None

    def put_tarball(self, key: str, data: bytes) -> None:
        path = self._tarball_path(key)
        partial = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}.partial")
        try:
            self._make_directory()
            self._tarballs.mkdir(exist_ok=True)
            partial.write_bytes(data)
            partial.replace(path)
        except OSError:
            with suppress(OSError):
                partial.unlink()

    def info(self) -> CacheInfo:
        tarballs = _sizes(self._tarballs.glob("*"))
        size = sum(tarballs.values()) + self._database_size()
        return CacheInfo(self.directory, self._count() if self._database_size() else 0, len(tarballs), size, self.limit)

    def clear(self) -> None:
        """Removes the cache's own files and nothing else in its folder. Raises OSError when it may not."""
        _close_all()
        for path in [*self._database_files(), *self._tarballs.glob("*")]:
            path.unlink(missing_ok=True)

    def trim(self) -> None:
        """Gets back under the limit. Records may fill half of it, and the oldest go first."""
        if self._database_size() > self.limit // 2:
            self._attempt(self._drop_oldest_records)
        tarballs = _sizes(self._tarballs.glob("*"))
        excess = sum(tarballs.values()) + self._database_size() - self.limit
        for path, size in tarballs.items():
            if excess > 0:
                with suppress(OSError):
                    path.unlink()
                excess -= size

    def close(self) -> None:
        """The cache opens again when next used."""
        with self._lock:
            self._disconnect()

    def _count(self) -> int:
        return self._attempt(lambda database: database.execute("SELECT count(*) FROM records").fetchone()[0]) or 0

    def _drop_oldest_records(self, database: sqlite3.Connection) -> None:
        room = self.limit // 4
        for row, size in database.execute("SELECT rowid, length(value) FROM records ORDER BY rowid DESC").fetchall():
            room -= size + 64  # its address, twice, and SQLite's own bytes
            if room < 0:
                with database:
                    database.execute("DELETE FROM records WHERE rowid <= ?", (row,))
                break
        database.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    def _attempt[T](self, work: Callable[[sqlite3.Connection], T]) -> T | None:
        with self._lock:
            try:
                self._connection = self._connection or self._connect()
                return work(self._connection)
            except (sqlite3.Error, OSError, UnicodeError) as error:
                code = getattr(error, "sqlite_errorname", "")
                if code.startswith("SQLITE_BUSY") and self._connection:
                    self._locked_out = True  # by a stopped process; waiting at each write would add up
                elif code.startswith(_DAMAGED) or isinstance(error, UnicodeError):
                    self._disconnect()
                    for path in self._database_files():
                        with suppress(OSError):
                            path.unlink()
                return None

    def _connect(self) -> sqlite3.Connection:
        self._make_directory()
        if not os.access(self.directory, os.W_OK):
            return sqlite3.connect(
                f"{self._database.absolute().as_uri()}?immutable=1", uri=True, check_same_thread=False
            )
        database = sqlite3.connect(self._database, timeout=_LOCK_WAIT, check_same_thread=False)
        try:
            # No syncing: what a power cut damages is caught by the checksums and made again.
            database.executescript(
                "PRAGMA synchronous = OFF; PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;"
                "CREATE TABLE IF NOT EXISTS records (address BLOB PRIMARY KEY, value BLOB)"
            )
        except BaseException:
            database.close()
            raise
        return database

    def _disconnect(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def _make_directory(self) -> None:
        self.directory.mkdir(mode=0o700, parents=True, exist_ok=True)  # it may hold private packages

    def _tarball_path(self, key: str) -> Path:
        return self._tarballs / f"{xxh3_128_hexdigest(key.encode(errors='replace'))}.tgz"

    def _database_files(self) -> list[Path]:
        return [Path(f"{self._database}{suffix}") for suffix in ("", "-wal", "-shm")]

    def _database_size(self) -> int:
        return sum(_sizes(self._database_files()).values())


_ALL: WeakSet[Cache] = WeakSet()


def _close_all() -> None:
    for each in list(_ALL):
        each.close()


def _address(namespace: str, key: str | bytes) -> bytes:
    raw = key.encode(errors="surrogatepass") if isinstance(key, str) else key
    return xxh3_128_digest(namespace.encode() + b"\0" + raw)


def _checksum(address: bytes, value: bytes) -> bytes:
    """Seeded with the address, so that a damaged index cannot pass one record off as another."""
    return xxh3_64_digest(value, int.from_bytes(address[:8]))


def _sizes(paths: Iterable[Path]) -> dict[Path, int]:
    """Oldest first. Another run may remove a file at any time."""
    found = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found.append((status.st_mtime, path, status.st_size))
    return {path: size for _, path, size in sorted(found)}
