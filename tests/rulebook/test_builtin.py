import pytest

from bundlescan.pipeline.rule_examples import run_examples
from bundlescan.rulebook import load_rules
from bundlescan.rulebook.checks import problems
from bundlescan.rulebook.dead_rules import dead_ends
from bundlescan.rulebook.loading import topics_of
from tests.rulebook.builtin_page import PAGE, page

RULES = load_rules()


@pytest.mark.parametrize("rule", RULES.all, ids=lambda rule: rule.id)
def test_a_built_in_rule_is_valid_and_its_examples_hold(rule):
    assert [*problems(rule), *dead_ends(rule, topics_of(RULES.all))] == []
    assert rule.examples.match and rule.examples.no_match
    assert run_examples(RULES, rule) == []


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: python -m tests.rulebook.builtin_page"
