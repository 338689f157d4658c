import pytest

from tests.generated.compare import install, verdicts


@pytest.mark.node
def test_no_claim_about_a_generated_loop_is_wrong(tmp_path):
    results = [*verdicts(install(tmp_path), range(120))]
    assert [(seed, claims, seen) for verdict, seed, claims, seen in results if verdict == "wrong"] == []
    assert len(results) > 200
    assert sum(verdict == "unknown" for verdict, *_ in results) <= len(results) / 10
