"""Where only one release has a default, finds out what the other does when the option is left out."""

from bisect import bisect
from collections.abc import Iterator
from functools import cached_property

from bundlescan.changes.edits.clues import Inquiry
from bundlescan.changes.edits.deltas import Delta
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.outcomes import contrast
from bundlescan.changes.edits.pieces import Piece
from bundlescan.changes.edits.sides import Assumption, Side, constant_of
from bundlescan.changes.edits.weighing import Scales
from bundlescan.changes.identity import closest_clue
from bundlescan.changes.values import literals_in
from bundlescan.ir.terms import UNDEFINED, ThisTerm, held
from bundlescan.model.code import OneSidedDefault, Precedent
from bundlescan.model.facts import Finding, Location
from bundlescan.rulebook.fact_rules import words_of

_FEW_READERS, _MOST_READERS = 3, 24
"""An option that more functions read has a common name, and most of them mean something else by it."""
_MOST_DIFFERENCES = 400
"""In a function that changed more, the option's part cannot be told from the rest."""
_MOST_EFFORT = 80_000
"""Details to read again in one release. Past that the answer is `unknown`, which is never quiet."""


def one_sided_defaults(inquiry: Inquiry) -> Iterator[OneSidedDefault]:
    for home, other in (inquiry.new, inquiry.old), (inquiry.old, inquiry.new):
        known = {*map(closest_clue, other.code.findings)}
        search, seen = Search(inquiry, home), set()
        for finding in home.code.findings:
            key = finding.option, finding.locations[0]
            if closest_clue(finding) not in known and key not in seen:
                seen.add(key)
                precedent = search.precedent(finding)
                if precedent.kind == "still-there" and finding.kind == "default" and inquiry.rebuild.is_all:
                    precedent = Precedent("same")  # Nor did the code on the way to it change.
                yield OneSidedDefault(home is inquiry.new, *key, precedent)


class Search:
    def __init__(self, inquiry: Inquiry, home: Side) -> None:
        """`home` is the release that has the defaults."""
        self._inquiry, self._pairing, self._home = inquiry, inquiry.pairing, home
        self._appears = home is inquiry.new
        self._other = inquiry.old if self._appears else inquiry.new
        self._scales, self._effort = Scales(inquiry, home), 0
        self._unchanged_deltas: dict[Piece, list[Delta]] = {}
        self._found: dict[tuple[Piece, str, str], Precedent] = {}

    def precedent(self, finding: Finding) -> Precedent:
        location, option = finding.locations[0], (finding.option or finding.owner).rpartition(".")[2]
        file = self._home.code.files.get(location.file)
        if file is None or not file.statements:
            return Precedent()
        offset = file.offset(location)
        top = file.statements[max(bisect(file.statements, offset, key=lambda top: top.offset) - 1, 0)]
        if top not in self._pairing.changed_tops:
            return Precedent("unknown" if option in self._overwritten else "still-there")
        piece = self._home.pieces(top).at(offset - top.offset)
        key = piece, self._name_in(piece, option, finding), finding.value
        if key not in self._found:
            self._found[key] = self._precedent(piece, key[1], finding)
        return self._found[key]

    def _others_details(self, deltas: list[Delta]) -> list[Detail]:
        """Those of the release that lacks the default."""
        return [each for delta in deltas for each in (delta.old_details if self._appears else delta.new_details)]

    def _name_in(self, piece: Piece, option: str, finding: Finding) -> str:
        """A caller's `protocolTimeout` may be `timeout` in the function that gives it its default."""
        if option.encode() in piece.text:
            return option
        names = self._names_at.get((finding.locations[0], finding.value), ())
        return next((name for name in names if name.encode() in piece.text), option)

    @cached_property
    def _names_at(self) -> dict[tuple[Location, str], list[str]]:
        found: dict[tuple[Location, str], list[str]] = {}
        for name, findings in self._home.defaults.items():
            for each in findings:
                found.setdefault((each.locations[0], each.value), []).append(name)
        return found

    @cached_property
    def _overwritten(self) -> set[str]:
        """The keys that one release sets in another way. That can take a default away and leave its code."""
        kinds = ("write",) if self._inquiry.rebuild.is_likely else ("write", "entry")
        setting = (each for each in self._inquiry.differing if each.kind in kinds and not self._passes_a_new_key(each))
        return {each.name for each in setting if not self._inquiry.is_moved(each)}

    def _passes_a_new_key(self, entry: Detail) -> bool:
        """`retries: options.reconnects` is new, and only lets callers set what had its default before."""
        key = self._appears and self._home.owns(entry.piece) and entry.fold.key_read(entry.term)
        return bool(key) and key != entry.name and not self._inquiry.old.mentions(key or "")

    def _precedent(self, piece: Piece, option: str, finding: Finding) -> Precedent:
        own = [each.whole for each in self._deltas_of.get(piece, [])]
        is_new = piece not in self._pairing.partners
        if is_new and self._inquiry.rebuild.is_likely and self._was_moved(piece, option):
            return Precedent("still-there")
        if is_new and (not own or piece.top in self._home.public_names):
            return Precedent("new-function")
        has_changed = any(
            each.differs_in_words if self._inquiry.rebuild.covers(each) else not each.is_empty for each in own
        )
        if finding.kind != "default":
            return Precedent("unknown" if has_changed else "still-there")
        if not has_changed and option not in self._overwritten:
            return Precedent("still-there")
        if not any(self._is_touched(delta, option) for delta in own):
            others = self._others_details(own)
            is_set = any(each.name.lstrip("_#") == option and each.kind not in ("read", "order") for each in others)
            partner = self._pairing.partner_of(piece)
            is_set = is_set or bool(partner and self._pairing.side_of(partner).has_default_in(partner.top, option))
            if not (is_set or self._inquiry.rebuild.is_likely):
                return Precedent()
            return Precedent("unknown" if option in self._overwritten else "still-there")
        if finding.value == f"this.{option}" and self._reads_only_the_field(own, option):
            return Precedent("same")
        text = (
            next((row.value for row in finding.rows if row.value != "undefined"), "")
            if _is_partial(finding)
            else finding.value
        )
        value = constant_of(text)
        given: Assumption = {option: value}
        assumptions = ({option: UNDEFINED}, given) if self._appears else (given, {option: UNDEFINED})
        readers, is_complete = self._readers(piece, own, option, is_literal=value is not UNDEFINED)
        readable = [each for each in readers if len(each.removed) + len(each.added) <= _MOST_DIFFERENCES]
        readers, is_complete = readable, is_complete and len(readable) == len(readers)
        self._effort += sum(len(each.old_details) + len(each.new_details) for each in readers)
        if self._effort > _MOST_EFFORT:
            return Precedent()
        near = [each for each in readers if each in own or self._means_the_same(each, piece, option, len(readers))]
        outcome = contrast(self._inquiry, near, option, *assumptions)
        kind, other_value = self._scales.verdict(outcome, readers, option, text)
        if other_value == text:
            kind = "unknown"  # Two details were paired that have nothing to do with each other.
        at_home = [each for each in outcome.extra if self._inquiry.side_of(each) is self._home]
        in_request = any(each.value == text and self._inquiry.is_sent(each) for each in at_home)
        if text == "Infinity" and (bound := self._bound_in_its_place(own, option)):
            return Precedent("other-value", bound)
        if kind in ("same", "gates-new-code", "unknown") and (filled := self._filled_in_elsewhere(option, text)):
            return Precedent("other-value", filled) if " " in words_of(option) else Precedent()
        if kind in ("same", "gates-new-code"):
            far = contrast(self._inquiry, [each for each in readers if each not in near], option, *assumptions)
            is_proven = is_complete and self._scales.verdict(far, readers, option, text)[0] in (
                "same",
                "gates-new-code",
            )
            kind = kind if is_proven else "unknown"
        if kind == "unknown" and (self._has_dropped(own, text) or self._has_the_list(own, text)):
            other_value = text
        return Precedent(kind, other_value, in_request, outcome.has_idle_code and not outcome.stranded)

    def _filled_in_elsewhere(self, option: str, value: str) -> str | None:
        """The other literal in an `if (data.size === undefined) data.size = 5` that only the other release has."""
        writes = [
            each
            for each in self._inquiry.differing
            if each.kind == "write" and each.name == option and each.is_literal and not self._home.owns(each.piece)
        ]
        filled = {
            each.value
            for each in writes
            if self._other.condition(each) in (f"undefined .{option}", f"nullish .{option}")
        }
        return (
            filled.pop() if len(filled) == 1 and value not in filled and constant_of(value) is not UNDEFINED else None
        )

    def _has_the_list(self, own: list[Delta], value: str) -> bool:
        """Whether the other release's function has all the items of a list, in place or in a constant that it names."""
        details = self._others_details(own)
        named = filter(None, map(self._other.piece_named_by, details)) if value.startswith("[") else ()
        items = {
            each.value
            for each in (*details, *(x for piece in named for x in self._other.details(piece)))
            if each.kind == "item"
        }
        return value.startswith("[") and set() < literals_in(value) <= items

    def _has_dropped(self, own: list[Delta], value: str) -> bool:
        """Whether only the other release writes this number or text, in the function or in one that it names."""
        details = self._others_details(own)
        near = {each.piece for each in details} | {self._other.piece_named_by(each) for each in details}
        theirs = (each for each in self._inquiry.differing if each.piece in near)
        return value not in ("true", "false") and any(each.is_literal and each.value == value for each in theirs)

    def _reads_only_the_field(self, own: list[Delta], option: str) -> bool:
        """The other release has `this.size` where this one has `options.size ?? this.size`."""
        others = self._others_details(own)
        reads = [each for each in others if each.kind == "read" and each.name == option]
        return bool(reads) and all(type(held(each.fold.root(each.term))) is ThisTerm for each in reads)

    def _bound_in_its_place(self, own: list[Delta], option: str) -> str | None:
        """The number that the other release compares with. With no limit, no comparison is left to pair it with."""
        for delta in own:
            ours, theirs = (delta.added, delta.removed) if self._appears else (delta.removed, delta.added)
            bounds = [each.value for each in theirs if self._scales.is_limit(each, each.value)]
            if bounds and any(each.kind == "operand" and option in each.fold.keys_in(each.holder, 4) for each in ours):
                return bounds[0]
        return None

    @cached_property
    def _deltas_of(self) -> dict[Piece, list[Delta]]:
        """A helper that only one release has belongs to those of its callers."""
        found: dict[Piece, list[Delta]] = {}
        for delta in self._inquiry.deltas:
            for piece in (delta.old, delta.new, *delta.callers):
                found.setdefault(piece, []).append(delta)
        return found

    def _means_the_same(self, reader: Delta, piece: Piece, option: str, readers: int) -> bool:
        """Whether another function that names the option is likely to get its value. `method` may be anything."""
        if piece.top in (reader.old.top, reader.new.top):
            reads = (each for each in reader.new_details if each.kind == "read" and each.name == option)
            if any(type(held(each.fold.root(each.term))) is ThisTerm for each in reads):
                return True
        top = reader.old.top if self._appears else reader.new.top
        if self._other.has_default_in(top, option):
            return False  # That one is about another caller's option.
        return not reader.is_empty and (readers <= _FEW_READERS or " " in words_of(option))

    def _was_moved(self, piece: Piece, option: str) -> bool:
        """A compiler put the code into another function, or took it out of one."""
        values = [each for each in self._home.details(piece) if each.name == option and each.is_literal]
        return bool(values) and all(map(self._inquiry.is_moved, values))

    def _is_touched(self, delta: Delta, option: str) -> bool:
        def is_about(detail: Detail) -> bool:
            fold = detail.fold
            return detail.name.lstrip("_#") == option or option in fold.keys_in(detail.term, 3)

        return any(map(is_about, (*delta.removed, *delta.added)))

    def _readers(self, piece: Piece, own: list[Delta], option: str, is_literal: bool) -> tuple[list[Delta], bool]:
        """The functions that name the option, changed or not, and whether those are all of them."""
        if not is_literal:
            return own[:_MOST_READERS], False
        word, build = option.encode(), piece.top.file.is_esm
        code = self._home.code
        product = (file for path, file in code.files.items() if path not in code.asides)  # A mock has its own defaults.
        files = [file for file in product if file.is_esm == build and word in file.source]
        tops = [top for file in files for top in file.statements if word in top.text]
        is_complete = len(tops) <= _MOST_READERS
        readers = dict.fromkeys(own[:_MOST_READERS])
        for top in tops if is_complete else [piece.top]:
            for reader in self._home.pieces(top).all:
                if word in reader.text:
                    readers |= dict.fromkeys(
                        each.whole for each in self._deltas_of.get(reader) or self._unchanged(reader)
                    )
        return [*readers], is_complete

    def _unchanged(self, piece: Piece) -> list[Delta]:
        if piece not in self._unchanged_deltas:
            partner = self._pairing.partner_of(piece)
            old, new = (partner, piece) if self._appears else (piece, partner)
            self._unchanged_deltas[piece] = [Delta(self._pairing, old, new, is_whole=True)] if old and new else []
        return self._unchanged_deltas[piece]


def _is_partial(finding: Finding) -> bool:
    """It has a value only where another option is set. One of those values then stands for it."""
    return bool(finding.rows) and finding.rows[-1].value == "undefined"
