"""The output formats. Each is a module with `render(report, view) -> str`, loaded when first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from bundlescan.errors import UsageError

if TYPE_CHECKING:
    from bundlescan.model.report import Report

Format = Literal["table", "json", "markdown", "csv", "html", "github", "sarif"]
FORMATS: tuple[Format, ...] = get_args(Format)


class View(NamedTuple):
    """How much to show, and in what room."""

    show_all: bool = False
    width: int = 80
    color: bool = False


def render(
    report: Report, format: Format = "table", *, show_all: bool = False, width: int = 80, color: bool = False
) -> str:
    """The report as text. `width` and `color` apply to the table."""
    if format not in FORMATS:
        raise UsageError(f"{format!r} is not a format: use one of {', '.join(FORMATS)}")
    show_all = show_all or (report.command == "explain" and format != "table")  # it holds only what was asked for
    text: str = import_module(f"{__name__}.{format}").render(report, View(show_all, width, color))
    return text
