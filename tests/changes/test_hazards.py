import pytest

from bundlescan.model.facts import Location, Mention
from bundlescan.policy.package import judge
from bundlescan.rulebook import load_rules
from tests.changes.made import default, entry, history, loop, release, report, rules

UNLIMITED = ("unlimited",) * 3


def fired(package):
    return {hazard.rule: hazard for hazard in package.hazards}


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([loop("f:cap")], []),
        ([loop("f:cap", UNLIMITED)], ["unbounded-by-default", "zero-means-unlimited"]),
        ([loop("f", UNLIMITED)], ["unbounded-by-default"]),
        ([loop("f:cap", (10, 0, "unlimited"))], []),
        ([loop("f:cap", ("unknown",) * 3)], ["loop-not-understood"]),
        ([loop("f:cap", UNLIMITED, public=False)], []),
        ([loop("f:cap", (1, 1, 1), last_step=True)], ["single-call-by-default", "tools-run-on-last-step"]),
        ([loop("f:cap", exact_count=True)], ["exact-count-stop"]),
        ([history("f:cap", "replaced")], ["history-replaced"]),
        ([history("f:cap", "appended")], []),
        ([default("f:maxSteps", "1"), default("g:maxSteps", "9")], ["split-default", "undocumented-default"]),
        ([default("f:timeout", "1"), default("g:timeout", "9")], ["undocumented-default"]),
        ([default("f:indent", "2"), default("f:maxRetries", "0"), default("TIMEOUT", "5")], []),
    ],
)
def test_hazards_come_worst_first(parts, expected):
    package = report(parts)
    assert [hazard.rule for hazard in package.hazards] == expected
    assert not package.fails


def test_one_default_with_two_meanings_is_split():
    package = report(
        [
            default("Agent.run:maxIter", "0"),
            loop("Agent.run:maxIter", (1, 1, 1)),
            default("Net:maxIter", "0"),
            loop("Net.run:maxIter", UNLIMITED),
        ]
    )
    message = fired(package)["split-default"].message
    assert "one model call in Agent.run" in message
    assert "no limit in Net" in message


def test_facts_with_one_story_make_one_hazard():
    hazard = fired(report([loop("f:cap", (1, 1, 1)), loop("g:cap", (1, 1, 1))]))["single-call-by-default"]
    assert (hazard.facts, len(hazard.evidence)) == (["loop:f.cap", "loop:g.cap"], 2)
    assert hazard.message.startswith("f and g: ")


SAFE, UNSAFE = [loop("f:cap")], [loop("f:cap", ("unlimited", 0, 10))]


@pytest.mark.parametrize(
    ("releases", "expected"),
    [
        ([SAFE, UNSAFE, UNSAFE], [("2.0.0", "3.0.0", True)]),
        ([[entry("f")], UNSAFE], [("2.0.0", "2.0.0", True)]),
        ([UNSAFE, UNSAFE], [("1.0.0", "2.0.0", False)]),
        ([UNSAFE, SAFE], [("1.0.0", "1.0.0", False)]),
        ([SAFE, UNSAFE, SAFE], [("2.0.0", "2.0.0", False)]),
        ([UNSAFE, SAFE, UNSAFE], [("3.0.0", "3.0.0", False), ("1.0.0", "1.0.0", False)]),
        ([[], UNSAFE], [("2.0.0", "2.0.0", False)]),
        ([[loop("f:cap", ("unknown", 0, 10))], UNSAFE], [("2.0.0", "2.0.0", False), ("1.0.0", "1.0.0", False)]),
        ([SAFE, [loop("f:cap", last_step=True)]], [("2.0.0", "2.0.0", False)]),
    ],
)
def test_only_a_hazard_that_appears_on_an_existing_entry_point_fails(releases, expected):
    assert [(hazard.first, hazard.last, hazard.fails) for hazard in report(*releases).hazards] == expected


def test_fail_on_hazard_fails_on_an_old_one_but_no_advisory_one():
    package = report([loop("f:cap", (1, 1, 1), last_step=True)], fail_on=frozenset({"hazard"}))
    assert [hazard.fails for hazard in package.hazards] == [True, False]


@pytest.mark.parametrize(
    ("values", "claims", "expected"),
    [
        (["600000"], [(None, "10 minutes")], None),
        (["600"], [(None, "10 minutes")], None),
        (['"100kb"'], [(None, "102400")], None),
        (["5"], [(None, "whatever the server says")], None),
        (["5"], [(None, "9"), (None, "5")], None),
        (["5", "9"], [("Other", "9")], None),
        (["5"], [(None, None)], "undocumented-default"),
        (["5"], [(None, "9")], "documented-default-differs"),
        (["5", "9"], [("FOptions", "9"), ("g", "9"), (None, "5")], "documented-default-differs"),
    ],
)
def test_defaults_are_set_beside_the_docs(values, claims, expected):
    mentions = tuple(Mention("timeout", "", Location("README.md", 1), owner, stated) for owner, stated in claims)
    parts = [default(f"{owner}:timeout", value) for owner, value in zip("fg", values, strict=False)]
    package = report(release("1.0.0", parts, mentions=mentions))
    assert [(hazard.rule, hazard.facts) for hazard in package.hazards] == [(expected, ["default:f.timeout"])] * bool(
        expected
    )


def test_a_user_rule_needs_no_python(tmp_path):
    (tmp_path / "slow.yml").write_text(
        "kind: hazard\nid: slow\nexplanation: x\n"
        "when: {option: {matches: '^wait', not: waitMore}, value: {above: 1000}}\nmessage: '{owner} waits {value}'\n"
    )
    parts = [
        default("f:wait", "5000"),
        default("g:wait", "10"),
        default("h:wait", '"x"'),
        default("i:waitMore", "5000"),
    ]
    package = judge("pkg", [release("1.0.0", parts)], load_rules([tmp_path]))
    assert [hazard.message for hazard in package.hazards] == ["f waits 5000"]


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("omitted", {"single-call-by-default", "unbounded-by-default"}),
        ("zero", {"zero-means-unlimited", "exact-count-stop"}),
        ("one", set()),
        ("above-one", {"history-replaced"}),
    ],
)
def test_which_calls_rely_on_a_hazard(setting, expected):
    assert {rule.id for rule in rules().hazards if rule.reaches(setting, has_tools=True)} == expected
    assert not any(rule.reaches(setting, has_tools=False) for rule in rules().hazards)


def test_a_change_of_the_docs_alone_is_no_new_hazard():
    stating = (Mention("timeout", "", Location("README.md", 1), None, "9"),)
    parts = [default("f:timeout", "5")]
    package = report(release("1.0.0", parts), release("1.0.1", parts, mentions=stating))
    assert [each.level for each in package.hazards if each.rule == "documented-default-differs"] == ["quiet"]
