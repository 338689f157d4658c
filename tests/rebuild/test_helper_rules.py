from typing import get_args

import pytest

from bundlescan.evaluate.builtins.helpers import BEHAVIOURS
from bundlescan.frontend.patterns import Patterns
from bundlescan.rulebook import load_rules
from bundlescan.rulebook.code_rules import HelperRole

RULES = load_rules()


def test_the_linker_knows_each_role_that_a_rule_may_name():
    assert set(get_args(HelperRole)) == {*BEHAVIOURS, "require", "wrapper"}


@pytest.mark.parametrize("rule", RULES.helpers, ids=lambda rule: rule.id)
def test_a_function_around_a_helper_is_no_helper(rule):
    patterns = Patterns(RULES)
    for body in rule.bodies:
        for count in range(6):
            parameters = ",".join("abcde"[:count])
            source = f"function ({parameters}) {{ function inner({parameters}) {{ fail('{body.mentions}') }} }}"
            assert patterns.helper_shaped(source.encode()) is None, source
