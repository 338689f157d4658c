"""The rules that the parser and the linker apply to code."""

from typing import Literal

from msgspec import Struct

from bundlescan.rulebook.base import Rule


class PatternRule(Rule, tag="pattern", frozen=True, kw_only=True):
    """A tree-sitter query whose `@site` capture marks a place of interest."""

    finds: Literal["default", "loop", "history"]
    query: str


class HelperBody(Struct, frozen=True, forbid_unknown_fields=True):
    mentions: str
    """Text that the function holds as it is. It spares most functions the regular expression."""
    matches: str
    """Matched from the function's start, with all whitespace removed and `'` read as `"`."""


class HelperRule(Rule, tag="helper", frozen=True, kw_only=True):
    """A compiler helper, known by its body or by the name it is imported under."""

    acts_as: str
    names: tuple[str, ...] = ()
    bodies: tuple[HelperBody, ...] = ()


class CallRule(Rule, tag="call", frozen=True, kw_only=True):
    """Regular expressions over the dotted name of a call that tell what the call does."""

    role: Literal["model", "step", "tool", "schema"]
    """A `step` may be a model call, and counts as one in a loop that has a cap on model calls."""
    names: tuple[str, ...]
