"""What every rule file has in common."""

from msgspec import Struct


class Example(Struct, frozen=True, forbid_unknown_fields=True):
    code: str
    """The `index.js` of a package."""
    finds: dict[str, str] = {}
    """Fact ids with the values that they must have."""
    docs: str = ""
    """The README of that package."""


class Examples(Struct, frozen=True, forbid_unknown_fields=True):
    """A bare string is a name in a watch rule, and the code in any other."""

    match: tuple[Example | str, ...] = ()
    no_match: tuple[Example | str, ...] = ()


class Rule(Struct, frozen=True, kw_only=True, tag_field="kind", forbid_unknown_fields=True):
    id: str
    explanation: str
    advice: str = ""
    requires: str | None = None
    """The bundlescan versions that it needs, as a PEP 440 specifier."""
    examples: Examples = Examples()

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)
