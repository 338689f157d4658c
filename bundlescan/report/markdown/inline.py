"""Text from a package, in Markdown that gives it no meaning."""

import html
import re
from collections.abc import Iterable, Sequence

from bundlescan.report.marking import Marked, plain, shares_code
from bundlescan.report.text import clip, count, defuse_log_commands, printable

_PLAIN_WORD = re.compile(r"(?!.*(?://|www\.|:\w|GH-\d))[A-Za-z0-9,.;:'\"()/%?!=+-]*", re.IGNORECASE)
_WORD_OR_CODE = re.compile(r"`([^`]+)`([.,:;)]*)(?= |$)|[^ ]+")


def code(text: str, width: int = 200) -> str:
    """Inside code, GitHub makes no links, mentions or emoji. What could pass for markup gets entities."""
    text = clip(text, width)
    if text.strip() and not re.search(r"`|<[^ =]|\]\(|\\(\||$)", text):
        return f"`{text}`"
    return html_code(text)


def html_code(text: str) -> str:
    """For where backticks mean nothing, as in a fold's summary."""
    return f"<code>{_entities(text)}</code>"


def _entities(text: str) -> str:
    return re.sub(r"[^\w .,=…-]|_", lambda match: f"&#{ord(match[0])};", printable(text))


def marked_code(marked: Marked, tag: str) -> str:
    """What differs stands in `tag`, which is `del` or `ins`."""
    if not shares_code(marked) or not any(differs and text for text, differs in marked):
        return code(plain(marked), 2000)
    return "<code>" + "".join(_tagged(_entities(text), tag, differs) for text, differs in marked) + "</code>"


def marked_line(marked: Marked, tag: str) -> str:
    """For inside `<pre>`, where Markdown has no meaning and HTML has."""
    tagged = (_tagged(html.escape(printable(text), quote=False), tag, differs) for text, differs in marked)
    return defuse_log_commands("".join(tagged))


def _tagged(text: str, tag: str, differs: bool) -> str:
    return f"<{tag}><b>{text}</b></{tag}>" if differs and text else text


def prose(text: str, width: int = 600) -> str:
    """Any word that could be markup is set as code."""

    def quoted(match: re.Match[str]) -> str:
        if match[1]:
            return code(match[1], width) + match[2]
        return match[0] if _PLAIN_WORD.fullmatch(match[0]) else code(match[0], width)

    words = [quoted(match) for match in _WORD_OR_CODE.finditer(clip(" ".join(text.split()), width))]
    return re.sub(r"^(?:[+=-]|\d+[.)](?= |$)|:)", lambda match: f"{match[0][:-1]}\\{match[0][-1]}", " ".join(words))


def table(header: Sequence[str], rows: Iterable[Iterable[str]]) -> list[str]:
    lines = (header, ["---"] * len(header), *rows)
    return ["| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines]


def fold(summary: str, blocks: Sequence[str], room: int, *, is_open: bool = False) -> str:
    """It is cut inside, so that it always closes."""
    opening = f"<details{' open' * is_open}><summary>{summary}</summary>"
    return "\n\n".join([opening, *within(blocks, room - size([opening])), "</details>"])


def within(blocks: Sequence[str], room: int) -> list[str]:
    """As many as fit so many bytes, and a line that counts the rest."""
    for index, block in enumerate(blocks):
        room -= size([block])
        if room < 100:
            return [*blocks[:index], f"\n_Cut to fit a comment: {count(len(blocks) - index, 'more item')}._"]
    return list(blocks)


def size(blocks: Iterable[str]) -> int:
    return sum(len(block.encode()) + 2 for block in blocks)
