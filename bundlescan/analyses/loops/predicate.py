"""A loop's predicate: its text, and a fingerprint of its meaning that no renaming or reordering changes."""

import re
from itertools import product

from bundlescan.analyses.loops.cycle import Cycle
from bundlescan.analyses.loops.passes import Test
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.primitives import as_text
from bundlescan.evaluate.values import Symbolic
from bundlescan.frontend.patterns import unnumbered
from bundlescan.ir.terms import (
    UNDEFINED,
    BinaryTerm,
    ChoiceTerm,
    Constant,
    CounterTerm,
    Expression,
    FieldTerm,
    GlobalTerm,
    MemberTerm,
    Slot,
    Term,
    UnaryTerm,
    VaryingTerm,
)
from bundlescan.model.facts import LOGIC

MOST_ATOMS = 10
COMMENT = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|//.*|/\*[\s\S]*?\*/""")
VARIABLE = re.compile(r"""["](?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?<!\.)\.[\w$]+|([\w$]+)""")
"""Only the group is one. The other branches step over strings and keys."""
LONGEST_TEXT = 400
type Logic = int | tuple[Logic] | tuple[Logic, Logic, Logic]
"""True, False, an atom's number, (negated,) or (test, then, otherwise)."""


def deciding_tests(cycle: Cycle) -> list[tuple[Test, bool]]:
    """The loop's own test, else those that involve its cap. Each comes with the result that lets the loop go on."""
    own = cycle.head or cycle.tail
    found = {(test.frame, test.start): (test, True) for test in own if test.term is not True}
    if not any(test in cycle.values for test in cycle.head + cycle.tail):
        ways = [(event.tests[:1], False) for event in cycle.exits]
        ways += [(tests, True) for tests in (*cycle.repeats, *(event.tests for event in cycle.model_calls))]
        for tests, goes_on in ways:
            for test in tests:
                if test in cycle.values:
                    found.setdefault((test.frame, test.start), (test, goes_on))
    return [*found.values()]


def text_of(tests: list[tuple[Test, bool]]) -> str:
    def is_negated(test: Test) -> bool:
        return type(test.term) is UnaryTerm and test.term.kind == "not"

    return predicate_text(
        [(test.frame.unit.text[test.start : test.end], goes_on != is_negated(test)) for test, goes_on in tests]
    )


def predicate_text(tests: list[tuple[bytes, bool]]) -> str:
    """From the source of each test, with the result that lets the loop go on."""
    texts = []
    for code, goes_on in tests:
        source = COMMENT.sub(lambda match: match[1] or "", code.decode(errors="replace"))
        source = re.sub(r"([(\[]) | (?=[)\]])", r"\1", " ".join(source.split())).removesuffix(";")
        is_wrapped = source.startswith("(") and source.endswith(")") and _balanced(source[1:-1])
        source = source[1:-1] if is_wrapped else source
        texts.append(f"!({source})" if not goes_on else f"({source})" if "||" in source and tests[1:] else source)
    text = _renumbered(" && ".join(texts) or "true")
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"


def _renumbered(text: str) -> str:
    """Without a bundler's numbers, except to tell two variables of one name apart."""
    alike: dict[str, list[str]] = {}

    def plain(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        names = alike.setdefault(stem := unnumbered(match[1]), [])
        names += [] if match[1] in names else [match[1]]
        return f"{stem}{names.index(match[1]) + 1}" if match[1] != names[0] else stem

    return VARIABLE.sub(plain, text)


def _balanced(text: str) -> bool:
    depth = 0
    for character in text:
        depth += {"(": 1, ")": -1}.get(character, 0)
        if depth < 0:
            return False
    return True


class Fingerprint:
    """Of the truth table: how many rows hold, and in how many of those each kind of atom does.

    Its second half leaves out how the count is tested, which the numbers of calls show. It is empty where a flag stands
    for tests that are made elsewhere.
    """

    def __init__(self, tests: list[tuple[Test, bool]]) -> None:
        self._atoms: dict[tuple[Frame, Term], int] = {}
        self._formulas = [(self._formula(test.frame, test.term, 0), goes_on) for test, goes_on in tests]

    def _formula(self, frame: Frame, term: Term, depth: int) -> Logic:
        term = _opened(term)
        if not isinstance(term, Expression):
            return bool(term) and term is not UNDEFINED
        if type(term) is UnaryTerm and term.kind == "not":
            return (self._formula(frame, term.operand, depth),)
        if type(term) is BinaryTerm and term.operator == "<=":  # They differ for an absent cap, which the counts show.
            return (self._formula(frame, BinaryTerm("<", term.right, term.left), depth),)
        if type(term) is ChoiceTerm and depth < 6 and len(self._atoms) < MOST_ATOMS - 2:
            test, then, otherwise = (self._formula(frame, x, depth + 1) for x in (term.test, term.then, term.otherwise))
            return test, then, otherwise
        return self._atoms.setdefault((frame, term), min(len(self._atoms), MOST_ATOMS))

    def _holds(self, formula: Logic, row: tuple[bool, ...]) -> bool:
        if isinstance(formula, int):
            return formula if isinstance(formula, bool) else row[formula]
        if len(formula) == 1:
            return not self._holds(formula[0], row)
        return self._holds(formula[1] if self._holds(formula[0], row) else formula[2], row)

    def __str__(self) -> str:
        count = min(len(self._atoms), MOST_ATOMS + 1)
        rows = {
            row
            for row in product((False, True), repeat=count)
            if all(self._holds(formula, row) == goes_on for formula, goes_on in self._formulas)
        }
        whole, shapes, logic = len(rows) / 2**count, [], []
        for (frame, term), index in self._atoms.items():
            if any((*row[:index], not row[index], *row[index + 1 :]) not in rows for row in rows):
                share = sum(row[index] for row in rows) / 2**count
                shapes.append(f"{_shape(frame, term)}:{share}")
                logic.append(f"count:{max(share, whole - share)}" if _counts(term) else shapes[-1])
        has_flag = any(type(term) is VaryingTerm for _, term in self._atoms)
        return LOGIC.join(
            [" ".join([str(whole), *sorted(shapes)]), "" if has_flag else " ".join([str(whole), *sorted(logic)])]
        )


def _counts(term: Term) -> bool:
    term = _opened(term)
    return type(term) is CounterTerm or (type(term) is BinaryTerm and (_counts(term.left) or _counts(term.right)))


def _opened(term: Term) -> Constant | Expression:
    while isinstance(term, FieldTerm | Slot):
        term = term.read if isinstance(term, FieldTerm) else term.term
    return term


def _shape(frame: Frame, term: Term, depth: int = 0) -> str:
    """An atom without its names."""
    term = _opened(term)
    if type(term) is GlobalTerm and not isinstance(value := frame.evaluate(term), Symbolic):
        term = value
    if not isinstance(term, Expression):
        return as_text(term) if depth < 2 or type(term) is float else "_"
    if type(term) is BinaryTerm and depth < 2:
        sides = [_shape(frame, side, depth + 1) for side in (term.left, term.right)]
        return f"({term.operator} {' '.join(sorted(sides) if term.operator in ('===', '==', '+') else sides)})"
    if type(term) is UnaryTerm and term.kind in ("nullish", "undefined"):
        return term.kind
    return str(term.key) if type(term) is MemberTerm and term.key in ("length", "size") else "_"
