import gzip
import tarfile
import tracemalloc
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundlescan.errors import UnavailableError
from bundlescan.npm import limits
from bundlescan.npm.archive import as_release, read_files
from bundlescan.npm.folder import read_folder
from tests.support.node import ask_npm
from tests.support.tarballs import END, entry, tarball

A, B = entry("package/a.js", "a"), entry("package/b.js", "b")
BOTH = {"a.js": b"a", "b.js": b"b"}
LONG = "d" * 90 + "/" + "e" * 90 + ".js"
MANIFEST = entry("package/package.json", '{"name": "sdk", "version": "1.0.0"}')

MEMBERS = {
    "any top folder, and several": (entry("node/a.js", "a") + entry("ejs-v3/b.js", "b"), BOTH),
    "links and devices": (
        entry("package/s.js", kind=tarfile.SYMTYPE, link="a.js")
        + A
        + entry("package/h.js", kind=tarfile.LNKTYPE, link="package/a.js")
        + entry("package/c", kind=tarfile.CHRTYPE)
        + entry("package/f", kind=tarfile.FIFOTYPE)
        + entry("package/folder", kind=tarfile.DIRTYPE)
        + B,
        BOTH,
    ),
    "parent paths": (entry("package/../x.js", "x") + entry("package/lib/../../y.js", "y") + A + B, BOTH),
    "outside any folder": (entry("loose.js", "x") + A + B, BOTH),
    "dots and doubled slashes": (
        entry("package/./a.js", "a") + entry("package/x//b.js", "b"),
        {"a.js": b"a", "x/b.js": b"b"},
    ),
    "leading dot": (entry("./package/a.js", "a"), {"package/a.js": b"a"}),
    "pax name": (entry(f"package/{LONG}", "a") + entry("package/é.js", "é"), {LONG: b"a", "é.js": "é".encode()}),
    "gnu name": (entry(f"package/{LONG}", "a", format=tarfile.GNU_FORMAT) + B, {LONG: b"a", "b.js": b"b"}),
    "ustar prefix": (entry(f"package/{LONG}", "a", format=tarfile.USTAR_FORMAT), {LONG: b"a"}),
    "global pax header": (tarfile.TarInfo.create_pax_global_header({"comment": "x"}) + A + B, BOTH),
    "duplicates": (entry("package/a.js", "first") + B + A, BOTH),
    "lone zero block": (A + bytes(512) + B, BOTH),
    "after the end": (A + END + B, {"a.js": b"a"}),
    "corrupt header": (A + b"junk" * 128 + B, BOTH),
    "wrong checksum": (A + entry("package/c.js", "c").replace(b"c.js", b"d.js") + B, BOTH),
    "bundled": (entry("package/node_modules/dep/a.js", "a"), {"node_modules/dep/a.js": b"a"}),
    "binding.gyp": (entry("package/binding.gyp", "{}"), {"binding.gyp": b"{}"}),
}
CASES = {name: (gzip.compress(MANIFEST + members + END), files) for name, (members, files) in MEMBERS.items()} | {
    "plain tar": (MANIFEST + A + B + END, BOTH),
    "no end marker": (gzip.compress(MANIFEST + A + B), BOTH),
    "two gzip members": (gzip.compress(MANIFEST + A) + gzip.compress(B + END), BOTH),
    "equal first and last members": (b"".join(gzip.compress(part) for part in (A, MANIFEST + B, A)), BOTH),
    "padding after the gzip": (gzip.compress(MANIFEST + A + B + END) + bytes(100), BOTH),
}


@pytest.mark.parametrize("case", CASES)
def test_files(case):
    data, expected = CASES[case]
    assert {path: body for path, body in read_files(data).items() if path != "package.json"} == expected


@pytest.mark.node
def test_npm_extracts_the_same_files(tmp_path):
    for number, (data, _) in enumerate(CASES.values()):
        (tmp_path / f"{number}.tgz").write_bytes(data)
    script = "for (const p of data) await require('pacote').extract(p + '.tgz', p, { cache: p + '.cache' }); return 0"
    ask_npm(script, [str(tmp_path / str(number)) for number in range(len(CASES))])
    for number, (case, (data, _)) in enumerate(CASES.items()):
        root = tmp_path / str(number)
        extracted = {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}
        assert dict(read_files(data)) == extracted, case


GOOD = tarball("sdk", "1.0.0", "export const a = 1;\n" * 100)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "no tar archive"),
        (b"<html>" * 500, "no tar archive"),
        (GOOD[:-20], "corrupt gzip"),
        (GOOD[:-8] + b"\0" + GOOD[-7:], "corrupt gzip"),
        (MANIFEST + entry("package/a.js", "a" * 2000)[:1500], "cut short"),
        (A, "no package.json"),
        (entry("package/package.json", "{"), "not valid JSON"),
        (entry("package/package.json", "[" * 100_000), "not valid JSON"),
        (entry("package/package.json", "[]"), "not a JSON object"),
        (entry("package/" + "a/" * 101 + "b.js"), "limit of 100 nested folders"),
        (entry("package/" + "a" * 5000), "limit of 4,096 characters"),
        (gzip.compress(entry("package/a.js") * 1000) * 101, "limit of 100,000 files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(data, message):
    with pytest.raises(UnavailableError, match=message):
        as_release(read_files(data))


def test_a_bomb_is_refused_without_being_held():
    bomb = gzip.compress(bytes(8 * limits.MIB)) * 1000
    tracemalloc.start()
    try:
        with pytest.raises(UnavailableError, match="inflated size is over the limit of 512 MiB"):
            read_files(bomb)
        assert tracemalloc.get_traced_memory()[1] < 32 * limits.MIB
    finally:
        tracemalloc.stop()


def test_a_huge_file_matters_only_when_read(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    files = read_files(A + entry("package/native.node", bytes(1001)))
    assert "native.node" in files and files["a.js"] == b"a"
    with pytest.raises(UnavailableError, match=r"native\.node is over the limit"):
        files["native.node"]


def test_manifest_with_a_bom():
    release = as_release(read_files(entry("package/package.json", '\ufeff{"name": "sdk",\r\n"version": "2.0.0"}')))
    assert (release.name, release.version) == ("sdk", "2.0.0")


PATHS = st.lists(st.text("abé日 =-", min_size=1, max_size=70), min_size=1, max_size=4).map("/".join)


@given(
    st.dictionaries(PATHS, st.binary(max_size=1100), min_size=1),
    st.sampled_from([tarfile.PAX_FORMAT, tarfile.GNU_FORMAT]),
)
def test_what_tarfile_writes_is_read_back(files, format):
    members = b"".join(entry(f"package/{path}", body, format=format) for path, body in files.items())
    assert dict(read_files(gzip.compress(members + END))) == files


@given(
    st.sampled_from(sorted(MEMBERS)), st.lists(st.tuples(st.integers(0, 3000), st.binary(max_size=9))), st.booleans()
)
def test_any_damage_gives_safe_paths_or_a_clear_error(case, scribbles, compressed):
    data = bytearray(CASES[case][0] if compressed else MEMBERS[case][0])
    for place, junk in scribbles:
        data[place % len(data) : place % len(data) + len(junk)] = junk
    with suppress(UnavailableError):
        for path in dict(read_files(bytes(data))):
            assert {"", ".", ".."}.isdisjoint(path.split("/"))


@pytest.mark.parametrize(
    ("extra", "packed"),
    [
        ({"package.json": "{}"}, "dist/a.js dist/a.test.js main.js"),
        ({"package.json": '{"files": ["./dist", "!*.test.js"], "main": "./main.js"}'}, "dist/a.js main.js"),
        ({"package.json": "{}", ".npmignore": "\ufeffdist\r\n.npmignore\r\n"}, "main.js"),
        ({"package.json": '{"files": [], "bundleDependencies": ["@a/b"]}'}, "node_modules/@a/b/b.js"),
    ],
)
def test_folders_are_read_as_they_would_be_packed(tmp_path, extra, packed):
    paths = [
        "README.md",
        "main.js",
        "dist/a.js",
        "dist/a.test.js",
        ".git/x",
        "node_modules/@a/b/b.js",
        "node_modules/c/c.js",
    ]
    for path, text in (dict.fromkeys(paths, "") | extra).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(text.encode())
    (tmp_path / "dist" / "loop").symlink_to(tmp_path)
    assert set(read_folder(tmp_path)) == {"package.json", "README.md", *packed.split()}
