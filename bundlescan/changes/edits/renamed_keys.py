"""Finds a key that has another name, in an object that is made for someone else to read.

The way from such an object to a request cannot always be followed, and it may also go back to the caller.
"""

import re
from collections.abc import Iterator

from bundlescan.changes.edits.clues import Clue, Inquiry
from bundlescan.changes.edits.deltas import Delta
from bundlescan.changes.edits.details import Detail

_OF_A_PROTOCOL = re.compile(r"[A-Za-z\d.]+([-_/][A-Za-z\d.]+)+")
"""`max_tokens` or `x-api-key`. A package spells its own keys in camel case."""


def renamed_keys(inquiry: Inquiry, delta: Delta) -> Iterator[Clue]:
    if not delta.is_small or inquiry.rebuild.covers(delta):
        return
    gone, come = ([each for each in side if each.kind == "entry"] for side in (delta.removed, delta.added))
    for old in (each for each in gone if _OF_A_PROTOCOL.fullmatch(each.name) and not inquiry.is_moved(each)):
        new = next((each for each in come if _takes_the_place_of(inquiry, each, old)), None)
        if new and not inquiry.is_sent(new, as_key=True) and not inquiry.is_fixed(new):  # Those are found as values.
            yield Clue("constant", old.name, [old], [new])


def _takes_the_place_of(inquiry: Inquiry, new: Detail, old: Detail) -> bool:
    """It has the same value, and is the one key by which the two objects differ."""
    differing = inquiry.old.neighbours(old) ^ inquiry.new.neighbours(new)
    return new.value == old.value and differing == {f'"{old.name}"', f'"{new.name}"'}
