import json
from collections import Counter

import pytest

from bundlescan.policy.catalogue import verdict_rules
from bundlescan.rulebook import load_rules
from tests.pairs.running import diff, gate
from tests.policy.drift_page import PAGE, page

RULES = [rule for section in verdict_rules().values() for rule in section]
MANIFEST = json.dumps({"name": "pkg", "type": "module", "exports": "./index.js"})


def test_an_id_names_one_rule():
    ids = Counter(rule.id for rule in (*RULES, *load_rules().all))
    assert [name for name, count in ids.items() if count > 1] == []


@pytest.mark.parametrize("rule", [rule for rule in RULES if rule.example], ids=lambda rule: rule.id)
def test_an_example_gets_its_verdict(rule, request, isolated, tmp_path):
    example = rule.example
    case = {"old": {"package.json": MANIFEST, "index.js": example.old}, "new": {"index.js": example.new}}
    if example.app is None:
        report = diff(case, tmp_path, jobs=1)
    else:
        case["app"] = {"package.json": '{"dependencies": {"pkg": "^1.0.0"}}', example.app_file: example.app}
        report = gate(case, tmp_path, request.getfixturevalue("registry"), jobs=1)
    verdicts = [v for package in report.packages for each in package.judged for v in (each.own, each.reach) if v]
    verdicts += [each.verdict for package in report.packages for each in package.excused_gaps]
    assert rule.id in [verdict.id for verdict in verdicts]


def test_the_page_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "run: python -m tests.policy.drift_page"


def test_the_command_line_explains_a_verdict(cli):
    listed = {rule["id"]: rule for rule in cli("rules", "list", "-f", "json").json["rules"]}
    assert (listed["default-changed"]["kind"], listed["default-changed"]["level"]) == ("verdict", "fail")
    shown = cli("rules", "show", "default-changed")
    assert shown.code == 0
    assert "+ export function print({ indent = 4 })" in shown.stdout
