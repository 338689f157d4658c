"""One self-contained page: the matrix as a timeline, with a filter and the source on both sides of each change."""

from base64 import b64encode
from collections.abc import Iterator
from hashlib import sha256
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from bundlescan import __version__
from bundlescan.model.report import Report, Run
from bundlescan.report import View, digest, text, wording
from bundlescan.report.matrix import Column, Matrix, Row, is_of_interest

_HELPERS = (
    Matrix,
    is_of_interest,
    digest.changes_of,
    digest.excerpt_index,
    digest.hazards_of,
    digest.noteworthy,
    digest.tallies,
    digest.verdict,
    text.clip,
    text.contrast,
    text.count,
    text.dedent,
    wording.gap_in_words,
    wording.loop_in_words,
    wording.name_of,
    wording.place,
    wording.span,
    wording.title_of,
    wording.usage_in_words,
)


class Bar(NamedTuple):
    """A stretch of a row's timeline."""

    columns: int
    status: digest.Status | None
    run: Run | None
    start: Column


def render(report: Report, view: View) -> str:
    environment = Environment(
        autoescape=True, finalize=_printable, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    script, style = _asset("page.js"), _asset("page.css")
    return environment.from_string(_asset("page.html.jinja")).render(
        report=report,
        show_all=view.show_all,
        version=__version__,
        marks=digest.MARKS,
        bars=_bars,
        script=Markup(script),
        style=Markup(style),
        policy=f"default-src 'none'; base-uri 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'",
        **{helper.__name__: helper for helper in _HELPERS},
    )


def _bars(matrix: Matrix, row: Row, columns: list[Column]) -> Iterator[Bar]:
    bar = None
    for column in columns:
        status, run = matrix.cell(row, column)
        if bar and not (status or column.unread or bar.start.unread):
            bar = bar._replace(columns=bar.columns + 1)
            continue
        if bar:
            yield bar
        bar = Bar(1, status, run, column)
    if bar:
        yield bar


def _printable(value: object) -> object:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
