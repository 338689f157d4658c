"""Walks a module's statements through the text of another build, and checks that each variable means the same."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter

from msgspec import Struct

from bundlescan.frontend.outline import Statement
from bundlescan.frontend.twins.alignment import Alignment, Span, align, ends_at, named_spans, shift_at, variable_spans
from bundlescan.frontend.twins.inlining import inlinings
from bundlescan.frontend.twins.plumbing import Imported, Plumbing, after_linking
from bundlescan.frontend.words import spaced

MOST_HELPERS = 60
MOST_MISSING = 8
"""Declarations that only the original has."""
_ROOM = 500
_WRAPPING = "wrapping"
_DEFAULT_EXPORT = re.compile(rb"exports\.default ?= ?(?!void 0)")
_DECLARATION = re.compile(rb"(?:async function|function|class)\b")
_SHORT_GLOBALS = {"Map", "NaN", "Set", "URL"}
_HELPER = re.compile(r"__[a-z][A-Za-z]+")
_SCOPED = re.compile(r"\$\d+$")
"""A number that one name may have in one function, and lack in the next."""
_NUMBERING = re.compile(r"^_+|[$\d]+$")


class Original(Struct):
    """An ES module, as it was outlined."""

    source: bytes
    statements: Sequence[tuple[Statement, int]]
    """Each with its offset."""
    imports: Mapping[str, Imported]
    exports: Mapping[str, tuple[str | None, str]]
    stars: Sequence[str]


class Placed(Struct, gc=False):
    offset: int
    twin_offset: int
    statement: Statement
    alignment: Alignment


class Twin(Struct):
    statements: list[Placed]
    exports: dict[str, list[str]]
    """For each of its exports, the original's names for the same thing. None are listed where it has no such thing."""
    assumptions: set[tuple[Imported, Imported]]
    """It does what the original does if each import of the original is the same as the one beside it."""
    loads: list[str]

    def offset_of(self, offset: int) -> int | None:
        """Where it has what the original has at an offset."""
        placed = _around(self.statements, offset)
        if placed is None:
            return None
        inside = offset - placed.offset
        return placed.twin_offset + inside + shift_at(placed.alignment.shifts, inside)


def twin_of(original: Original, text: bytes, earlier: Twin | None = None) -> Twin | None:
    """With the `earlier` release's twin, only the statements that changed are lined up again."""
    is_spelled_out = any(statement.text for statement, _ in original.statements)
    return None if is_spelled_out else _Matcher(original, text, earlier).twin()


class _Matcher:
    def __init__(self, original: Original, text: bytes, earlier: Twin | None) -> None:
        self._original, self._text, self._plumbing = original, text, Plumbing(text)
        self._known = {each.statement.key: each.alignment for each in earlier.statements} if earlier else {}
        exported = (local for specifier, local in original.exports.values() if specifier is None)
        self._linked = {name.encode() for name in (*original.imports, *exported)}
        self._placed: list[Placed] = []
        self._names: dict[str, str] = {}
        """The twin's name for each variable of the module."""
        self._missing: set[str] = set()
        self._assumptions: set[tuple[Imported, Imported]] = set()

    def twin(self) -> Twin | None:
        if not (self._walk() and self._parse_where_names_differ() and self._variables_agree()):
            return None
        original, plumbing = self._original, self._plumbing
        if len(original.stars) != len(plumbing.stars):
            return None
        stars = zip(sorted(original.stars), sorted(plumbing.stars), strict=True)
        self._assumptions.update(((one, "*"), (other, "*")) for one, other in stars)
        self._assumptions.update(pair for each in self._placed for pair in each.alignment.imports)
        return Twin(self._placed, self._exports(), self._assumptions, plumbing.loads)

    def _walk(self) -> bool:
        source, position = self._original.source, 0
        for statement, offset in _with_wrappings(self._original):
            helpers, stars = set(self._plumbing.helpers), list(self._plumbing.stars)
            text = source[offset : offset + _size(statement)]
            attempt = _Attempt(statement, text, self._linked, self._known.get(statement.key))
            for at in self._starts(position):
                if (end := self._place(attempt, offset, at)) is not None:
                    position = end
                    break
            else:
                self._plumbing.helpers, self._plumbing.stars, self._plumbing.exporting = helpers, stars, None
                self._missing.update(statement.writes)
                if not _only_declares(statement, text) or len(self._missing) > MOST_MISSING:
                    return False
        return len(self._text) in self._starts(position)

    def _starts(self, position: int) -> Iterator[int]:
        """The places where the next statement may start, for as long as only plumbing and helpers come before."""
        plumbing = self._plumbing
        while len(plumbing.helpers) <= MOST_HELPERS:
            yield (position := plumbing.next_code(position))
            after = plumbing.step(position) or plumbing.step_over_helper(position)
            if after is None:
                return
            position = after

    def _place(self, attempt: _Attempt, offset: int, at: int) -> int | None:
        """Where the statement ends, if the twin has it here."""
        statement, plumbing = attempt.statement, self._plumbing
        if statement.form == "default" and (assigned := _DEFAULT_EXPORT.match(self._text, at)):
            at, plumbing.exporting = assigned.end(), "default"
        alignment = attempt.at(self._text, at)
        if alignment is None:
            return None
        spelled = dict(reversed(alignment.references))
        spelled.update(each for each in alignment.references if each[1].startswith("exports."))
        written = ((name, *spelled.get(name, name).partition(".")[::2]) for name in statement.writes)
        if any(
            holder == "exports" and self._original.exports.get(key) != (None, name) for name, holder, key in written
        ):
            return None  # `exports.a = a` looks like the statement `b = a`.
        self._placed.append(Placed(offset, at, statement, alignment))
        for name in statement.writes:
            if name not in self._original.imports:
                self._names.setdefault(name, spelled.get(name, name))
                holder, _, key = self._names[name].partition(".")
                if holder == "exports":
                    plumbing.exports.setdefault(key, self._names[name])
        plumbing.exports.update(alignment.exports)
        end = at + len(alignment.text)
        plumbing.declare([self._names.get(name, name) for name in statement.writes], end)
        return end

    def _parse_where_names_differ(self) -> bool:
        """Equal text proves nothing about a name that stands for something else in the twin."""
        renamed = (pair for pair in self._names.items() if pair[0] != pair[1] and "." not in pair[1])
        doubtful = {*self._missing, *self._plumbing.helpers, *chain.from_iterable(renamed)}
        source, wanted = self._original.source, {name.encode() for name in doubtful}
        for placed in (each for each in self._placed if wanted and not each.alignment.is_parsed):
            text = source[placed.offset : placed.offset + _size(placed.statement)]
            if placed.statement.form != _WRAPPING and not wanted.isdisjoint(spaced(text).split()):
                spans = variable_spans(text, placed.statement.form)
                if not (alignment := align(text, spans, True, self._text, placed.twin_offset)):
                    return False
                placed.alignment = alignment
        return True

    def _variables_agree(self) -> bool:
        plumbing, imports = self._plumbing, self._original.imports
        names = {name: plumbing.meaning(reference) for name, reference in self._names.items()}
        taken = {*names.values(), *plumbing.helpers}
        declared = set(self._names.values())
        if len(set(names.values())) < len(names) or not declared.isdisjoint((*plumbing.helpers, *plumbing.links)):
            return False
        for alignment in (each.alignment for each in self._placed):
            owners: dict[str, str] = {}
            for name, reference in alignment.references:
                meaning = plumbing.meaning(reference)
                if not isinstance(meaning, str):
                    if name in imports:
                        self._assumptions.add((imports[name], meaning))
                    agrees = name in imports or name == reference
                elif self._is_plumbing(name, reference):
                    agrees = True
                elif not alignment.is_parsed:
                    agrees = names.get(name) == meaning or name == reference
                elif owners.setdefault(reference, stem := _SCOPED.sub("", name)) != stem:
                    agrees = False  # Two variables have become one.
                elif meaning in taken:
                    is_shadow = name == reference and name not in names and name not in plumbing.helpers
                    agrees = names.get(name) == meaning or is_shadow
                else:
                    agrees = _look_alike(name, reference) and name not in self._missing
                if not agrees:
                    return False
        return True

    def _is_plumbing(self, name: str, reference: str) -> bool:
        """A bundler's helper that only one build imports, or an `export let` that the twin keeps on `exports`."""
        if name in self._names:
            return False
        is_helper = (name, reference) == ("__require", "require") or (
            name == reference and bool(_HELPER.fullmatch(name))
        )
        is_kept = reference == f"exports.{name}" and self._original.exports.get(name) == (None, name)
        return is_helper or is_kept

    def _exports(self) -> dict[str, list[str]]:
        original, plumbing = self._original, self._plumbing
        offered: dict[str | Imported, list[str]] = {}
        passed_on: dict[str, Imported] = {}
        for name, (specifier, local) in original.exports.items():
            if link := (specifier, local) if specifier else original.imports.get(local):
                passed_on[name] = link
            elif local in self._names:
                offered.setdefault(plumbing.meaning(self._names[local]), []).append(name)
        exports = {}
        for name, reference in plumbing.exports.items():
            meaning = plumbing.meaning(reference)
            exports[name] = offered.get(meaning, [])
            if not isinstance(meaning, str) and name in passed_on:
                self._assumptions.add((passed_on[name], meaning))
                exports[name] = [name]
        return exports


class _Attempt:
    """Tries one statement at one place after another. It is parsed only where its words alone do not line up."""

    def __init__(self, statement: Statement, text: bytes, linked: set[bytes], known: Alignment | None) -> None:
        self.statement, self._text, self._linked, self._known = statement, text, linked, known

    def at(self, other: bytes, start: int) -> Alignment | None:
        known = self._known
        if known and other.startswith(known.text, start) and ends_at(other, start + len(known.text)):
            return known
        found = align(self._text, self._named, False, other, start)
        if found and all(name == reference or "." in reference for name, reference in found.references):
            return found
        if _kind_of(self._text, 0) != _kind_of(other, start) or self.statement.form == _WRAPPING:
            return None
        found = self.parsed(other, start)
        is_plausible = found and all(
            "." in reference or name.encode() in self._linked or _look_alike(name, reference)
            for name, reference in found.references
        )
        return found if is_plausible else None

    def parsed(self, other: bytes, start: int) -> Alignment | None:
        found = align(self._text, self._variables, True, other, start)
        if found or b"\n" not in self._text:
            return found
        window = other[start : start + 2 * len(self._text) + _ROOM]
        for inlined in inlinings(window, self._text):
            if found := align(self._text, self._variables, True, inlined.text, 0):
                return inlined.restored(found, window)
        return None

    @cached_property
    def _named(self) -> list[Span]:
        return named_spans(self._text, self._linked)

    @cached_property
    def _variables(self) -> list[Span]:
        return variable_spans(self._text, self.statement.form)


def _with_wrappings(original: Original) -> Iterator[tuple[Statement, int]]:
    """Its statements, and between them the text of any function that a bundler wrapped some of them in."""
    source, position = original.source, 0
    for statement, offset in [*original.statements, (None, len(source))]:
        while (position := after_linking(source, position, offset)) < offset:
            end = source.find(b";", position, offset) + 1 or source.rfind(b"{", position, offset) + 1 or offset
            yield Statement(source[position:end].hex(), 0, _WRAPPING, position, end, ()), position
            position = end
        if statement:
            yield statement, offset
            position = offset + _size(statement)


def _around(statements: list[Placed], offset: int) -> Placed | None:
    index = bisect_right(statements, offset, key=attrgetter("offset")) - 1
    return (
        statements[index]
        if index >= 0 and offset - statements[index].offset <= _size(statements[index].statement)
        else None
    )


def _size(statement: Statement) -> int:
    return statement.end - statement.start


def _only_declares(statement: Statement, text: bytes) -> bool:
    return statement.form == "declarator" or _kind_of(text, 0) is not None


def _kind_of(text: bytes, start: int) -> bytes | None:
    match = _DECLARATION.match(text, start)
    return match[0] if match else None


def _look_alike(one: str, other: str) -> bool:
    """As a bundler numbers names, or a minifier makes them up."""
    are_short = len(one) <= 3 >= len(other) and not {one, other} & _SHORT_GLOBALS
    return one == other or are_short or _NUMBERING.sub("", one) == _NUMBERING.sub("", other)
