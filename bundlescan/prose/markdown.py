"""What a README or a page of shipped docs says about options."""

import re
from bisect import bisect
from collections.abc import Iterator

from bundlescan.prose.claims import Claim, claim, stated_in, value_of

_REACH = 700
"""How far from an option's name its description is looked for."""
_CODE_HEADING = re.compile(
    r"\n#{1,6} +(?:new |Class: )?(?:`(?:new )?([\w$.]+)|([\w$.]+)\(|([\w$.]*[a-z][A-Z.][\w$.]*)$)", re.M
)
# What may stand before an option on the line that defines it.
_LEAD = re.compile(
    r"""\s*(?:(?P<heading>#+ )|(?P<row>\|)|(?P<item>[-*+] )|(?P<field>name: ['"]))?[ *_`\[]*(?:[\w$]+\.)?"""
)
_END = {
    "heading": re.compile(r"\n#|\n```|\n\s*[-*+] +[*_]*`"),
    "item": re.compile(r"\n\s*\n|\n\s*[-*+] (?![*_]*[Dd]efault|[*_]*Type)|\n#"),
    "field": re.compile(r"\n\s*(?:\}|name:|properties:)"),
}
_SENTENCE_END = re.compile(r"\n\s*\n|\n\s*[-*+|#]|\n```|[.!?]\s+(?!(?:The d|D|It d|Its d|This d)efault)")
_ROW = re.compile(r"^ *\|.*", re.M)
_OTHER_NAME = re.compile(r"`[A-Za-z_][\w.]*`")
_DEFAULT_OF = re.compile(r"\bdefault(?: value)?(?: (?:of|for))?(?: the)? `$", re.I)
_OVERRIDES = re.compile(r"\b(?:this|that|it)\b.{0,20}\bcan be (?:overridden|changed|adjusted|raised|increased)", re.I)
_FENCED = re.compile(r"```.*?```", re.S)
_UP_TO = re.compile(r"\b(?:up to|at most|maximum|limit(?:ed)?)\b[^.\n\d]{0,30}\d+`?(?: \w+)?")
_IS = re.compile(r"`(?: \w+)? (?:is|of) ")


def claims_in_markdown(text: str, options: frozenset[str]) -> Iterator[Claim]:
    text = "\n" + text
    headings = list(_CODE_HEADING.finditer(text))
    for option in sorted(options):
        line, counted = 0, 0
        for name in re.finditer(rf"{re.escape(option)}(?![\w$-])", text):
            if found := _description(text, name.start(), name.end()):
                line += text.count("\n", counted, name.start())
                counted = name.start()
                above = bisect(headings, counted - 1, key=re.Match.end)
                owner = next(filter(None, headings[above - 1].groups())) if above else None
                yield claim(option, found[0], line, owner, found[1])


def _description(text: str, start: int, end: int) -> tuple[str, str | None] | None:
    """The words about the option at this place, and the default that they state."""
    if text[start - 1].isalnum() or text[start - 1] in "_$-":
        return None
    line_start = text.rfind("\n", max(start - _REACH, 0), start) + 1 or start
    after = text[end : end + _REACH]
    lead = _LEAD.fullmatch(text, line_start, start)
    form = lead and lead.lastgroup
    is_marked = text[start - 1] in "`*.'\"" or not text[start:end].islower() or after[:1] == ":"
    if form == "row":
        row = text[line_start:end] + after.partition("\n")[0]
        return row, _default_cell(text, line_start, row) or stated_in(row)
    if form and (is_marked or after[:1] == "\n"):
        body = _END[form].split(after, maxsplit=1)[0]
        if form == "field":
            body = body.partition("description:")[2].strip(" \n'\",")
        return text[start:end] + ": " + body.lstrip("`*:- \n"), stated_in(body)
    if lead and after[:1] in ":?":
        code, _, comment = after.partition("\n")[0].partition("//")
        return (f"{text[start:end]}{code}//{comment}", stated) if (stated := stated_in(comment)) else None
    if after[:1] == "`" or (is_marked and after[:1] == " "):
        before = re.split(r"[.!?]\s+", text[line_start:start])[-1]
        rest = re.sub(r"\s+", " ", _SENTENCE_END.split(after, maxsplit=1)[0])
        stated = _stated_in_sentence(before, rest) or _overridden(text, start, before)
        return before + text[start:end] + rest, stated
    return None


def _stated_in_sentence(before: str, rest: str) -> str | None:
    if (verb := _IS.match(rest)) and (_DEFAULT_OF.search(before) or "by default" in before.lower()):
        return value_of(rest[verb.end() :])
    # A default that follows another name is that name's.
    other = _OTHER_NAME.search(rest, 1)
    return stated_in(rest) if "default" in rest[: other.start() if other else None].lower() else None


def _overridden(text: str, start: int, before: str) -> str | None:
    """In `It reads 5 levels. This can be overridden with depth`, the default is told before the option is named."""
    if not _OVERRIDES.search(before):
        return None
    above = _FENCED.sub("", text[max(start - 2 * _REACH, 0) : start].rpartition("\n#")[2])
    return next((" ".join(each[0].split()) for each in reversed([*_UP_TO.finditer(above)])), None)


def _default_cell(text: str, row_start: int, row: str) -> str | None:
    table_start = text.rfind("\n\n", max(row_start - 20_000, 0), row_start) + 1
    header = _ROW.search(text, table_start or max(row_start - 20_000, 0), row_start)
    titles = _cells(header[0].lower()) if header else []
    cells = (cell.strip() for title, cell in zip(titles, _cells(row), strict=False) if "default" in title)
    return next((value_of(cell) for cell in cells if cell.strip("-")), None)


def _cells(row: str) -> list[str]:
    return re.split(r"(?<!\\)\|", row)
