"""Finds the body of an async function that was compiled to a call of a helper."""

import re
from typing import NamedTuple

from tree_sitter import Node

from bundlescan.frontend.grammar import Field, field, optional, parts, unwrapped

_NOTHING = rb"(?:null|void 0|undefined)"
_HELPER = rb"(?:[\w$.]+|\(0,\s*[\w$.]+\))"
DRIVEN = re.compile(
    rb"%b\((?:this|%b),\s*(?:arguments|\[[\w$,.\s]*\]|%b),\s*(?:\(?function\s*\*|%b,\s*\(?function\b)"
    % (_HELPER, _NOTHING, _NOTHING, _NOTHING)
)
"""esbuild and tsc: `helper(this, arguments, function* () {})`."""
WRAPPED = re.compile(
    rb"%b\(\(?function\s*(?:\*|\([\w$,\s]*\)\s*\{\s*(?:var [^;{]*;\s*)?return [\w$.]+\(this,)" % _HELPER
)
"""SWC and Babel: `helper(function* () {})`, and then a call."""
STARTED = re.compile(rb"(?:\.(?:call|apply))?\((?:this)?(?:,\s*arguments)?\)")


class Coroutine(NamedTuple):
    function: Node
    arguments: Node | None
    """The list that its parameters take apart."""


def coroutine_in(node: Node, source: bytes, start: int) -> Coroutine | None:
    """`source` starts at the offset `start` of the node's tree."""
    at = node.start_byte - start
    if node.type != "call_expression":
        return None
    callee, given = field(node, Field.function), field(node, Field.arguments)
    if (found := DRIVEN.match(source, at)) and given.start_byte - start < found.end():
        return Coroutine(unwrapped(parts(given)[-1]), parts(given)[1])
    if not WRAPPED.match(source, at):
        return None
    made = optional(callee, Field.object) or callee
    if made.type != "call_expression" or not STARTED.fullmatch(source, made.end_byte - start, node.end_byte - start):
        return None
    function, *others = map(unwrapped, parts(field(made, Field.arguments)) or [made])
    if others or not optional(function, Field.body):
        return None
    return Coroutine(function, next(iter(parts(given)[1:]), None))
