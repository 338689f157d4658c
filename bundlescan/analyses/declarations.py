"""The members that a package's `.d.ts` files mark as private. Its JavaScript does not say."""

import re
from collections.abc import Mapping

from bundlescan.analyses.naming import Private

PRIVATE_MEMBER = re.compile(rb"private (?:static |readonly |async |get )*(\w+)")


class Declarations:
    def __init__(self) -> None:
        self._read: dict[str, tuple[bytes, Private]] = {}

    def private(self, files: Mapping[str, bytes]) -> Private:
        earlier, self._read = self._read, {}
        for path in files:
            if path.endswith(".d.ts") or (path.endswith((".d.mts", ".d.cts")) and f"{path[:-3]}ts" not in files):
                text, known = files[path], earlier.get(path)
                self._read[path] = known if known and known[0] == text else (text, _private_members(text))
        return set().union(*(members for _, members in self._read.values()))


def _private_members(text: bytes) -> Private:
    found, owner, start = set(), "", 0
    for match in PRIVATE_MEMBER.finditer(text):
        at = match.start()
        while (at := text.rfind(b" class ", start, at)) >= 0:
            if text.endswith((b"declare", b"abstract", b"default", b"export"), 0, at):
                owner = re.split(rb"\W", text[at + 7 : at + 200], maxsplit=1)[0].decode()
                break
        found.add((owner, match[1].decode()))
        start = match.end()
    return found
