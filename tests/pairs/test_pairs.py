"""Small made-up packages whose behaviour is known. fixtures/pairs/README.md has the format."""

import re
import tomllib
from pathlib import Path

import pytest

import bundlescan
from tests.pairs.running import diff, gate

PAIRS = Path(__file__).parents[2] / "fixtures" / "pairs"


def cases():
    """A known miss that is mended fails the test too, so that the lists only get shorter."""
    for path in sorted(PAIRS.glob("*.toml")):
        misses = path.with_suffix(".misses").read_text().split()
        for name, case in tomllib.loads(path.read_text()).items():
            marks = [pytest.mark.xfail(reason="a known miss", strict=True)] if name in misses else []
            yield pytest.param(case, id=f"{path.stem}:{name}", marks=marks)


def stated(report, kind, name):
    """The known values of the facts under `name`."""
    facts = [fact for package in report.packages for fact in package.facts]
    named = [fact for fact in facts if f"{fact.owner}.{fact.option}.".startswith(f"{name}.")]
    findings = [run.finding for fact in named for run in fact.runs]
    if kind == "calls":
        return {f"default={each.loop.max_calls.default}" for each in findings if each.loop} - {"default=unknown"}
    return {re.sub(r"\s", "", each.value) for each in findings if each.kind == "default" and not each.computed}


@pytest.fixture(scope="module")
def cache_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("pairs-cache")


@pytest.mark.parametrize("case", list(cases()))
def test_pair(case, request, isolated, tmp_path, cache_dir):
    options = {"jobs": 1, "cache_dir": cache_dir}
    if "app" in case:
        report = gate(case, tmp_path, request.getfixturevalue("registry"), **options)
    else:
        report = diff(case, tmp_path, **options)
    levels = {change.level for package in report.packages for change in (*package.drift, *package.edits)}
    match case["expect"].split():
        case ["pass"]:
            assert report.exit_code == 0, bundlescan.render(report)
        case ["fail"]:
            assert report.exit_code == 1, bundlescan.render(report, show_all=True)
        case ["flag"]:
            assert report.exit_code == 1 or "review" in levels, bundlescan.render(report, show_all=True)
        case [kind, name, value]:
            assert report.exit_code <= 1
            assert stated(report, kind, name) in ([{value}, set()] if value == "undefined" else [{value}])
        case _:
            pytest.fail(f"cannot expect {case['expect']}")
