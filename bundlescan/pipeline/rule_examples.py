"""Runs the examples in a rule file, each as a package of its own."""

import re
from collections.abc import Iterator

from bundlescan.model.facts import Finding
from bundlescan.model.release import Release
from bundlescan.model.report import PackageReport
from bundlescan.policy.package import judge
from bundlescan.prose import annotate
from bundlescan.rulebook import Rulebook
from bundlescan.rulebook.base import Example, Rule
from bundlescan.rulebook.code_rules import CallRule, DefaultRule, EditRule, PatternRule, ProjectRule
from bundlescan.rulebook.fact_rules import HazardRule, WatchRule, WordsRule, words_of
lazy from bundlescan.analyses import Analyzer

ABSENT = "absent"
_MANIFEST = {"name": "example", "version": "1.0.0", "main": "index.js"}


def run_examples(rules: Rulebook, rule: Rule) -> list[str]:
    """One line for each thing that an example of the rule gets wrong."""
    return [
        f"{group} example {number}: {problem}"
        for group, examples in (("match", rule.examples.match), ("no_match", rule.examples.no_match))
        for number, example in enumerate(examples, 1)
        for problem in _problems(rules, rule, example, should_match=group == "match")
    ]


def _problems(rules: Rulebook, rule: Rule, example: Example | str, *, should_match: bool) -> Iterator[str]:
    if isinstance(example, str) and isinstance(rule, WatchRule):
        winner = rules.watch_of(example)
        if (winner is rule) != should_match:
            yield f"`{example}` goes to {f'the rule {winner.id}' if winner else 'no rule'}"
        return
    if isinstance(example, str) and isinstance(rule, DefaultRule | EditRule | ProjectRule):
        if any(re.search(pattern, example) for pattern in rule.names) != should_match:
            yield f"`{example}` {'does not match' if should_match else 'matches'}"
        return
    if isinstance(example, str) and isinstance(rule, WordsRule):
        meaning, _, name = example.partition("=")
        if (meaning in [*map(str, rule.meanings_of(words_of(name)))]) != should_match:
            yield f"`{name}` {'does not mean' if should_match else 'means'} {meaning}"
        return
    example = Example(example) if isinstance(example, str) else example
    report = _scan(rules, example)
    yield from (f"the code cannot be read: {gap.reason}" for gap in report.gaps)
    found = {fact.id: fact.runs[0].finding for fact in report.facts}
    for fact_id, expected in example.finds.items():
        if fact_id not in found and expected != ABSENT:
            yield f"{fact_id} is not found; the facts are: {', '.join(found) or 'none'}"
        elif fact_id in found and not _has_value(found[fact_id], expected):
            yield f"{fact_id} is {_shown(found[fact_id])}, not {expected}"
    # `finds` says exactly what a rule over code must give. A rule over facts must also fire, or not.
    if (not example.finds or isinstance(rule, HazardRule | WatchRule)) and _fires(rules, rule, report) != should_match:
        yield "the rule finds nothing" if should_match else "the rule finds something"


def _scan(rules: Rulebook, example: Example) -> PackageReport:
    files = {"index.js": example.code.encode(), "README.md": example.docs.encode()}
    release = Release("example", "1.0.0", _MANIFEST, files)
    return judge(release.name, [annotate(Analyzer(rules).analyze(release), release, rules)], rules)


def _fires(rules: Rulebook, rule: Rule, report: PackageReport) -> bool:
    findings = [fact.runs[0].finding for fact in report.facts]
    if isinstance(rule, HazardRule):
        return any(hazard.rule == rule.id for hazard in report.hazards)
    if isinstance(rule, WatchRule):
        return any(rules.watch_of(finding.option or finding.owner) is rule for finding in findings)
    if isinstance(rule, CallRule):
        loops = [finding.loop for finding in findings if finding.loop]
        return any(rule.role == "model" or loop.tools_run_on_last_step for loop in loops)
    return any(not isinstance(rule, PatternRule) or finding.rule == rule.id for finding in findings)


def _counts(finding: Finding) -> list[str]:
    calls = finding.loop and finding.loop.max_calls
    return [f"default={calls.default}", f"zero={calls.zero}", f"null={calls.null}"] if calls else []


def _has_value(finding: Finding, expected: str) -> bool:
    """A loop is given by its predicate, or by some of its counts: `default=1 zero=unlimited`."""
    return expected in ("*", finding.value) or set(expected.split() or [""]) <= set(_counts(finding))


def _shown(finding: Finding) -> str:
    return " ".join([finding.value, *_counts(finding)])
