import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundlescan.errors import UsageError
from bundlescan.inputs.spec import is_package_name, parse_spec
from bundlescan.npm.packument import Dist, Packument
from bundlescan.npm.selection import select
from bundlescan.npm.versions import satisfying, sort_key
from tests.support.node import ask_npm

PUBLISHED = [
    "1.0.0",
    "1.2.0",
    "1.10.0",
    "2.0.0-beta.2",
    "2.0.0-beta.10",
    "2.0.0",
    "2.1.0-rc.1",
    "2.1.0",
    "3.0.0-canary.1",
]
PACKUMENT = Packument("sdk", {"latest": "2.0.0", "next": "3.0.0-canary.1"}, dict.fromkeys(PUBLISHED, Dist()))


@pytest.mark.parametrize(
    ("lower", "higher"),
    [
        ("0.8.1-1", "0.8.1"),
        ("3.6.0-beta", "3.6.0-dev.20190530"),
        ("3.0.0-beta16", "3.0.0-beta2"),
        ("7.0.0-canary.9", "7.0.0-canary.176"),
        ("0.0.0-156c9f7b-20250115085202", "0.0.0"),
        ("1.0.0-9", "1.0.0-a"),
        ("1.0.0-a", "1.0.0-a.0"),
        ("1.9.0+z", "1.10.0+a"),
    ],
)
def test_order(lower, higher):
    assert sort_key(lower) < sort_key(higher)


@pytest.mark.node
@pytest.mark.parametrize("pre", [False, True])
def test_ranges_agree_with_npm(pre):
    numbers = ["0.0.3", "0.1.0", "0.1.4", "0.2.0", "4.9.0", "5.0.0", "5.0.1", "5.1.0", "5.2.0", "6.0.0"]
    versions = [number + tail for number in numbers for tail in ("-0", "-beta.1", "-beta.2", "")]
    ends = ["5", "5.1", "5.x", "5.0.0", "0.1", "5.0.0-beta.2", "v5.1.0", "*"]
    simple = [sign + end for sign in ("", "=", "^", "~", ">", ">= ", "<", "<=") for end in ends]
    ranges = [*simple, *(f">=5.0.0-beta.1 {each}" for each in simple), *(f"{each} || ^4" for each in simple), ""]
    if not pre:  # with --pre, npm lets a prerelease in below some exact lower bounds and not below others
        ranges += [f"{a} - {b}" for a, b in itertools.product(ends, ends)] + ["^0.0.3", "^0.1.0"]
    expected = ask_npm(
        "const [versions, ranges, includePrerelease] = data;"
        "return ranges.map(r => versions.filter(v => require('semver').satisfies(v, r, { includePrerelease })))",
        [versions, ranges, pre],
    )
    assert {r: e for r, e in zip(ranges, expected, strict=True) if satisfying(versions, r, pre) != e} == {}


@pytest.mark.parametrize(
    ("spec", "versions"),
    [
        ("sdk", "2.0.0"),
        ("sdk@", "2.0.0"),
        ("sdk@next", "3.0.0-canary.1"),
        ("sdk@v1.2.0", "1.2.0"),
        ("sdk@1.2.0..2.1.0", "1.2.0 1.10.0 2.0.0 2.1.0"),
        ("sdk@..1.2.0", "1.0.0 1.2.0"),
        ("sdk@1.10.0..", "1.10.0 2.0.0 2.1.0"),
        ("sdk@1.10.0..latest", "1.10.0 2.0.0"),
        ("sdk@latest..next", "2.0.0 2.1.0 3.0.0-canary.1"),
        ("sdk@next..", "3.0.0-canary.1"),
        ("sdk@2.0.0-beta.2..2.1.0", "2.0.0-beta.2 2.0.0-beta.10 2.0.0 2.1.0"),
        ("sdk@1..1", "1.0.0 1.2.0 1.10.0"),
        ("sdk@2.1.0, 1.0.0,2.1.0", "1.0.0 2.1.0"),
        ("sdk@1,2", "1.10.0 2.0.0"),
        ("sdk@^1.1", "1.2.0 1.10.0"),
        ("sdk@1.2.0 - 2.0.0", "1.2.0 1.10.0 2.0.0"),
        ("short@npm:sdk@~1.2", "1.2.0"),
    ],
)
def test_specs(spec, versions):
    assert select(parse_spec(spec), PACKUMENT) == versions.split()


def test_pre_adds_prereleases_but_not_the_next_major():
    assert select(parse_spec("sdk@^2"), PACKUMENT, pre=True) == PUBLISHED[3:-1]
    assert select(parse_spec("sdk@2.0.0..2.1.0"), PACKUMENT, pre=True) == PUBLISHED[5:-1]


def test_latest_when_a_mirror_dropped_the_tag():
    assert select(parse_spec("sdk"), Packument("sdk", {}, PACKUMENT.dists)) == ["2.1.0"]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("sdk@2.0.0..1.0.0", "reversed: write sdk@1.0.0..2.0.0"),
        ("sdk@1.1.0", r"does not exist \(nearest: 1.0.0 and 1.2.0"),
        ("sdk@1.0.0..9.0.0", "9.0.0 does not exist"),
        ("sdk@nxt", "its tags: latest, next"),
        ("sdk@^9", "no version of sdk matches"),
        ("sdk@3.x", "add --pre"),
        ("sdk@1.0.0,,2.0.0", "cannot read"),
        ("sdk@1.0.0...2.0.0", "cannot read"),
        ("sdk@1..2..3", "cannot read"),
        ("./sdk", "bundlescan diff"),
        ("@scope", "not an npm package name"),
        ("", "not an npm package name"),
    ],
)
def test_wrong_specs(spec, message):
    with pytest.raises(UsageError, match=message):
        select(parse_spec(spec), PACKUMENT)


def test_names():
    assert all(map(is_package_name, ["JSONStream", "engine.io", "@types/babel__core", "@a/_b", "7zip-bin"]))
    assert not any(map(is_package_name, ["..", "@a/..", "a/b", "a?b", "a#b", "a%2fb", "a b", "a\n", "_a", "é"]))


@given(
    st.lists(st.sampled_from([*PUBLISHED, *"@.,^~<>=|*x -v+2\0٣", "..", "||", "latest", "npm:"]), max_size=7),
    st.booleans(),
)
def test_any_spec_gives_published_versions_in_order_or_a_usage_error(words, pre):
    try:
        versions = select(parse_spec("sdk@" + "".join(words)), PACKUMENT, pre)
    except UsageError:
        return
    assert versions and versions == [version for version in PUBLISHED if version in versions]
