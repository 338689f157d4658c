"""One self-contained page: the answer, the source on both sides of each change, and the matrix as a timeline."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined, Template
from markupsafe import Markup

from bundlescan import __version__
from bundlescan.model.report import Report
from bundlescan.report import View, marking, text, wording
from bundlescan.report.digest import Digest
from bundlescan.report.digest.changes import MARKS
from bundlescan.report.digest.matrix import LOOP_HEADINGS
from bundlescan.report.digest.package import UPGRADE_HEADINGS

_HELPERS = (marking.fit, marking.plain, text.count, text.sentence, text.some, wording.place, wording.value_of)


def render(report: Report, view: View) -> str:
    # A command to a CI runner could straddle two pieces of text.
    return text.defuse_log_commands(_template().render(digest=Digest(report, view.show_all)))


@cache
def _template() -> Template:
    environment = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["place"] = wording.place
    script, style = _asset("page.js"), _asset("page.css")
    environment.globals.update(
        {helper.__name__: helper for helper in _HELPERS},
        version=__version__,
        MARKS=MARKS,
        LOOP_HEADINGS=LOOP_HEADINGS,
        UPGRADE_HEADINGS=UPGRADE_HEADINGS,
        script=Markup(script),
        style=Markup(style),
        policy=f"default-src 'none'; base-uri 'none'; script-src '{_hash(script)}'; style-src '{_hash(style)}'",
    )
    return environment.get_template("page.html.jinja")


def _printable(value: object) -> object:
    return text.printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _asset(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}"
