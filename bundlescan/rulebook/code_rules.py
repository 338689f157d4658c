"""The rules that the parser and the linker apply to code."""

from typing import Literal

from msgspec import Struct

from bundlescan.model.facts import Kind
from bundlescan.rulebook.base import Rule


class PatternRule(Rule, tag="pattern", frozen=True, kw_only=True):
    """A tree-sitter query whose `@site` capture marks a place of interest."""

    finds: Kind
    query: str


HelperRole = Literal[
    "assign", "async", "call-super", "commonjs", "concat", "create-binding", "create-class", "create-super",
    "default-getter", "define-field", "define-members", "define-private", "export", "export-object", "export-star",
    "get", "identity", "inherit", "interop", "nullish", "private-get", "private-method", "private-set",
    "prototype-of", "re-export", "require", "rest", "super-get", "to-commonjs", "typeof", "wrapper",
]  # fmt: skip
"""What the linker can take a helper for."""


class HelperBody(Struct, frozen=True, forbid_unknown_fields=True):
    mentions: str
    """Text that the function holds as it is. It spares most functions the regular expression."""
    matches: str
    """Matched from the parameter list on, in the compact spelling that docs/rules.md describes."""


class HelperRule(Rule, tag="helper", frozen=True, kw_only=True):
    """A compiler helper, known by its body or by the name it is imported under."""

    acts_as: HelperRole
    names: tuple[str, ...] = ()
    bodies: tuple[HelperBody, ...] = ()


CallRole = Literal["model", "step", "tool", "schema"]


class CallRule(Rule, tag="call", frozen=True, kw_only=True):
    """Regular expressions over the dotted name of a call that tell what the call does."""

    role: CallRole
    """A `step` may be a model call, and counts as one in a loop that has a cap on model calls."""
    names: tuple[str, ...]


EditWord = Literal[
    "request",
    "takes-settings",
    "sent",
    "not-sent",
    "carrier",
    "matcher",
    "announcement",
    "format",
    "hands-over",
    "compiled",
    "store",
    "passes-on",
    "calls-back",
    "changes-list",
    "error",
    "exit",
    "messages",
    "options",
    "text",
    "prompt",
    "tightens",
    "loosens",
]


ProjectWord = Literal["test", "tool", "chore", "route", "start", "native-build", "model"]


DefaultWord = Literal[
    "off", "implied", "permission", "pace", "trial-prefix", "settings", "holds-defaults", "timer", "state", "log"
]


class DefaultRule(Rule, tag="default", frozen=True, kw_only=True):
    """Regular expressions over a name, or over a value as canonical JavaScript, by which defaults are told apart."""

    means: DefaultWord
    names: tuple[str, ...]


class EditRule(Rule, tag="edit", frozen=True, kw_only=True):
    """Regular expressions over the name of a call, a key or a variable, by which edits are sorted into kinds."""

    means: EditWord
    names: tuple[str, ...]


class ProjectRule(Rule, tag="project", frozen=True, kw_only=True):
    """Regular expressions over the paths and the names in a project, which tell production code from the rest."""

    means: ProjectWord
    names: tuple[str, ...]
