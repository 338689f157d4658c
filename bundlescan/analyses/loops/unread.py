"""Where a package may have an agent loop although none was found."""

import re

from bundlescan.analyses.conclusions import Conclusion
from bundlescan.analyses.flow.graph import Node
from bundlescan.analyses.loops.predicate import predicate_text
from bundlescan.analyses.loops.screening import Screen, source_of
from bundlescan.analyses.naming import Identity
from bundlescan.analyses.rendering import Rendered
from bundlescan.frontend.patterns import unnumbered
from bundlescan.model.facts import UNKNOWN_LOOP
from bundlescan.rehearsal.vocabulary import Vocabulary

_USE = re.compile(
    rb"(?<![\w$.])(?:[\w$.#]+\s*(?:[<>]=?|[=!]==?)\s*)?(?:[\w$#]+\??\.)*#?([\w$]{5,})\b(?:\s*(?:[<>]=?|[=!]==?|\?\?|\|\||[:=])\s*[\w$.#]+)?"
)
"""A name, with what it is compared with or set to."""


def unread_loop(screen: Screen, vocabulary: Vocabulary) -> tuple[Identity, Conclusion] | None:
    """The likeliest place, as an internal loop whose calls are unknown. Its text changes when its cap does."""
    node = screen.likeliest()
    if node is None:
        return None
    function, unit = node.frame.function, node.frame.unit
    offset, tests = _tests_in(node, vocabulary)
    owner = unnumbered(function.name or unit.statement.writes[0] if function.name or unit.statement.writes else "")
    rendered = Rendered(predicate_text([(test, True) for test in tests]), computed=True)
    return Identity(owner or "module", (), "."), Conclusion("loop", None, rendered, unit, offset, loop=UNKNOWN_LOOP)


def _tests_in(node: Node, vocabulary: Vocabulary) -> tuple[int, list[bytes]]:
    function, text = node.frame.function, node.frame.unit.text
    caps = [each for each in _USE.finditer(source_of(node)) if vocabulary.is_cap(each[1].decode())]
    if caps:
        return function.offset + caps[0].start(), [*dict.fromkeys(each[0] for each in caps)]
    tests = [loop.test for loop in function.loops if loop.test]
    return (function.loops[0].start if function.loops else function.offset), [
        text[each.start : each.end] for each in tests
    ]
