"""The details that only one of two paired pieces has."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property

from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.pairing import Pairing
from bundlescan.changes.edits.pieces import Piece, is_minified
from bundlescan.changes.edits.sides import Assumption, Side
from bundlescan.changes.edits.unchanged import match
from bundlescan.rulebook import Rulebook

type DetailPair = tuple[Detail, Detail]
_FEW = 20
_MOST_HELPERS = 30
_MOST_RIVALS = 400


class Delta:
    """A helper that only one release has counts as part of its caller, so moving code into one changes nothing."""

    def __init__(
        self,
        pairing: Pairing,
        old: Piece,
        new: Piece,
        before: Assumption | None = None,
        after: Assumption | None = None,
        *,
        is_whole: bool = False,
    ) -> None:
        """Unless it `is_whole`, it leaves out the part of a long function that is the same in both."""
        self.pairing, self.old, self.new = pairing, old, new
        self._rules = pairing.new.rules
        self.plain = self
        """The one that it was made from, with no assumption."""
        self._is_whole = is_whole or pairing.changed_part(old) is None
        self.callers: dict[Piece, Detail] = {}
        """Where each helper is used."""
        self.old_details = self._with_helpers(pairing.old, old, before)
        self.new_details = self._with_helpers(pairing.new, new, after)
        self.removed, self.added = self._news(self.old_details, new), self._news(self.new_details, old)
        self._cancel(lambda side, each: (each.name, self._in_context(side, each)))
        self._cancel(self._in_context)
        self._cancel(lambda side, each: (self.gist(side, each), side.condition(each)))
        self.moved = self._cancel(lambda side, each: (self.gist(side, each), side.neighbours(each)))
        """The same detail under another condition."""
        self.moved += self._cancel(self.gist)
        self.redirected = self._cancel(lambda side, each: (each.key, side.condition(each)))
        """The same detail, naming another function."""
        self._cancel(lambda _, each: each.key)

    @cached_property
    def whole(self) -> Delta:
        return self if self._is_whole else Delta(self.pairing, self.old, self.new, is_whole=True)

    def assuming(self, before: Assumption | None, after: Assumption | None) -> Delta:
        delta = Delta(self.pairing, self.old, self.new, before, after, is_whole=self._is_whole)
        delta.plain = self.plain
        return delta

    def _with_helpers(self, side: Side, piece: Piece, assumption: Assumption | None) -> list[Detail]:
        only = None if self._is_whole else self.pairing.changed_part(piece)
        details, helpers = [*side.details(piece, assumption, only)], 0
        for detail in details if self.pairing.removed or self.pairing.added else ():
            helper = None if detail.target is None else self.pairing.unpaired_target(detail)
            if helper and helper is not piece and helper not in self.callers and helpers < _MOST_HELPERS:
                self.callers[helper] = detail
                is_affected = assumption and any(option.encode() in helper.text for option in assumption)
                details += side.details(helper, assumption if is_affected else None)
                helpers += 1
        return details

    def _news(self, details: list[Detail], partner: Piece) -> list[Detail]:
        """Without the reads that the other release has in a part that was left out."""
        if self._is_whole:
            return [*details]
        part = self.pairing.changed_part(partner)
        own = {each.place for each in self.pairing.side_of(partner).details(partner, only=part) if each.kind == "read"}
        elsewhere = set().union(*(function.keys for function in partner.functions)) - own
        return [each for each in details if each.kind != "read" or each.place not in elsewhere]

    def _in_context(self, side: Side, detail: Detail) -> Hashable:
        """Nearly all details end here, so it asks only what applies to each."""
        return (
            detail.kind,
            detail.place,
            detail.value,
            None if detail.target is None else self.pairing.identity(side, detail),
            side.condition(detail) if detail.guard else "",
            side.neighbours(detail) if detail.kind in ("entry", "item") else None,
        )

    def gist(self, side: Side, detail: Detail) -> Hashable:
        return detail.kind, detail.place, detail.value, self._target(side, detail)

    def _target(self, side: Side, detail: Detail) -> Hashable:
        return None if detail.target is None else self.pairing.identity(side, detail)

    def _cancel(self, key: Callable[[Side, Detail], Hashable]) -> list[DetailPair]:
        if not (self.removed and self.added):
            return []
        old, new = self.pairing.old, self.pairing.new
        keys = {each: key(old, each) for each in self.removed} | {each: key(new, each) for each in self.added}
        return match(self.removed, self.added, keys.__getitem__)

    @cached_property
    def old_values(self) -> set[str]:
        return {each.value for each in self.old_details}

    @cached_property
    def new_values(self) -> set[str]:
        return {each.value for each in self.new_details}

    @property
    def is_empty(self) -> bool:
        return not (self.removed or self.added or self.moved or self.redirected)

    @cached_property
    def differs_in_words(self) -> bool:
        """Whether it reads other keys or holds other texts, which a compiler seldom changes."""
        return not self.is_empty and words_in(self.old_details, self._rules) != words_in(self.new_details, self._rules)

    @property
    def is_respelled(self) -> bool:
        """Whether it has the same words, be it only without the helpers that a compiler brought."""
        own = [
            words_in([each for each in side if each.piece not in self.callers], self._rules)
            for side in (self.old_details, self.new_details)
        ]
        return own[0] == own[1] or not self.differs_in_words

    @property
    def is_rewritten(self) -> bool:
        return len(self.removed) > 6 and 2 * len(self.removed) > self.size

    @property
    def size(self) -> int:
        """About how many details the old function has in all."""
        part = None if self._is_whole else self.pairing.changed_part(self.old)
        return len(self.old_details) + (2 * len(part.skipped) if part else 0)

    @property
    def is_small(self) -> bool:
        """So little else changed that one detail can be judged by itself."""
        return len(self.removed) <= _FEW and not self.is_rewritten

    @cached_property
    def differing_tests(self) -> set[int]:
        """The ids of the terms."""
        return {id(each.holder) for each in (*self.added, *self.removed) if each.kind in ("test", "operand", "call")}

    @cached_property
    def replaced(self) -> list[DetailPair]:
        """The removed and added details that stand in one place, and differ in their value."""
        places: dict[Hashable, tuple[list[Detail], list[Detail]]] = defaultdict(lambda: ([], []))
        for side, details in enumerate((self.removed, self.added)):
            for detail in details:
                if detail.kind not in ("call", "read", "test"):
                    places[detail.kind, detail.place][side].append(detail)
        return [pair for olds, news in places.values() for pair in self._successors(olds, news)]

    def _successors(self, olds: list[Detail], news: list[Detail]) -> Iterator[DetailPair]:
        rivals = [(old, new) for old in olds for new in news] if len(olds) * len(news) <= _MOST_RIVALS else None
        scored = [(self._fit(*pair), pair) for pair in rivals or zip(olds, news, strict=False)]
        taken: set[Detail] = set()
        for fit, pair in sorted(scored, key=lambda each: -each[0]):
            if fit > 0 and taken.isdisjoint(pair):
                taken.update(pair)
                yield pair

    def _fit(self, old: Detail, new: Detail) -> float:
        """Above zero where the code around two details is alike."""
        before, after = self.pairing.old, self.pairing.new
        names = [each.name.rpartition(".")[2] for each in (old, new)]
        is_named_alike = names[0] == names[1] or any(map(is_minified, names))
        if not is_named_alike and (old.kind in ("variable", "argument", "item") or old.place == "+"):
            return 0
        if old.kind == "argument" and old.target is new.target is None and self._callee(old) != self._callee(new):
            return 0
        was, now = before.neighbours(old), after.neighbours(new)
        is_same_object = len(was) == len(now) == 1 or 2 * len(was & now) >= min(len(was), len(now))
        is_same_branch = before.condition(old) == after.condition(new)
        if not is_same_object or not (is_same_branch or self._is_alone(old, new)):
            return 0
        return 1 + 2 * is_same_branch + (was == now) + (old.name == new.name)

    def _callee(self, argument: Detail) -> Hashable:
        call = self._calls.get(id(argument.holder))
        return call and self._target(self.pairing.side_of(call.piece), call)

    @cached_property
    def _calls(self) -> dict[int, Detail]:
        return {id(each.holder): each for each in (*self.old_details, *self.new_details) if each.kind == "call"}

    def _is_alone(self, old: Detail, new: Detail) -> bool:
        if old.kind not in ("entry", "write", "operand", "argument", "variable") or old.place in ("+", "[]"):
            return False
        return self._places[_place_of(old)] + (_place_of(new) != _place_of(old)) * self._places[_place_of(new)] == 2

    @cached_property
    def _places(self) -> Counter[Hashable]:
        return Counter(map(_place_of, (*self.old_details, *self.new_details)))

    def is_in_place(self, old: Detail, new: Detail) -> bool:
        """Whether nothing around a replaced value changed with it."""
        is_same_branch = self.pairing.old.condition(old) == self.pairing.new.condition(new)
        return is_same_branch and not self.is_rewritten

    def stays(self, detail: Detail) -> bool:
        """Whether the other release has the object or list that a removed or added detail is part of."""
        side = self.pairing.side_of(detail.piece)
        if side.neighbours(detail) == frozenset():
            return False
        return self._kept_members.get(id(detail.holder), 0) >= max(1, len(side.neighbours(detail)) // 2)

    @cached_property
    def _kept_members(self) -> dict[int, int]:
        """For each object or list, the most members that one on the other side shares with it.

        One that the other side has in full is no counterpart of any other.
        """
        shapes = [
            {id(each.holder): side.neighbours(each) for each in details if each.kind in ("entry", "item")}
            for side, details in ((self.pairing.old, self.old_details), (self.pairing.new, self.new_details))
        ]
        olds, news = ([*each] for each in shapes)
        shape = shapes[0] | shapes[1]
        match(olds, news, shape.__getitem__)
        kept: dict[int, int] = defaultdict(int)
        for old in olds[:_MOST_RIVALS]:
            for new in news[:_MOST_RIVALS]:
                shared = len(shape[old] & shape[new])
                if 2 * shared >= min(len(shape[old]), len(shape[new])):
                    kept[old], kept[new] = max(kept[old], shared), max(kept[new], shared)
        return kept


def words_in(details: list[Detail], rules: Rulebook) -> set[str]:
    words = {each.name for each in details if each.kind == "read"}
    words |= {each.value for each in details if each.is_literal and len(each.value) > 2 and each.place != "+"}
    words |= {f"{each.name} = {each.value}" for each in details if each.kind == "arm" and _is_a_default(each)}
    return {word for word in words if not rules.means("compiled", word)}


def _is_a_default(arm: Detail) -> bool:
    """Of a key, as the name of a parameter may change."""
    return arm.is_literal and arm.value not in ("null", "undefined") and arm.place == f"nullish .{arm.name}"


def _place_of(detail: Detail) -> Hashable:
    return detail.kind, detail.name if detail.kind == "variable" else detail.place
