import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundlescan.errors import UsageError
from bundlescan.inputs.lockfiles import LOCKFILE_NAMES
from bundlescan.inputs.project import Tree, walk

FIXTURES = Path(__file__).parents[2] / "fixtures" / "lockfiles"
FILES = {path.parent.name: path for name in LOCKFILE_NAMES for path in FIXTURES.glob(f"*/{name}")}
each_format = pytest.mark.parametrize("form", sorted(FILES))


def load(form, change=lambda data: data, manifests=True):
    path = FILES[form]

    def read(name):
        data = (path.parent / name).read_bytes()
        return change(data) if name == path.name else data

    return Tree(path.parent, lambda: walk(path.parent) if manifests else [], read).load(path.name)


def edited(form, *replacements):
    def change(data):
        for old, new in replacements:
            assert old.encode() in data
            data = data.replace(old.encode(), new.encode())
        return data

    return load(form, change)


def resolved(lockfile, edges):
    return {alias: lockfile.packages[key].origin or str(lockfile.packages[key]) for alias, key in edges.items()}


def direct(lockfile, alias):
    return lockfile.packages[lockfile.workspaces["."][alias]]


@each_format
def test_every_format_gives_the_same_graph(form):
    lockfile = load(form)
    assert resolved(lockfile, lockfile.workspaces["."]) == {
        "sdk": "sdk@2.0.0",
        "@acme/kit": "@acme/kit@1.5.0",
        "cl": "client@3.0.0",
        "string_util": "string_util@1.0.0-beta.1",
    } | ({} if form.startswith("deno") else {"forked": "git", "local": "file"})
    assert resolved(lockfile, direct(lockfile, "@acme/kit").dependencies) == {"sdk": "sdk@1.0.0"}
    if form != "npm-1":
        assert resolved(lockfile, lockfile.workspaces["apps/web"]) == {"sdk": "sdk@1.0.0"}
    assert direct(lockfile, "sdk").integrity == (None if form == "yarn-berry" else "sha512-sdk2")


@each_format
def test_a_byte_order_mark_and_crlf_change_nothing(form):
    assert load(form, lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")) == load(form)


@each_format
def test_conflict_markers_are_named(form):
    with pytest.raises(UsageError, match=r"conflict markers \(line 2\)"):
        load(form, lambda data: data.replace(b"\n", b"\r\n<<<<<<< HEAD\r\n=======\r\n>>>>>>> other\r\n", 1))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"{}", "not in the format"),
        (b'{"name": "app", "dependencies": {"sdk": "^1.0.0"}}', "not in the format"),
        (b"<html>Sign in</html>", "not in the format"),
        (b'{"lockfileVersion": 3, "packages": {', "line 1"),
        (b'{"lockfileVersion": 3, "packages": []}', "wrong shape"),
        (b'{"lockfileVersion": 3, "packages": {"node_modules/a": {}}}', "no package name and version"),
        (b'{"lockfileVersion": 3, "packages": {"node_modules/a": {"name": "../b", "version": "1.0.0"}}}', "no package"),
        (b'{"lockfileVersion":' + b"[" * 100_000, "wrong shape"),
        (b"lockfileVersion: 9\nx: " + b"[" * 100_000, "nesting"),
        (b"lockfileVersion: 9\ny: *a", "alias"),
        (b'{"lockfileVersion": 5, "packages": {}}', "version 5 of npm's format"),
        (b'{"lockfileVersion": 3, "installed": {}}', "field `packages`"),
        (b'{"lockfileVersion": 3, "packages": {"a@1.0.0": {"integrity": "sha512-a"}}}', "outside node_modules"),
        (b'{"lockfileVersion": 1, "nodes": {}, "edges": {}}', "vlt"),
        (b'{"lockfileVersion": 9, "workspaces": {}}', "version 9 of Bun's format"),
        (b'{"lockfileVersion": "14.0", "projects": {}}', "version 14.0 of pnpm's format"),
        (b"lockfileVersion: '10.0'", "version 10.0 of pnpm's format"),
        (b"__metadata:\n  version: 99", "version 99 of Yarn's format"),
        (b'{"version": "6"}', "version 6 of Deno's format"),
        (b'{"version": "5", "specifiers": {"npm:a@1": "1.0.0"}}', "has no entry"),
        (b"lockfileVersion: 9\nimporters:\n  .:\n    dependencies:\n      a: 1.0.0", "has no entry"),
        (b"lockfileVersion: 9\ndependencies:\n  a:\n    specifier: ^1\n    version:", "has no entry"),
        (b"# yarn lockfile v1\nsdk@^1:\n  vers", "line 3"),
        (b"# yarn lockfile v1\nsdk@^1:\n", "field `version`"),
        (b"#!/usr/bin/env bun\n\0", "--save-text-lockfile"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_an_error(data, cause):
    with pytest.raises(UsageError, match=cause):
        load("npm-3", lambda _: data)


@pytest.mark.parametrize(
    ("form", "replacements"),
    [
        ("npm-3", [('"integrity": "sha512-sdk2"', '"integrity": "sha512-sdk2", "patched": {"path": "p"}')]),
        ("pnpm-9", [("version: 2.0.0", "version: 2.0.0(patch_hash=a)"), ("2.0.0: {}", "2.0.0(patch_hash=a): {}")]),
        ("pnpm-6", [("importers:", "patchedDependencies:\n  sdk@2.0.0: {hash: a}\nimporters:")]),
        ("yarn-berry", [("optional!builtin<compat/sdk>", "./p"), ('"npm:^2.0.0"', '"patch:sdk@npm%3A^2.0.0#./p"')]),
        ("pnpm-13", [('"catalogs"', '"patchedDependencies": {"sdk": "a"}, "catalogs"')]),
        ("bun", [('"packages"', '"patchedDependencies": {"sdk@2.0.0": "p"}, "packages"')]),
    ],
)
def test_a_patched_package_is_not_the_registrys(form, replacements):
    assert direct(edited(form, *replacements), "sdk").origin == "patched"


def test_a_tarball_address_is_no_registry_package_and_its_login_is_dropped():
    address = "https://me:secret@files.example.test/local-1.0.0.tgz?token=secret"
    local = direct(edited("npm-3", ("file:vendor/local.tgz", address)), "local")
    assert (local.origin, local.version) == ("url", "https://files.example.test/local-1.0.0.tgz")


def test_a_registry_with_its_own_address_layout_is_still_a_registry():
    lockfile = edited("npm-3", ("sdk/-/sdk-2.0.0.tgz", "blobs/0123abcd"))
    assert direct(lockfile, "sdk").origin is None


def test_a_bundled_package_is_not_the_registrys():
    document = json.loads(FILES["npm-3"].read_text())
    document["packages"]["node_modules/@acme/kit/node_modules/sdk"] = {"version": "1.0.0", "inBundle": True}
    lockfile = load("npm-3", lambda _: json.dumps(document).encode())
    assert resolved(lockfile, direct(lockfile, "@acme/kit").dependencies) == {"sdk": "bundled"}


def test_a_berry_entry_may_have_more_ranges_than_yaml_allows_in_a_key():
    ranges = "".join(f"sdk@npm:>=1.{minor}, " for minor in range(100))
    assert direct(edited("yarn-berry", ('"sdk@npm:^2.0.0":', f'"{ranges}sdk@npm:^2.0.0":')), "sdk").version == "2.0.0"


def test_a_patch_from_resolutions_is_found_without_the_package_json():
    changes = ("optional!builtin<compat/sdk>", "./p"), ('sdk: "npm:^2.0.0"', 'sdk: "npm:>=2"')
    assert direct(edited("yarn-berry", *changes), "sdk").origin == "patched"


def test_yarn_classic_falls_back_on_the_sha1_in_the_address():
    assert direct(load("yarn-classic"), "string_util").integrity == "sha1-" + "A" * 27 + "="


@pytest.mark.parametrize("form", ["npm-1", "yarn-classic"])
def test_without_a_manifest_the_root_holds_what_nothing_else_does(form):
    assert load(form, manifests=False).workspaces == {".": load(form).workspaces["."]}


@each_format
@given(st.data())
def test_a_damaged_lockfile_is_read_or_refused_but_never_crashes(form, data):
    original = FILES[form].read_bytes()
    start = data.draw(st.integers(0, len(original)))
    filler = data.draw(st.sampled_from([b"", b"null", b"[]", b"{}", b"1", b'"', b"\n", b": ", b"@", b"\xff", b"- "]))
    damaged = original[:start] + filler + original[start + data.draw(st.integers(0, 40)) :]
    with suppress(UsageError):
        lockfile = load(form, lambda _: damaged)
        for edges in (*lockfile.workspaces.values(), *(p.dependencies for p in lockfile.packages.values())):
            assert set(edges.values()) <= lockfile.packages.keys()


@pytest.mark.parametrize(
    ("form", "old", "new", "cause"),
    [
        ("npm-3", '"sha512-cli3"', "[]", "wrong shape.*integrity"),
        ("pnpm-9", "sha512-kit1", "{}", "wrong shape.*integrity"),
        ("yarn-classic", 'version "2.0.0"', f'version "2.0.{"0" * 200_000}!"', "is no package name and version"),
        ("npm-3", '"node_modules/sdk"', f'"{"node_modules/a/" * 50_000}node_modules/sdk"', "install path is longer"),
    ],
    ids=["list as hash", "mapping as hash", "endless version", "endless path"],
)
def test_what_fuzzing_found(form, old, new, cause):
    with pytest.raises(UsageError, match=cause) as raised:
        edited(form, (old, new))
    assert len(str(raised.value)) < 400
