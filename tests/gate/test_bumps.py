import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundlescan.gate.bumps import diff_lockfiles
from bundlescan.inputs.lockfiles import Locked, Lockfile
from bundlescan.inputs.project import Tree
from tests.gate.repository import lock


def diff(old, new):
    sides = (Tree(Path(), list, lambda _, s=side: json.dumps(lock(s)).encode()).load("lock") for side in (old, new))
    return diff_lockfiles(*sides)


def moves(old, new):
    return [
        (str(bump.old), bump.new.version, [edge.holder for edge in bump.workspaces], bump.via)
        for bump in diff(old, new).bumps
    ]


def test_one_workspace_moves_though_the_set_of_versions_stays():
    held = {"a:sdk": "5.0.0", "b:sdk": "7.0.0"}
    assert moves(held | {"c:sdk": "5.0.0"}, held | {"c:sdk": "7.0.0"}) == [("sdk@5.0.0", "7.0.0", ["c"], [])]


def test_one_dependent_moves_though_the_set_of_versions_stays():
    held = {"a": "1.0.0", "b": "1.0.0", "c": "1.0.0", "a>x": "1.0.0", "b>x": "2.0.0"}
    old, new = held | {"c>x": "2.0.0"}, held | {"c>x": "1.0.0"}
    assert moves(old, new) == [("x@2.0.0", "1.0.0", [], ["c"])]
    assert [edge.holder for edge in diff(old, new).bumps[0].dependents] == ["node_modules/c"]


def test_a_transitive_bump_is_one_bump_with_all_that_bring_it():
    held = {"a": "1.0.0", "b": "1.0.0", "a>mid": "1.0.0"}
    old, new = ({**held, "a>mid>x": v, "b>x": v} for v in ("1.0.0", "1.1.0"))
    assert moves(old, new) == [("x@1.0.0", "1.1.0", [], ["b", "a"])]


def test_a_renamed_workspace_is_followed():
    assert moves({"a:sdk": "1.0.0"}, {"b:sdk": "2.0.0"}) == [("sdk@1.0.0", "2.0.0", ["b"], [])]


def test_a_version_that_takes_a_vanished_ones_place_is_a_bump():
    old, new = {"a": "1.0.0", "a>x": "1.0.0"}, {"b": "1.0.0", "b>x": "2.0.0"}
    assert moves(old, new) == [("x@1.0.0", "2.0.0", [], ["b"])]


def test_an_alias_for_another_package_is_a_removal_and_an_addition():
    result = diff({"x": {"name": "a", "version": "1.0.0"}}, {"x": {"name": "b", "version": "2.0.0"}})
    assert (result.bumps, [*map(str, result.added)], [*map(str, result.removed)]) == ([], ["b@2.0.0"], ["a@1.0.0"])
    assert list(result.new_direct) == ["node_modules/x"]


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ({"integrity": "sha512-a"}, {"integrity": "sha512-b"}, True),
        ({"integrity": "sha512-a sha1-x"}, {"integrity": "sha512-b sha1-x"}, True),
        ({"integrity": "sha512-a"}, {"integrity": "sha512-a sha512-b"}, True),
        ({"integrity": "sha1-x"}, {"integrity": "sha512-a"}, False),
        ({"integrity": "sha1-x"}, {"integrity": "sha1-x sha512-a"}, False),
        ({}, {"integrity": "sha512-a"}, False),
        ({"checksum": "10c0/a"}, {"checksum": "10c0/b"}, True),
        ({"checksum": "8/a"}, {"checksum": "10c0/b"}, False),
    ],
)
def test_a_changed_hash_at_an_unchanged_version(old, new, changed):
    sides = (Lockfile({".": {"x": "x"}}, {"x": Locked("x", "1.0.0", **hashes)}) for hashes in (old, new))
    assert bool(diff_lockfiles(*sides).rehashed) == changed


VERSIONS = st.sampled_from(["1.0.0", "2.0.0", "3.0.0"])
TREES = st.fixed_dictionaries(
    {"a": VERSIONS, "b": VERSIONS}, optional=dict.fromkeys(["x", "a>x", "b>x", "a>b", "web:x", "web:a"], VERSIONS)
)


@given(TREES, TREES)
def test_every_new_version_is_a_bump_or_an_addition(old, new):
    def labels(tree):
        return {f"{place[-1]}@{version}" for place, version in tree.items()}

    result = diff(old, new)
    assert labels(new) - labels(old) <= {str(bump.new) for bump in result.bumps} | set(map(str, result.added))
    same = diff(new, new)
    assert not (same.bumps or same.added or same.removed or same.new_direct)
