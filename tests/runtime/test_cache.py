import os
import pickle
import sqlite3
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundlescan.errors import UsageError
from bundlescan.runtime.cache import Cache

ITEMS = {f"key{n}": b"value %d " % n * 20 for n in range(2000)}
WRITER = """
import itertools, sys
from bundlescan.runtime.cache import Cache
cache = Cache(sys.argv[1])
for batch in itertools.islice(itertools.count(), int(sys.argv[3])):
    cache.put_many("n", {f"{sys.argv[2]}-{batch}-{n}": b"%d" % n * 100 for n in range(50)})
    print(batch, flush=True)
"""


def writer(directory, name, batches):
    return subprocess.Popen([sys.executable, "-c", WRITER, directory, name, str(batches)], stdout=subprocess.PIPE)


def database(directory):
    return next(directory.glob("*.sqlite3"))


def test_records_outlive_the_run_and_keep_to_their_namespace_and_edition(tmp_path):
    Cache(tmp_path).put_many("n", ITEMS)
    Cache(tmp_path).edition("new rules").put("n", b"raw", b"")
    cache = Cache(tmp_path)
    assert cache.get_many("n", [*ITEMS, "absent"]) == ITEMS
    assert cache.get("other", "key1") is None
    assert cache.get("n", b"raw") is None
    edition = pickle.loads(pickle.dumps(cache.edition("new rules")))
    assert (edition.get("n", b"raw"), edition.get("n", "key1")) == (b"", None)


def test_runs_at_once_lose_nothing(tmp_path):
    runs = [writer(tmp_path, name, 30) for name in "abc"]
    assert [run.communicate() and run.returncode for run in runs] == [0, 0, 0]
    assert Cache(tmp_path).info().records == 3 * 30 * 50


def test_a_kill_keeps_what_was_written(tmp_path):
    with writer(tmp_path, "a", 10**9) as run:
        for _ in range(5):
            run.stdout.readline()
        run.kill()
    cache = Cache(tmp_path)
    assert cache.get("n", "a-4-7") == b"7" * 100
    cache.put("n", "later", b"1")
    assert cache.get("n", "later") == b"1"


@settings(max_examples=40)
@given(st.lists(st.tuples(st.floats(0, 0.999), st.binary(min_size=1, max_size=600)), min_size=1, max_size=4))
def test_damage_gives_misses_and_never_wrong_values(tmp_path_factory, scribbles):
    directory = tmp_path_factory.mktemp("cache")
    cache = Cache(directory)
    cache.put_many("n", ITEMS)
    cache.close()
    with database(directory).open("r+b") as file:
        for place, junk in scribbles:
            file.seek(int(place * database(directory).stat().st_size))
            file.write(junk)
    assert cache.get_many("n", ITEMS).items() <= ITEMS.items()
    cache.put_many("n", ITEMS)


@pytest.mark.parametrize("damage", [lambda data: b"junk" * 999, lambda data: data[: len(data) // 2]])
def test_a_ruined_database_is_made_again(tmp_path, damage):
    cache = Cache(tmp_path)
    cache.put_many("n", ITEMS)
    cache.close()
    database(tmp_path).write_bytes(damage(database(tmp_path).read_bytes()))
    assert cache.get_many("n", ITEMS) == {}
    cache.put("n", "key", b"1")
    assert cache.get("n", "key") == b"1"


def test_a_folder_that_cannot_be_made_is_an_empty_cache(tmp_path):
    (tmp_path / "file").touch()
    cache = Cache(tmp_path / "file" / "cache")
    cache.put("n", "key", b"1")
    cache.put_tarball("key", b"1")
    cache.trim()
    assert (cache.get("n", "key"), cache.get_tarball("key"), cache.info().size) == (None, None, 0)


def test_a_read_only_cache_is_still_read(tmp_path, monkeypatch):
    cache = Cache(tmp_path)
    cache.put("n", "key", b"1")
    cache.close()
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anywhere, whatever the mode
    cache.put("n", "key", b"2")
    assert cache.get("n", "key") == b"1"


def test_a_held_lock_does_not_stop_reads(tmp_path, monkeypatch):
    monkeypatch.setattr("bundlescan.runtime.cache._LOCK_WAIT", 0.01)
    Cache(tmp_path).put("n", "key", b"1")
    other = sqlite3.connect(database(tmp_path))
    other.execute("BEGIN IMMEDIATE")
    cache = Cache(tmp_path)
    cache.put("n", "key", b"2")
    assert cache.get("n", "key") == b"1"


def test_trim_drops_the_oldest_until_it_fits(tmp_path):
    cache = Cache(tmp_path, limit=1 << 20)
    for n in range(30):
        cache.put("n", str(n), bytes(50_000))
        cache.put_tarball(str(n), bytes(50_000))
    for path in tmp_path.glob("*/*.tgz"):
        os.utime(path, (0, 0))
    cache.get_tarball("0")
    cache.trim()
    assert 0 < cache.info().size <= 1 << 20
    assert cache.get("n", "29") and not cache.get("n", "0")
    assert cache.get_tarball("0")


def test_clear_leaves_other_files_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    cache = Cache(tmp_path)
    cache.put("n", "key", b"1")
    cache.put_tarball("key", b"1")
    assert (cache.info().records, cache.info().tarballs) == (1, 1)
    cache.clear()
    assert cache.info().size == 0
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_the_limit_comes_from_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("BUNDLESCAN_CACHE_MB", "5")
    assert Cache(tmp_path).limit == 5 << 20
    monkeypatch.setenv("BUNDLESCAN_CACHE_MB", "5GB")
    with pytest.raises(UsageError, match="BUNDLESCAN_CACHE_MB"):
        Cache(tmp_path)
