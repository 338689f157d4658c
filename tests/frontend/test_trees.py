"""Parsing a piece again where it differs gives the tree that parsing it whole does."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundlescan.frontend import trees

LINES = [
    "const size = options.size ?? 5;",
    "if (size > 3) { run(size) } else stop()",
    "let text = `a ${size}",
    "b`",
    "/* é",
    "*/",
    "// note",
    "value",
    "(next)",
    "[first] = list",
    "/ 2 / rate",
    "++count",
    "return",
    "({ size }) => size",
    "for await (const part of parts) yield part;",
    "using = 1",
]
WHOLE = [LINES[0], LINES[1], LINES[-2]]


def spelled(node):
    return node.type, node.start_byte, node.end_byte, [spelled(child) for child in node.children]


@pytest.mark.parametrize("seed", range(20))
def test_an_edited_piece_has_the_tree_of_a_fresh_parse(seed):
    chance, parser = random.Random(seed), trees.Trees()
    lines, earlier = chance.choices(WHOLE, k=80), None
    for _ in range(30):
        edited = [*lines]
        for _ in range(chance.randint(1, 4)):
            at = chance.randrange(len(edited))
            edited[at : at + chance.randint(0, 2)] = chance.choices(LINES, k=chance.randint(0, 2))
        text = "\n".join(["async function* aNameThatIsLongerThanTheHead(options) {", *edited, "}"]).encode()
        assert len(text) > trees.SMALLEST
        root = parser.parse_again(text)
        assert spelled(root) == spelled(trees.Trees().parse(text))
        if earlier:
            assert spelled(earlier[0]) == earlier[1], "an older tree may still wait to be lowered"
        if not root.has_error:
            lines, earlier = edited, (root, spelled(root))


BLOCKS = st.lists(st.sampled_from([b"a" * 100, b"bc" * 70, b"d", b""])).map(b"".join)


@given(BLOCKS, BLOCKS)
def test_the_differences_turn_one_text_into_the_other(old, new):
    text = old
    for start, removed, added in trees.differences(old, new):
        text = text[:start] + new[start : start + added] + text[start + removed :]
    assert text == new


def test_a_small_edit_is_a_small_difference():
    old = b"".join(b"run(%d);\n" % number for number in range(5000))
    ((_, removed, added),) = trees.differences(old, old.replace(b"run(2500)", b"run(2500, 1)"))
    assert (removed, added) == (0, 3)
