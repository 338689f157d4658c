"""What the comments in a `.d.ts` file say about options."""

import re
from collections.abc import Iterator

from bundlescan.prose.claims import Claim, claim, stated_in, value_of

_PART = re.compile(
    r"/\*\*(?P<comment>.*?)(?:\*/|\Z)(?=\s*(?P<next>[^\n]{0,200}))"
    r"|\n(?P<indent>[ \t]*+)(?P<opener>[^\n/]*+)(?<=\{)$",
    re.S | re.M,
)
_NAME = re.compile(
    r"(?:(?:export|declare|default|abstract|static|readonly|public|protected|async"
    r"""|interface|class|type|function|namespace|const) +)*["']?([\w$]+)["']?(\??:)?"""
)
_TAG = re.compile(
    r"@(?:param|property|prop) +(?:\{[^\n]{0,200}?\} +)?\[?(?:[\w$]+\.)*([\w$]+)(?:=([^\n]*?)\](?= |$))?\]?([^@]*)",
    re.M,
)
_EXAMPLE = re.compile(r"@example[^@]*")
_MARGIN = re.compile(r"^[ \t]*\* ?", re.M)


def claims_in_declarations(text: str, options: frozenset[str]) -> Iterator[Claim]:
    enclosing: list[tuple[int, str]] = []
    """The blocks that are open, told by their indentation."""
    text = "\n" + text
    line, counted = 0, 0
    for part in _PART.finditer(text):
        if (comment := part["comment"]) is None:
            _close(enclosing, len(part["indent"]))
            name = _NAME.match(part["opener"])
            enclosing.append((len(part["indent"]), name[1] if name else ""))
            continue
        name = _NAME.match(part["next"])
        is_option = name is not None and name[2] is not None and name[1] in options
        if not is_option and "@p" not in comment:
            continue
        line += text.count("\n", counted, part.start())
        counted = part.start()
        _close(enclosing, counted - text.rfind("\n", max(counted - 200, 0), counted) - 1)
        owners = [owner for _, owner in enclosing]
        comment = _MARGIN.sub("", comment)
        if name and is_option:
            comment = _EXAMPLE.sub("", comment)
            yield claim(name[1], comment, line, _dotted(owners), stated_in(comment))
            continue
        for tag in _TAG.finditer(comment):
            if tag[1] in options:
                owner = _dotted([*owners, name[1] if name else ""])
                at = line + comment.count("\n", 0, tag.start())
                yield claim(tag[1], tag[3].strip(" -"), at, owner, value_of(tag[2]) if tag[2] else stated_in(tag[3]))


def _close(enclosing: list[tuple[int, str]], indent: int) -> None:
    while enclosing and enclosing[-1][0] >= indent:
        enclosing.pop()


def _dotted(names: list[str]) -> str | None:
    return ".".join(name for name in names if name and name != "constructor") or None
