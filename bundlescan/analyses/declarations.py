"""What a package's `.d.ts` files say and its JavaScript does not: which members are private, and which are options."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

PRIVATE_MEMBER = re.compile(rb"private (?:static |readonly |async |get )*(\w+)")
TAGGED_OPTION = re.compile(rb"@default(?:[^*]++|\*(?!/))*+\*/\s*(?:readonly\s+)?(\w+)\?:")
HOLDER = re.compile(rb"\s*(?:(?:export|declare|abstract|default) )*(?:class|interface|type) (\w+)")
type Members = frozenset[tuple[str, str]]
"""(class or type, member)"""


class Declared(NamedTuple):
    private: Members
    options: Members
    """The optional members with a `@default` tag. The value in the tag is not read."""


class Declarations:
    def __init__(self) -> None:
        self._read: dict[str, tuple[bytes, Declared]] = {}

    def of(self, files: Mapping[str, bytes]) -> Declared:
        earlier, self._read = self._read, {}
        for path in files:
            if path.endswith(".d.ts") or (path.endswith((".d.mts", ".d.cts")) and f"{path[:-3]}ts" not in files):
                text, known = files[path], earlier.get(path)
                self._read[path] = known if known and known[0] == text else (text, _declared(text))
        found = [declared for _, declared in self._read.values()]
        return Declared(*(frozenset().union(*[each[index] for each in found]) for index in range(2)))


def _declared(text: bytes) -> Declared:
    return Declared(
        frozenset(_members(text, PRIVATE_MEMBER, b"class ")),
        frozenset(_members(text, TAGGED_OPTION, b"interface ", b"type ")),
    )


def _members(text: bytes, member: re.Pattern[bytes], *words: bytes) -> Iterator[tuple[str, str]]:
    """Each with the last class or type before it, whose line has one of the `words`."""
    owner, start = "", 0
    for match in member.finditer(text):
        at = match.start()
        while (at := max(text.rfind(word, start, at) for word in words)) >= 0:
            if found := HOLDER.match(text, text.rfind(b"\n", 0, at) + 1):
                owner = found[1].decode()
                break
        yield owner, match[1].decode()
        start = match.end()
