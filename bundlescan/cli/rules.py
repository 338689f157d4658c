"""The `rules` commands."""

from collections.abc import Collection
from difflib import get_close_matches
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from textwrap import wrap
from typing import TYPE_CHECKING, NotRequired, TypedDict, Unpack

import click

import bundlescan as api
from bundlescan.cli.options import cache_option, rule_options
from bundlescan.cli.output import terminal_view, write_stdout
from bundlescan.errors import UsageError
from bundlescan.report.text import count, printable

if TYPE_CHECKING:
    from bundlescan.api import Options
    from bundlescan.policy.rule import VerdictRule
    from bundlescan.rulebook import Rulebook
    from bundlescan.rulebook.base import Rule

_format_option = click.option(
    "-f", "--format", type=click.Choice(["table", "json"]), default="table", help="Default: table."
)


class _ListedRule(TypedDict):
    id: str
    kind: str
    built_in: bool
    explanation: str
    advice: str
    level: NotRequired[str]


@click.group(short_help="List, show and test the built-in rules and your own.")
def rules() -> None:
    """List, show and test the built-in rules, those of bundlescan.toml and those in --rules DIR."""


@rules.command("list")
@_format_option
@rule_options
@cache_option
def list_rules(format: str, **options: Unpack[Options]) -> None:
    """List every rule with its kind, and every verdict with its level."""
    from bundlescan.report.json import dump
    from bundlescan.report.table.page import Page

    book = api.load_rules(**options)
    listed = [_summary(book, rule) for rule in sorted(book.all, key=lambda rule: (rule.kind, rule.id))]
    listed += [
        _ListedRule(
            id=rule.id, kind="verdict", built_in=True, explanation=rule.explanation, advice="", level=rule.level
        )
        for rule in _verdict_rules().values()
    ]
    if format == "json":
        write_stdout(dump({"rules": listed}))
        return
    page = Page(terminal_view())
    indent = min(max(len(rule["id"]) for rule in listed) + 4, page.width - 10)
    for kind, of_kind in groupby(listed, itemgetter("kind")):
        page.heading(f"{kind.capitalize()} rules")
        for rule in of_kind:
            mark = f"({rule['level']}) " if "level" in rule else "" if rule["built_in"] else "(yours) "
            sentence = " ".join(rule["explanation"].split()).split(". ")[0].removesuffix(".")
            page.text(mark + sentence, indent, lead=f"  {rule['id']}", style="dim", most=3)
    write_stdout(str(page))


@rules.command("show")
@click.argument("rule_id", metavar="ID")
@rule_options
@cache_option
def show_rule(rule_id: str, **options: Unpack[Options]) -> None:
    """Print a rule's file, or explain a verdict with an example."""
    book, verdicts = api.load_rules(**options), _verdict_rules()
    if path := book.paths.get(_known(rule_id, [*book.paths, *verdicts])):
        lines = [f"# {path}", *path.read_text(encoding="utf-8-sig").splitlines()]
    else:
        rule = verdicts[rule_id]
        lines = [f"{rule.id}: a verdict with the level {rule.level}", "", *wrap(rule.explanation, 80)]
        lines += ["", *rule.example.lines()] if rule.example else []
    write_stdout("".join(f"{printable(line)}\n" for line in lines))


@rules.command("test")
@click.argument("chosen", metavar="[ID|DIR]...", nargs=-1)
@rule_options
@cache_option
def test_rules(chosen: tuple[str, ...], rules: tuple[Path, ...], config: Path | None, cache_dir: Path | None) -> int:
    """Run the examples of every rule, or of the rules named or in DIR. Exits 1 when one gives a wrong result."""
    from bundlescan.pipeline.rule_examples import run_examples

    folders = [Path(name) for name in chosen if Path(name).is_dir()]
    book = api.load_rules(rules=(*rules, *folders), config=config, cache_dir=cache_dir)
    only = [_known(name, book.paths) for name in chosen if not Path(name).is_dir()]
    only += [id for id, path in book.paths.items() if any(path.resolve().is_relative_to(f.resolve()) for f in folders)]
    tested = [rule for rule in book.all if rule.id in only or not chosen]
    lines, failed = [], 0
    for rule in tested:
        examples = len(rule.examples.match) + len(rule.examples.no_match)
        if problems := run_examples(book, rule):
            lines += [f"FAIL  {rule.id} ({book.paths[rule.id]})", *(f"      {problem}" for problem in problems)]
            failed += 1
        else:
            lines.append(f"ok    {rule.id} ({count(examples, 'example')})")
    lines.append(f"{len(tested) - failed} of {count(len(tested), 'rule')} passed")
    write_stdout("".join(f"{printable(line)}\n" for line in lines))
    return 1 if failed else 0


def _summary(book: Rulebook, rule: Rule) -> _ListedRule:
    return _ListedRule(
        id=rule.id,
        kind=rule.kind,
        built_in=book.is_built_in(rule),
        explanation=rule.explanation.strip(),
        advice=rule.advice.strip(),
    )


def _verdict_rules() -> dict[str, VerdictRule]:
    from bundlescan.policy.catalogue import verdict_rules

    return {rule.id: rule for section in verdict_rules().values() for rule in section}


def _known(rule_id: str, ids: Collection[str]) -> str:
    if rule_id in ids:
        return rule_id
    near = get_close_matches(rule_id, ids, n=1)
    raise UsageError(f"there is no rule {rule_id}: " + (f"did you mean {near[0]}?" if near else "see `rules list`"))
