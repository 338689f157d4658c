"""One self-contained page: the matrix as a timeline, with a filter and the source on both sides of each change."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined, Template
from markupsafe import Markup

from bundlescan import __version__
from bundlescan.model.report import Report
from bundlescan.report import View, digest, text, wording
from bundlescan.report.matrix import Matrix, is_of_interest

_HELPERS = (
    Matrix,
    is_of_interest,
    digest.changes_of,
    digest.excerpt_index,
    digest.hazards_of,
    digest.is_of_project,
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


def render(report: Report, view: View) -> str:
    return _template().render(report=report, show_all=view.show_all)


@cache
def _template() -> Template:
    environment = Environment(
        autoescape=True, finalize=_printable, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    script, style = _asset("page.js"), _asset("page.css")
    environment.globals.update(
        {helper.__name__: helper for helper in _HELPERS},
        version=__version__,
        marks=digest.MARKS,
        script=Markup(script),
        style=Markup(style),
        policy=f"default-src 'none'; base-uri 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'",
    )
    return environment.from_string(_asset("page.html.jinja"))


def _printable(value: object) -> object:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
