import pytest

from bundlescan.inputs.config import Acceptance
from bundlescan.policy.acceptance import Acceptances
from tests.changes.made import default, report


@pytest.mark.parametrize(("old", "new", "is_covered"), [("2", "3", True), ("3", "2", True), ("2", "30", False)])
def test_an_entry_for_a_whole_object_covers_the_keys_that_it_spells(old, new, is_covered):
    package = report([default("f:retry.limit", old)], [default("f:retry.limit", new)])
    sides = (f"{{ limit: {limit}, cap: 30, delay: (…) => … }} [gives 850231be]" for limit in (2, 3))
    Acceptances(package, [Acceptance(package.name, "default:f.retry", *sides)], compare=None).apply()
    assert [drift.fails for drift in package.drift] == [not is_covered]
