"""Text from a package stays text in every format."""

import csv
import io
import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bundlescan.report import FORMATS, render
from bundlescan.report.text import width_of
from tests.report.samples import COMMANDS, filled_with

PIECES = [
    *("\x1b[2J", "\x1b]8;;x\x07", "\x9b31m", "\r", "\n", "\t", "\x00", "\x7f", "\u202e", "\u2028", "\ud800", "漢字"),
    *("::error::x", "\n::stop-commands::x", "##[error]x", "##vso[task.complete]", "%0A", ",line=1"),
    *("<script>x</script>", '"><img src=x onerror=x>', "</details>", "<!--", "&lt;", "{{7*7}}", "'"),
    *("`", "``", "|", "\\", "[a](b)", "![a](b)", "**a**", "_a_", "~~a~~", "# ", "> ", "1. ", "---", "@team", "#1"),
    *("=1+1", "+A1", "-A1", "@SUM(A1)", " ", "word", "x" * 90),
]
hostile = st.lists(st.sampled_from(PIECES) | st.text(min_size=1, max_size=3), min_size=1, max_size=5).map("".join)
commands = st.sampled_from(COMMANDS)
quick = settings(max_examples=60)
everything = example("".join(PIECES), "check")


class Markup(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.outside_code = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_endtag(self, tag):
        self.tags.append(f"/{tag}")

    def handle_comment(self, _):
        self.tags.append("comment")

    def handle_data(self, data):
        is_code = any(self.tags.count(tag) > self.tags.count(f"/{tag}") for tag in ("code", "pre"))
        self.outside_code += data * (not is_code)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("command", COMMANDS)
def test_nothing_reaches_a_terminal_or_a_log_as_a_command(format, command):
    for text in ("".join(PIECES), "::error::x", " ::error::x", "x " * 38 + "::error::x"):
        for line in render(filled_with(text, command), format, show_all=True).split("\n"):
            assert line.isprintable()
            assert not re.search(r"##(vso)?\[", line)
            assert format == "github" or not line.lstrip().startswith("::")


@quick
@given(hostile, commands, st.integers(40, 120), st.booleans())
def test_the_table_prints_and_keeps_its_width(text, command, width, show_all):
    for line in render(filled_with(text, command), width=width, show_all=show_all).split("\n"):
        assert line.isprintable()
        assert width_of(line) <= width or "bundlescan accept" in line  # a command is never wrapped
        assert not line.lstrip().startswith("::")


@quick
@everything
@given(hostile, commands)
def test_json_gives_the_text_back(text, command):
    output = render(filled_with(text, command), "json")
    assert output.isascii()
    assert json.loads(output)["packages"][0]["drift"][0]["old"] == text


@quick
@everything
@given(hostile, commands)
def test_markdown_gains_no_markup_and_mentions_nobody(text, command):
    output = render(filled_with(text, command), "markdown", show_all=True)
    page = Markup(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(output))
    ours = {"h2", "h3", "p", "ul", "li", "strong", "code", "details", "summary", "table", "thead", "tbody", "tr", "th"}
    assert {tag.lstrip("/") for tag in page.tags} <= {*ours, "td", "pre", "del", "ins", "b", "em"}
    assert page.attributes <= {"open"}
    assert page.tags.count("details") == page.tags.count("/details")
    assert page.tags.count("h3") == output.count("\n### ")
    assert not re.search(r"@\w|#\d", page.outside_code)


@quick
@everything
@given(hostile, commands)
def test_html_has_the_tags_that_plain_text_gives(text, command):
    page, plain = (Markup(render(filled_with(each, command), "html", show_all=True)) for each in (text, "x"))
    assert set(page.tags) <= {*plain.tags, "wbr"}
    assert page.tags.count("script") == 1
    assert page.attributes <= plain.attributes


@quick
@everything
@given(hostile, commands)
def test_no_csv_cell_is_a_formula(text, command):
    header, *rows = csv.reader(io.StringIO(render(filled_with(text, command), "csv")))
    assert len(rows) >= 20
    for row in rows:
        assert len(row) == len(header)
        assert not any(re.match(r"\s*([=+@]|-[^\d])", cell) for cell in row)


@quick
@everything
@given(hostile, commands)
def test_each_annotation_has_only_our_properties(text, command):
    headline, *annotations, verdict = render(filled_with(text, command), "github").splitlines()
    assert headline.startswith("bundlescan ") and verdict.startswith("bundlescan ")
    assert len(annotations) == len(render(filled_with("x", command), "github").splitlines()) - 2
    for line in annotations:
        assert re.fullmatch(r"::(error|warning|notice) (file=[^,:]*,line=\d+,)?title=[^,:]*::.*", line)
        assert not re.search(r"%(?!25|3A|2C)", line)
