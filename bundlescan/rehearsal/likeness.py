"""Tells whether two statements are the same to a rehearsal.

They may differ in functions that it never called, and in the names that a minifier or a bundler makes up.
"""

import re
from typing import TypeGuard

from msgspec import Struct

from bundlescan.frontend.patterns import unnumbered
from bundlescan.ir.script import (
    BlockStatement,
    CallExpression,
    ClassOf,
    Code,
    Fixed,
    Identifier,
    Property,
    Routine,
    Signature,
    Span,
)

_MADE_UP = re.compile(r"#?(?![a-z]{3})[\w$]{1,3}")
_WORD = re.compile(rb"[A-Za-z_]{4,}")


class Likeness:
    def __init__(self, old: bytes, new: bytes) -> None:
        self._old, self._new = old, new
        self.names: dict[str, str] = {}
        self.offsets: dict[int, int] = {}
        """From each place in the old statement to that in the new."""
        self.other_methods: set[str] = set()
        """Those that only one of the two has."""

    def holds(self, old: Code, new: Code) -> bool:
        return self._same(old, new) and len(self.names) == len(set(self.names.values()))

    def _same(self, old: object, new: object) -> bool:
        match old, new:
            case Identifier(), Identifier():
                return self._named(old.name, new.name)
            case Fixed(str(key)), Fixed(str(other)) if key.startswith("#"):
                return self._named(key, other)
            case tuple(), tuple():
                return len(old) == len(new) and all(map(self._same, old, new, strict=True))
            case Span(), Span():
                self.offsets[old.start], self.offsets[old.end] = new.start, new.end
                return True
            case BlockStatement(), BlockStatement():
                return not old.was_read or self._same(old.statements, new.statements)
            case Struct(), Struct() if type(old) is type(new):
                return all(self._same_field(old, new, field) for field in old.__struct_fields__)
        return type(old) is type(new) and old == new

    def _same_field(self, old: Struct, new: Struct, field: str) -> bool:
        was, now = getattr(old, field), getattr(new, field)
        match old, new, field:
            case Routine(), Routine(), "read":
                return not old.was_read or (self._has_same_words(old, new) and self._same(old.signature, new.signature))
            case ClassOf(), ClassOf(), "members":
                return self._same_members(old, new)
            case Signature(), _, "variables":
                return len(was) == len(now) and all(map(self._named, was, now, strict=True))
            case _, _, "name":
                return self._named(was, now)
            case CallExpression(), _, "label":
                return True  # It is made from the names.
            case _, _, "offset":
                self.offsets[was] = now
                return True
        return self._same(was, now)

    def _named(self, old: str, new: str) -> bool:
        is_made_up = unnumbered(old) == unnumbered(new) or all(map(_MADE_UP.fullmatch, (old, new)))
        return is_made_up and self.names.setdefault(old, new) == new

    def _has_same_words(self, old: Routine, new: Routine) -> bool:
        """A rehearsal also looks for the names of caps in the parts of a function that did not run."""
        was = _WORD.findall(self._old, old.span.start, old.span.end)
        return was == _WORD.findall(self._new, new.span.start, new.span.end)

    def _same_members(self, old: ClassOf, new: ClassOf) -> bool:
        before, after = _methods(old), _methods(new)
        self.other_methods |= before.keys() ^ after.keys()
        gone = [before[key] for key in before.keys() - after.keys()]
        added = [after[key] for key in after.keys() - before.keys()]
        kept = tuple(each for each in old.members if each not in gone)
        was_called = any(type(each.value) is Routine and each.value.was_read for each in gone)
        return not was_called and self._same(kept, tuple(each for each in new.members if each not in added))


def _methods(class_: ClassOf) -> dict[str, Property]:
    """A minifier may rename the private ones, so those are left out."""
    named = ((str(each.key.value), each) for each in class_.members if _is_method(each) and type(each.key) is Fixed)
    return {key: each for key, each in named if not key.startswith("#")}


def _is_method(member: Code) -> TypeGuard[Property]:
    return type(member) is Property and member.kind == "value" and type(member.value) is Routine
