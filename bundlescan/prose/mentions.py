"""Searches the types and docs of a release. Neighbouring releases share most of them, so each piece is read once."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from xxhash import xxh3_128_digest

from bundlescan.errors import UnavailableError
from bundlescan.model.facts import Location, Mention
from bundlescan.prose.claims import Claim
from bundlescan.prose.declarations import claims_in_declarations
from bundlescan.prose.markdown import claims_in_markdown

Reader = Callable[[bytes, frozenset[str]], Iterable[Claim]]

_TYPES = (".d.ts", ".d.mts", ".d.cts")
_SUFFIXES = (*_TYPES, ".md", ".mdx", ".markdown", ".MD", "README")
# These speak of other releases or of other packages.
_ELSEWHERE = re.compile(r"node_modules/|change(log|s)|migrat|upgrad|(^|/)(history|news|release[-_\w]*)\.\w+$")
_END_OF_DECLARATION = b"\n}\n"
_MOST_STATED, _MOST_OTHERS = 24, 3
"""For each option."""
_MOST_REMEMBERED = 50_000

_NOTHING: tuple[frozenset[str], list[Claim]] = frozenset(), []
_remembered: dict[tuple[Reader, bytes], tuple[frozenset[str], list[Claim]]] = {}


def find_mentions(files: Mapping[str, bytes], options: frozenset[str]) -> tuple[Mention, ...]:
    """Those that state a default, once for each owner and value, and the first few of the others."""
    kept: dict[tuple[str | None, ...], Mention] = {}
    counts: Counter[tuple[str, bool]] = Counter()
    for path in _documents(tuple(files)) if options else ():
        try:
            data = files[path]
        except UnavailableError:
            continue  # Docs past the size limit cost an advisory hint at most, which is no reason for a gap.
        for option, text, line, owner, stated in _once(
            _read_types if path.endswith(_TYPES) else _read_page, data, options
        ):
            key, quota = (option, owner, stated) if stated else (option, text), (option, stated is None)
            if option in options and key not in kept and counts[quota] < (_MOST_STATED if stated else _MOST_OTHERS):
                kept[key] = Mention(option, text, Location(path, line), owner, stated)
                counts[quota] += 1
    return tuple(kept.values())


@lru_cache(maxsize=1)
def _documents(paths: tuple[str, ...]) -> list[str]:
    """Types first. Of twins such as `index.d.ts` and `index.d.mts`, one is enough."""
    ranked, files = sorted(filter(None, map(_rank, paths))), set(paths)
    return [path for *_, path in ranked if not (path.endswith(_TYPES[1:]) and f"{path[:-3]}ts" in files)]


@lru_cache(maxsize=1 << 15)
def _rank(path: str) -> tuple[bool, int, str] | None:
    is_read = path.endswith(_SUFFIXES) and not _ELSEWHERE.search(path.lower())
    return (not path.endswith(_TYPES), path.count("/"), path) if is_read else None


def _once(read: Reader, data: bytes, options: frozenset[str]) -> list[Claim]:
    """The claims about at least these options."""
    key = (read, xxh3_128_digest(data))
    searched, claims = _remembered.get(key, _NOTHING)
    if options is not searched and not options <= searched:
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        # Sorted, so that the result does not depend on which releases came before.
        claims = sorted([*claims, *read(data, options - searched)], key=lambda claim: (claim.line, claim.option))
        _remembered[key] = (options | searched if searched else options, claims)
    return claims


def _read_page(data: bytes, options: frozenset[str]) -> Iterable[Claim]:
    present = _present(data, options)
    return claims_in_markdown(_text(data), present) if present else ()


def _read_types(data: bytes, options: frozenset[str]) -> Iterator[Claim]:
    """A bundled `index.d.ts` changes in every release, but few of its declarations do."""
    lines_above = 0
    for piece in _with_plain_line_ends(data).rsplit(_END_OF_DECLARATION):
        for claim in _once(_read_declarations, piece, options):
            if claim.option in options:
                yield claim._replace(line=claim.line + lines_above)
        lines_above += piece.count(b"\n") + 2


def _read_declarations(data: bytes, options: frozenset[str]) -> Iterable[Claim]:
    present = _present(data, options) if b"/**" in data else None
    return claims_in_declarations(_text(data), present) if present else ()


def _present(data: bytes, options: frozenset[str]) -> frozenset[str]:
    """Python searches backwards twice as fast."""
    return frozenset(option for option in options if data.rfind(option.encode(errors="replace")) >= 0)


def _text(data: bytes) -> str:
    return _with_plain_line_ends(data).decode("utf-8-sig", "replace")


def _with_plain_line_ends(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n") if b"\r" in data else data
