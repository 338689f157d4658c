"""Picks the lines of a release's changelog entry that speak of one change."""

import re
from functools import lru_cache

from bundlescan.model.facts import Finding
from bundlescan.rulebook.fact_rules import words_of

_MOST_ITEMS = 3
_LONG_ENTRY = 12
_MOST_CHARACTERS = 600
_ITEM = re.compile(r"^\s*[-*+] +", re.M)
_CLUTTER = re.compile(r"^#.*|^[0-9a-f]{7,40}: | ?\(?\[`?(#\d+|[0-9a-f]{7,40})`?\]\([^)\s]*\)\)?", re.M)
_SAYS_NOTHING = re.compile(r"\W*(full changelog|updated dependencies|dependency updates?)\b|\S*$", re.I)
_COMMON = frozenset(
    words_of("the and for with not this that new true false null undefined length await options").split()
)


def quote(entry: str | None, old: Finding | None, new: Finding | None, *, or_all: bool = True) -> str | None:
    """The items that name the option or the changed words. With `or_all`, all of a short entry when none does."""
    either = new or old
    if either is None:
        return None
    changed = _words(old.value if old else "") ^ _words(new.value if new else "")
    return quote_about(entry, either.option or either.owner, " ".join(changed), either.owner, or_all=or_all)


def is_next_patch(old: str, new: str) -> bool:
    """Only then is it sure that no other release lies between, so that all of an entry speaks of this step."""
    (series, _, patch), (new_series, _, new_patch) = old.rpartition("."), new.rpartition(".")
    return series == new_series and patch.isdecimal() and new_patch == str(int(patch) + 1)


def quote_about(entry: str | None, subject: str, changed_text: str, holder: str, *, or_all: bool) -> str | None:
    if not entry:
        return None
    name, owner = _words(subject), _words(holder)
    changed = _words(changed_text) - name
    items = _items(entry)
    scored = [
        (4 * (bool(name) and name <= words) + len(changed & words) + (owner <= words), text) for text, words in items
    ]
    best = max((score for score, _ in scored), default=0)
    # Among many items, some share a word or two with anything.
    if best >= (2 if len(items) <= _LONG_ENTRY else 4 if len(name) > 1 else 5):
        chosen = [text for score, text in sorted(scored, key=lambda item: -item[0]) if 2 * score > best][:_MOST_ITEMS]
    else:
        chosen = [text for text, _ in items] if or_all and len(items) <= _MOST_ITEMS else []
    text = "\n".join(chosen)
    return (text if len(text) <= _MOST_CHARACTERS else text[: _MOST_CHARACTERS - 1] + "…") or None


@lru_cache(maxsize=128)
def _items(entry: str) -> list[tuple[str, set[str]]]:
    texts = (" ".join(_CLUTTER.sub("", item).split()) for item in _ITEM.split(entry))
    return [(text, _words(text)) for text in texts if not _SAYS_NOTHING.match(text)]


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words_of(text).split() if len(word) > 1 and word not in _COMMON}
