"""The rules that the parser and the linker apply to code."""

from typing import Literal

from bundlescan.rulebook.base import Rule


class PatternRule(Rule, tag="pattern", frozen=True, kw_only=True):
    """A tree-sitter query whose `@site` capture marks a place of interest."""

    finds: Literal["default", "loop", "history"]
    query: str


class HelperRule(Rule, tag="helper", frozen=True, kw_only=True):
    """A compiler helper, known by its body or by the name it is imported under."""

    acts_as: str
    names: tuple[str, ...] = ()
    bodies: tuple[str, ...] = ()


class CallRule(Rule, tag="call", frozen=True, kw_only=True):
    """Regular expressions over the dotted name of a call that tell what the call does."""

    role: Literal["model", "tool"]
    names: tuple[str, ...]
