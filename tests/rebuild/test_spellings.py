"""fixtures/builds spells a default in every way, and has a loop of each shape. No build may change what is found."""

from pathlib import Path

import pytest

from tests.rebuild.builds import BUILDS, rebuild

SOURCE = Path(__file__).parents[2] / "fixtures" / "builds"
EXPECTED = dict(line.split("\t") for line in (SOURCE / "expected.tsv").read_text().splitlines()[1:])
MISSED = {
    # Loose mode keeps private fields under keys that it numbers at run time.
    "babel-es5-loose-cjs": {"Vault.shelf"},
    # A minifier dissolves a helper that is used once into its caller.
    "swc-es5-minified": {"Vault.shelf"},
    "rollup-umd-es5-minified": {
        "Vault.shelf",
        "Client.maxRetries",
        "RetryingClient.maxRetries",
        "RetryingClient.maxTokens",
        "RetryingClient.retry.method",
    },
    "webpack-umd-es5": {
        "Vault.shelf",
        "RetryingClient.retry.method",
        *(f"RetryingClient.{option}" for option in ("baseUrl", "maxRetries", "maxTokens", "region", "timeout")),
    },
}
"""The defaults that are known not to be found. None may be found with a wrong value."""


def in_new(report):
    """The public facts of the second package, as expected.tsv gives them."""
    findings = {fact.id: run.finding for fact in report.facts for run in fact.runs if run.last == report.versions[-1]}
    return {
        id: _calls(each.loop.max_calls) if each.loop else each.value for id, each in findings.items() if each.public
    }


def _calls(counts):
    return f"{counts.default} {counts.zero} {counts.null}"


@pytest.fixture(scope="module")
def built(compilers, tmp_path_factory):
    return rebuild(compilers, SOURCE, BUILDS, tmp_path_factory.mktemp("spellings"))


def test_source(diff):
    report = diff(SOURCE, SOURCE)
    assert in_new(report) == EXPECTED
    assert not report.drift


@pytest.mark.node
@pytest.mark.parametrize("build", BUILDS)
def test_build(diff, built, build):
    report = diff(SOURCE, built[build])
    missed = {f"default:{name}" for name in MISSED.get(build, ())}
    assert not report.gaps
    assert in_new(report) == {id: value for id, value in EXPECTED.items() if id not in missed}
    assert {drift.fact for drift in report.drift if drift.fails} <= missed
