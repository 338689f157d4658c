"""The options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bundlescan.cli.output import deliver, destinations_of, progress_bar
from bundlescan.report import FORMATS, Format

if TYPE_CHECKING:
    from bundlescan.model.report import Report

FILE = click.Path(dir_okay=False, readable=False, path_type=Path)
FOLDER = click.Path(file_okay=False, readable=False, path_type=Path)


type _Command = Callable[..., object]


def _together(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _complete_fail_on(context: click.Context, option: click.Parameter, start: str) -> list[str]:
    from bundlescan.policy.fail_on import FAIL_ON

    return [word for word in FAIL_ON if word.startswith(start)]


cache_option = click.option(
    "--cache-dir", type=FOLDER, metavar="DIR", help="In place of $BUNDLESCAN_CACHE_DIR or the user's cache folder."
)
rule_options = _together(
    click.option("--rules", type=FOLDER, metavar="DIR", multiple=True, help="A folder of your own rules. Repeatable."),
    click.option("--config", type=FILE, help="In place of the nearest bundlescan.toml."),
)
lockfile_options = _together(
    click.option("--base", metavar="REF", help="The git ref to compare with. Default: the merge base."),
    click.option("--old", type=FILE, help="The lockfile before, in place of --base."),
    click.option("--new", type=FILE, help="The lockfile after."),
)
scanner_options = _together(
    click.option(
        "--fail-on",
        metavar="WHAT",
        multiple=True,
        callback=lambda context, option, values: values or None,
        shell_complete=_complete_fail_on,
        help="drift (the default): changes that make your code behave differently. review: also those that may. "
        "hazard: drift and hazards. none. Parts of drift: default, loop, history, edit and new-hazard. Separate "
        "several with commas.",
    ),
    click.option("--pre", is_flag=True, help="Include prereleases in ranges."),
    click.option("--registry", metavar="URL", help="In place of the default registry in .npmrc."),
    cache_option,
    click.option("--offline", is_flag=True, help="Use only the cache."),
    click.option("-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="How many processes analyse."),
    rule_options,
)
_output_options = _together(
    click.option(
        "-f",
        "--format",
        "formats",
        type=click.Choice(FORMATS, case_sensitive=False),
        metavar="FORMAT",
        multiple=True,
        help=f"One of {', '.join(FORMATS)}. Default: table.",
    ),
    click.option(
        "-o",
        "--output",
        "outputs",
        type=click.Path(readable=False),
        metavar="[FORMAT=]FILE",
        multiple=True,
        help="Write the report to FILE, or with FORMAT= write that format as well. Repeatable.",
    ),
    click.option("-a", "--all", "show_all", is_flag=True, help="Show every default, change and hazard."),
)


def reporting(make_report: Callable[..., Report]) -> _Command:
    """Turns a function that makes a report into a command that writes it and returns its exit code."""

    @_output_options
    @scanner_options
    @wraps(make_report)
    def command(formats: tuple[Format, ...], outputs: tuple[str, ...], show_all: bool, **arguments: object) -> int:
        destinations = destinations_of(formats, outputs)
        with progress_bar() as progress:
            shows_source = any(destination.format == "html" for destination in destinations)
            report = make_report(progress=progress, excerpts=shows_source, **arguments)
        return deliver(report, destinations, show_all)

    return command
