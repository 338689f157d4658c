"""The statements that no entry point need lead to, and that are still worth a look."""

import re
from collections.abc import Iterator

from bundlescan.link.modules import Unit
from bundlescan.link.rendering import literal
from bundlescan.parse.patterns import BUNDLER_SUFFIX
from bundlescan.rulebook import Rulebook

SETS_A_NAME = re.compile(
    rb"\b([A-Za-z_]{4,}+)\)? ?(?:\?\?|\|\||[!=]==? ?(?:null|void|undefined)|[=:] ?(?:\d|[A-Z_]{4}|[\w$.]+\(\d|[\w$.]+\.number\())"
)
READS_ENVIRONMENT = re.compile(rb"process\.env\b[^;]{1,120}(\?\?|\|\||\?)")


def may_set_watched(unit: Unit, rules: Rulebook) -> bool:
    return any(rules.topic_of(name.decode()) for name in set(SETS_A_NAME.findall(unit.text)))


def passings_in(unit: Unit, rules: Rulebook) -> Iterator[tuple[str, str, str, int]]:
    """(callee, option, value, offset) wherever a call sets a watched option to a number."""
    body, text = unit.frame.body, unit.text
    for function in body.functions:
        for slot, _, end, _ in function.calls:
            _, callee, arguments, *_ = body.slots[slot]
            name = callee[-1] if type(callee) is tuple and callee[0] in ("global", "member") else None
            for argument in arguments if type(name) is str else ():
                for key, value in argument[1] if type(argument) is tuple and argument[0] == "object" else ():
                    if type(key) is str and type(value) is float and rules.topic_of(key):
                        offset = max(text.rfind(key.encode(), 0, end), 0)
                        yield BUNDLER_SUFFIX.sub("", name or ""), key, literal(value), offset


PRIVATE_MEMBER = re.compile(rb"private (?:static |readonly |async |get )*(\w+)")


def private_members(declarations: bytes) -> set[tuple[str, str]]:
    """The (class, member) pairs that a `.d.ts` file marks as private."""
    found, owner, start = set(), "", 0
    for match in PRIVATE_MEMBER.finditer(declarations):
        at = match.start()
        while (at := declarations.rfind(b" class ", start, at)) >= 0:
            if declarations.endswith((b"declare", b"abstract", b"default", b"export"), 0, at):
                owner = declarations[at + 7 : at + 200].replace(b"<", b" ").split()[0].decode(errors="replace")
                break
        found.add((owner, match[1].decode()))
        start = match.end()
    return found
