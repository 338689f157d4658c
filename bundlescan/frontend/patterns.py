"""The rules over code, compiled for the grammar."""

import re
from functools import cached_property, lru_cache

from bundlescan.frontend.marks import Marks
from bundlescan.rulebook import Rulebook
from bundlescan.rulebook.library_rules import Dialects

_BUNDLER_SUFFIX = re.compile(r"(?<=[A-Za-z])\$?\d+$")
LONGEST_HELPER = 2600
COMMENT = re.compile(rb"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|//.*|/\*[\s\S]*?\*/""")
MOST_HELPER_PARAMETERS = 8
PLAIN_PARAMETERS = re.compile(rb"(?:function\b[\w$\s]*)?\(([\w$,\s]*)\)|([\w$]+)\s*=>")
HEADER = re.compile(rb"(?:function[\w$]*)?\(?([\w$,]*)\)?(?:=>)?")
ONE_SPELLING = bytes.maketrans(b"'`$", b'""_')


@lru_cache(maxsize=1 << 12)
def unnumbered(name: str) -> str:
    """Without the `2` or `$1` by which a bundler keeps two names apart."""
    return _BUNDLER_SUFFIX.sub("", name)


class Patterns:
    def __init__(self, rules: Rulebook) -> None:
        patterns, helpers, calls = rules.patterns, rules.helpers, rules.calls
        self.dialects = Dialects(rules.libraries)
        self._patterns, self._rules = patterns, rules
        self.loop_rule = next((rule.id for rule in patterns if rule.finds == "loop"), None)
        """For the loops that a compiler turned into jumps, where no query can find them."""
        self._helper_names = {name: rule.acts_as for rule in reversed(helpers) for name in rule.names}
        self._helper_modules = {_plain(name): role for name, role in self._helper_names.items()}
        shapes = [(body, re.compile(body.matches.encode()), rule.acts_as) for rule in helpers for body in rule.bodies]
        self._helper_bodies = [
            [(body.mentions.encode(), shape, role) for body, shape, role in shapes if _may_take(body.matches, count)]
            for count in range(MOST_HELPER_PARAMETERS + 1)
        ]
        """By the number of parameters, since every short function is tried."""
        self._calls = [(re.compile(name), rule.role) for rule in calls for name in rule.names]
        self._roles: dict[str, str] = {}

    def __reduce__(self) -> tuple[type[Patterns], tuple[object, ...]]:
        return Patterns, (self._rules,)

    @cached_property
    def marks(self) -> Marks:
        return Marks(self._patterns)

    def helper_named(self, name: str) -> str | None:
        return self._helper_names.get(unnumbered(name)) if name.startswith("_") else None

    def helper_in(self, name: str) -> str | None:
        """The helper that a dependency's module or export of this name holds."""
        return self._helper_modules.get(_plain(name))

    def helper_shaped(self, source: bytes) -> tuple[str, bytes] | None:
        """The role of the helper that a function is, and the name in the rule's group `table`."""
        header, compact = PLAIN_PARAMETERS.match(source), b""
        count = header and len((header[1] or header[2] or b"").replace(b",", b" ").split())
        if count is None or count > MOST_HELPER_PARAMETERS:
            return None
        for mention, shape, role in self._helper_bodies[count]:
            if mention in source:
                compact = compact or _compact(source)
                if match := shape.match(compact.translate(ONE_SPELLING)):
                    return role, compact[slice(*match.span("table"))] if "table" in shape.groupindex else b""
        return None

    def role_of(self, callee: str) -> str:
        role = self._roles.get(callee)
        if role is None:
            role = self._roles[callee] = next((role for names, role in self._calls if names.search(callee)), "")
        return role


def _may_take(shape: str, count: int) -> bool:
    """False for a shape that starts by spelling out another number of parameters."""
    spelled = re.match(r"\\\(((?:\\w\+,?)*)\\\)(?![?*|])", shape)
    return spelled is None or spelled[1].count("+") == count


def _compact(function: bytes) -> bytes:
    """`(parameters)body`, without comments and whitespace."""
    text = b"".join((COMMENT.sub(rb"\1", function) if b"//" in function or b"/*" in function else function).split())
    return HEADER.sub(rb"(\1)", text, count=1)


def _plain(name: str) -> str:
    """Compilers spell one helper as `__objectSpread`, `_objectSpread2` and `_object_spread`."""
    return unnumbered(name).replace("_", "").lower()


@lru_cache(maxsize=1)
def patterns_of(rules: Rulebook) -> Patterns:
    """Compiling the queries takes longer than analysing a small package."""
    return Patterns(rules)
