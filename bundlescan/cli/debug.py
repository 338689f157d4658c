"""The `debug` command."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Unpack

import click

from bundlescan.cli.options import scanner_options
from bundlescan.cli.output import write_stdout
from bundlescan.report.text import printable
lazy from bundlescan.api import read_function

if TYPE_CHECKING:
    from bundlescan.api import Options
    from bundlescan.model.readings import FunctionReading

LONGEST_LINE = 200


@click.command(short_help="Show how a function was read, and why a default was or was not found.")
@click.argument("spec")
@click.argument("name")
@scanner_options
def debug(spec: str, name: str, **options: Unpack[Options]) -> None:
    """Print the lowered form of the function NAME, and what became of each place in it that may hold a default.

    SPEC is one version, a tarball or a package folder. NAME is what a caller types (Client.send), or the name under
    which a function is declared. The output is for people, and its form may change.
    """
    texts = ("".join(f"{_cut(line)}\n" for line in _lines(each)) for each in read_function(spec, name, **options))
    write_stdout("\n".join(texts))


def _cut(line: str) -> str:
    return printable(line if len(line) <= LONGEST_LINE else line[: LONGEST_LINE - 1] + "…")


def _lines(reading: FunctionReading) -> Iterator[str]:
    parameters = ", ".join(name or "{…}" for name in reading.parameters)
    yield f"{reading.name}({parameters})  {reading.location.file}:{reading.location.line}"
    if not reading.is_public:
        yield "No export has this name. Its defaults count for the callers that pass an option on."
    yield from ("", "Lowered", *(f"  {line}" for line in reading.lowered), "", "Sites")
    for each in reading.outcomes:
        yield f"  {each.location.file}:{each.location.line}  {each.rule}  {each.option}".rstrip()
        yield f"      {'' if each.is_fact else 'no '}{'fact' if reading.is_public else 'default'}: {each.text}"
    if not reading.outcomes:
        yield "  None: no pattern rule marks a choice or a merge here whose test reads what one of its arms gives."
