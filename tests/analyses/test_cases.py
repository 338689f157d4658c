"""The cases of the packages that are quick to scan."""

from pathlib import Path

import pytest

from tests.analyses.cases import judge, read

QUICK = ("ws", "ky", "p-retry", "express-rate-limit", "groq-sdk", "@mariozechner/pi-agent-core")
FILES = sorted((Path(__file__).parents[2] / "fixtures" / "cases").glob("*.tsv"))


@pytest.mark.real
@pytest.mark.parametrize("package", QUICK)
def test_every_case_is_right(package):
    verdicts = {case["name"]: judge(case) for path in FILES for case in read(path) if case["package"] == package}
    assert set(verdicts.values()) == {"right"}, verdicts
