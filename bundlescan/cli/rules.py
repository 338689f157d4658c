"""The `rules` commands."""

from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bundlescan as api
from bundlescan.cli.options import cache_option, rule_options
from bundlescan.cli.output import terminal_view, write_stdout
from bundlescan.errors import UsageError
from bundlescan.report.text import count, printable

if TYPE_CHECKING:
    from bundlescan.rulebook import Rulebook
    from bundlescan.rulebook.base import Rule

_format_option = click.option(
    "-f", "--format", type=click.Choice(["table", "json"]), default="table", help="Default: table."
)


@click.group(short_help="List, show and test the built-in rules and your own.")
def rules() -> None:
    """List, show and test the built-in rules, those of bundlescan.toml and those in --rules DIR."""


@rules.command("list")
@_format_option
@rule_options
@cache_option
def list_rules(format: str, **options: Any) -> None:
    """List every rule with its kind."""
    from bundlescan.report.json import dump
    from bundlescan.report.table.page import Page

    book = api.load_rules(**options)
    ordered = sorted(book.all, key=lambda rule: (rule.kind, rule.id))
    if format == "json":
        write_stdout(dump({"rules": [_summary(book, rule) for rule in ordered]}))
        return
    page = Page(terminal_view())
    indent = min(max(len(rule.id) for rule in ordered) + 4, page.width - 10)
    for kind in dict.fromkeys(rule.kind for rule in ordered):
        page.heading(f"{kind.capitalize()} rules")
        for rule in (rule for rule in ordered if rule.kind == kind):
            origin = "" if book.is_built_in(rule) else "(yours) "
            sentence = " ".join(rule.explanation.split()).split(". ")[0].removesuffix(".")
            page.text(origin + sentence, indent, lead=f"  {rule.id}", style="dim", most=3)
    write_stdout(str(page))


@rules.command("show")
@click.argument("rule_id", metavar="ID")
@rule_options
@cache_option
def show_rule(rule_id: str, **options: Any) -> None:
    """Print a rule's file: its explanation, advice, conditions and examples."""
    book = api.load_rules(**options)
    path = book.paths[_known(book, rule_id)]
    lines = [f"# {path}", *path.read_text(encoding="utf-8-sig").splitlines()]
    write_stdout("".join(f"{printable(line)}\n" for line in lines))


@rules.command("test")
@click.argument("chosen", metavar="[ID|DIR]...", nargs=-1)
@rule_options
@cache_option
def test_rules(chosen: tuple[str, ...], rules: tuple[Path, ...], **options: Any) -> int:
    """Run the examples of every rule, or of the rules named or in DIR. Exits 1 when one gives a wrong result."""
    from bundlescan.pipeline.rule_examples import run_examples

    folders = [Path(name) for name in chosen if Path(name).is_dir()]
    book = api.load_rules(rules=(*rules, *folders), **options)
    only = [_known(book, name) for name in chosen if not Path(name).is_dir()]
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


def _summary(book: Rulebook, rule: Rule) -> dict[str, Any]:
    return {
        "id": rule.id,
        "kind": rule.kind,
        "built_in": book.is_built_in(rule),
        "explanation": rule.explanation.strip(),
        "advice": rule.advice.strip(),
    }


def _known(book: Rulebook, rule_id: str) -> str:
    if rule_id in book.paths:
        return rule_id
    near = get_close_matches(rule_id, book.paths, n=1)
    raise UsageError(f"there is no rule {rule_id}: " + (f"did you mean {near[0]}?" if near else "see `rules list`"))
