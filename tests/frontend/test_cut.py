"""Cutting a file into pieces saves parsing, and must change nothing else."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from bundlescan.frontend.cut import BOUNDARY, cut
from bundlescan.frontend.patterns import Patterns
from bundlescan.frontend.summaries import Summaries
from tests.frontend.facts import RULES, analyse, values

PATTERNS = Patterns(RULES)
# Each has a line that starts as a top-level statement does. `#` becomes a number of its own.
STATEMENTS = [
    "export function f#({ size = # }) {}",
    "export\nconst f# = (options) => options.size ?? #;",
    "export\nfunction f#({ size = # }) {}",
    "const text# = `\nexport function hidden#({ size = # }) {}\nconst b = 1`;",
    "const text# = `${`\nvar a = ${1}`}\nlet b`;",
    "/*\nexport function hidden#({ size = # }) {}\nvar a */",
    "const text# = 'a\\\nvar b';",
    "export function f#(options) {\nconst size = options.size ?? #;\nfunction inner() {}\nreturn size }",
    "export const f# =\nfunction ({ size = # }) {};",
    "export const C# =\nclass { constructor({ size = # }) {} };",
    "if (flag)\nvar maybe# = #;",
    "if (flag) a(); else\nvar other# = #;",
    "label#:\nvar marked# = #;",
    "typeof\nfunction () {};",
    "void\nfunction () {}();",
    "new\nclass {}();",
    "await\nfunction () {};",
    "export const LIMIT_# = #\n// no semicolon",
    "const pattern# = /`/;",
    "export class C# {\nconst = 1;\nclass = 2;\nrun({ size = # }) {} }",
    "for (const each of\nfunction* () {}()) ;",
]
TOKENS = [
    *("\nvar ", "\nlet ", "\nconst ", "\nfunction ", "\nasync function ", "\nclass ", "\nexport ", "\nimport "),
    *("export", "default", "async", "typeof", "new", "else", "if (a)", "do", "while (a)", "static", "let", "yield"),
    *("a", "b = 1", "f() {}", "C {}", "{a}", "() {}", "{}", "from 'm'", "*", "=>", "=", ",", ";", ":", ".", "?"),
    *("`", "${", "{", "}", "(", ")", "/*", "*/", "//", "/", "'", "\\", " ", "\n", "\r\n"),
]


def outline(source, is_cut):
    pieces = Summaries(PATTERNS, is_cut).outline(source)
    if any(piece.errors for _, piece in pieces):
        return "does not parse"
    return (
        [(each.form, start + each.start, each.writes) for start, piece in pieces for each in piece.statements],
        {name: target for _, piece in pieces for name, target in piece.exports.items()},
        {name: target for _, piece in pieces for name, target in piece.imports.items()},
    )


@settings(max_examples=60)
@given(st.lists(st.sampled_from(STATEMENTS), min_size=1, max_size=8))
def test_facts_are_the_same_cut_and_uncut(statements):
    code = "\n".join(statement.replace("#", str(number)) for number, statement in enumerate(statements, 1))
    facts = analyse(code)
    assert facts == analyse(code, cut=False)
    assert not facts.gaps
    assert not any("hidden" in name for name in values(facts))
    assert len(values(facts)) >= sum("size" in each and "hidden" not in each for each in statements)


@settings(max_examples=max(settings().max_examples, 600))
@given(st.lists(st.sampled_from(TOKENS), max_size=9))
def test_any_text_that_parses_has_the_same_outline(tokens):
    source = "".join(tokens).encode()
    assert b"\n".join(cut(source)) == source
    whole, pieces = outline(source, False), outline(source, True)
    assert whole in (pieces, "does not parse")


def test_a_default_export_on_its_own_line():
    assert values(analyse("export default\nfunction run({ size = 5 }) {}")) == {"run.size": "5"}


LINES = st.lists(st.sampled_from([b"var a", b"var a = 1", b"let b", b"  more()", b"", b"var"])).map(b"\n".join)


@given(LINES, LINES)
def test_the_pieces_of_an_earlier_text_change_no_cut(old, new):
    assert cut(new, dict(pairwise(cut(old)))) == BOUNDARY.split(new)
