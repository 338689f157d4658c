"""Lines up one statement with another build's text. Only the spelling of variables may differ."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable
from operator import itemgetter

from msgspec import Struct
from tree_sitter import Parser, Query, QueryCursor

from bundlescan.frontend.grammar import JAVASCRIPT
from bundlescan.frontend.summaries import ENCLOSING
from bundlescan.frontend.twins.plumbing import Imported
from bundlescan.frontend.words import places_of, spaced

type Span = tuple[int, int, bool]
"""Where a variable or a dynamic import starts and ends, and whether it is a key as well, as in `{ key }`."""

_VARIABLES = Query(
    JAVASCRIPT, "(identifier) @plain [(shorthand_property_identifier) (shorthand_property_identifier_pattern)] @key"
)
_PARSER = Parser(JAVASCRIPT)
_ENDS = re.compile(rb"(?<=[;{}])|[ \t]*(?:[;,}\r\n]|\Z)")
_PURE = b"/* @__PURE__ */ "
_PICK = rb"(?:\.then\(\(n\) => n\.(?P<name>[\w$]+)\))?"
_IMPORT = re.compile(rb"""(?:import|(?:__)?require)\(["'](?P<specifier>[^"'\n]+)["']\)""" + _PICK)
_REQUIRE = re.compile(
    rb"""Promise\.resolve\(\)\.then\((?:\(\) ?=> ?|(function \(\) \{ return ))(?:/\*[^*]*\*/ ?)?([\w$.]+\()?"""
    rb"""require\(["'](?P<specifier>[^"'\n]+)["']\)(?(2)(?:\.default)?(?:, ?1)?\))(?(1); \})\)""" + _PICK
)
_OWN_ADDRESS = b"import.meta.url"
_OWN_ADDRESS_SPELLED = re.compile(
    rb"""import[._]meta\w*\.url|importMetaUrl|require\("url"\)\.pathToFileURL\(__filename\)\.href|"""
    rb"""\(typeof document === 'undefined' \? require\('u' \+ 'rl'\)[^;\n]{1,300}?document\.baseURI\)\.href\)\)"""
)
_IMPORTING = re.compile(_IMPORT.pattern + b"|" + re.escape(_OWN_ADDRESS))
_PLAIN = re.compile(rb"(?P<reference>[\w$]+)")
_QUALIFIED = re.compile(rb"(?P<zero>\(0, ?)?(?P<reference>(?:[\w$]+|require\(\"[\w:/@-]+\"\))\.[\w$]+)(?(zero)\))")
_KEYED = re.compile(rb"(?P<key>[\w$]+): ?(?P<reference>[\w$]+(?:\.[\w$]+)?)")
_EXPORTING = re.compile(rb"exports\.(?P<exported>[\w$]+) = (?P<reference>[\w$]+)")
_IMPORTS, _REFERENCES = (_IMPORT, _REQUIRE), (_PLAIN, _QUALIFIED, _KEYED, _EXPORTING)


class Alignment(Struct, gc=False):
    text: bytes
    """The statement in the other build."""
    is_parsed: bool
    """All its variables are in `references`, and nothing else is."""
    references: list[tuple[str, str]] = []
    """A variable, and how the other build refers to it: `name` or `module.name`."""
    imports: list[tuple[Imported, Imported]] = []
    """What each dynamic import asks for, here and there."""
    exports: list[tuple[str, str]] = []
    """What the other build exports on the way, and from which variable."""
    shifts: list[tuple[int, int]] = []
    """Offsets in the statement, each with how much further the other build has got by then."""


def shift_at(shifts: list[tuple[int, int]], offset: int) -> int:
    passed = bisect_right(shifts, offset, key=itemgetter(0))
    return shifts[passed - 1][1] if passed else 0


def named_spans(text: bytes, names: Collection[bytes]) -> list[Span]:
    """Wherever one of these words stands, be it in a string or as a key. It needs no parsing."""
    words = spaced(text)
    present = filter(names.__contains__, set(words.split()))
    spans = ((at, at + len(name), False) for name in present for at in places_of(name, words))
    return _with_imports(text, (span for span in spans if not _is_member(text, span[0])))


def _is_member(text: bytes, start: int) -> bool:
    return text.endswith(b".", 0, start) and not text.endswith(b"...", 0, start)


def variable_spans(text: bytes, form: str) -> list[Span]:
    before, after = ENCLOSING[form]
    captures = QueryCursor(_VARIABLES).captures(_PARSER.parse(before + text + after).root_node)
    shift = len(before)
    spans = (
        (node.start_byte - shift, node.end_byte - shift, kind == "key") for kind in captures for node in captures[kind]
    )
    return _with_imports(text, spans)


def _with_imports(text: bytes, spans: Iterable[Span]) -> list[Span]:
    may_import = b"import" in text or b"require(" in text
    imports = [(*match.span(), False) for match in _IMPORTING.finditer(text)] if may_import else []
    outside = (
        (span for span in spans if not any(start <= span[0] < end for start, end, _ in imports)) if imports else spans
    )
    return sorted([*outside, *imports])


def _link_of(match: re.Match[bytes]) -> Imported:
    return match["specifier"].decode(errors="replace"), (match["name"] or b"*").decode()


def ends_at(other: bytes, position: int) -> bool:
    return _ENDS.match(other, position) is not None


def align(text: bytes, spans: list[Span], is_parsed: bool, other: bytes, start: int) -> Alignment | None:
    """With `other` from `start` on. Everything outside the spans must be equal."""
    found = Alignment(b"", is_parsed)
    references: dict[tuple[bytes, bytes], None] = {}
    starts = [*(span[0] for span in spans), len(text)]
    if not other.startswith(head := text[: starts[0]].removesuffix(_PURE), start):
        return None
    position, shift = start + len(head), 0
    for (begin, end, is_key), following in zip(spans, starts[1:], strict=True):
        name, rest = text[begin:end], text[end:following].removesuffix(_PURE)
        position += len(_PURE) * other.startswith(_PURE, position)  # One build may have this note and the other not.
        own = _IMPORT.match(name) if name.endswith(b")") else None
        for spelling in _IMPORTS if own else (_OWN_ADDRESS_SPELLED,) if name == _OWN_ADDRESS else _REFERENCES:
            match = spelling.match(other, position)
            if not match or not other.startswith(rest, after := match.end()):
                continue
            if following < len(text) or ends_at(other, after + len(rest)):
                break
        else:
            return None
        if own:
            found.imports.append((_link_of(own), _link_of(match)))
        elif name != _OWN_ADDRESS:
            references[name, match["reference"]] = None
            if (spelling is _KEYED and match["key"] != name) or (
                is_key and spelling is not _KEYED and match[0] != name
            ):
                return None
            if spelling is _EXPORTING:
                found.exports.append((match["exported"].decode(), match["reference"].decode()))
        if after - start - end != shift:
            found.shifts.append((end, shift := after - start - end))
        position = after + len(rest)
    if not ends_at(other, position):
        return None
    found.text = other[start:position]
    found.references = [(name.decode(errors="replace"), reference.decode()) for name, reference in references]
    return found
