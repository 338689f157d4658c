"""Wherever the evaluator works out a constant, Node gives the same."""

import json
import random

import pytest

from bundlescan.analyses import Analyzer
from tests.analyses.analysis import release, rules
from tests.support.node import ask_npm

NUMBERS = "0 1 2 3 7 -1 -8 0.5 -2.5 1.5 31 32 255 1e21 1e-7 0.000001 123456789012 2147483648 NaN Infinity".split()  # noqa: SIM905
TEXTS = ["", " ", "0", "1", "10", "08", "0x1F", "0b11", "1e3", ".5", "1_0", " 12 ", "-3px", "abc", "a,b", "Infinity"]
TEXTS += ["inf", "nan", "é😀", "\uffff", "A b "]
ATOMS = [*(f"({each})" for each in NUMBERS), *map(json.dumps, TEXTS), "true", "false", "null", "undefined"]
OPERATORS = "+ - * / % | & ^ << >> >>> < <= > >= == != === !== && || ??".split()  # noqa: SIM905
FUNCTIONS = """Number String Boolean parseInt parseFloat isNaN isFinite Number.isNaN Number.isFinite Number.isInteger
    Number.isSafeInteger Math.sqrt Math.abs Math.ceil Math.floor Math.round Math.trunc Array.isArray""".split()  # noqa: SIM905
FORMS = [
    *(f"({{}} {each} {{}})" for each in OPERATORS),
    *(f"{each}({{}})" for each in FUNCTIONS),
    *("(!{})", "(-{})", "(+{})", "(~{})", "(typeof {})", "({} ? {} : {})", "`${{{}}}-${{{}}}`", "({} ** 2)"),
    *("parseInt({}, 8)", "parseInt({}, {})", "Math.max({}, {})", "Math.min({}, {}, {})", "Math.pow({}, -1)"),
    *("String({}).length", "String({}).trim()", "String({}).slice({})", "String({}).slice(1, -1)"),
    *("String({}).indexOf({})", "String({}).includes({})", "String({}).startsWith({})", "String({}).toUpperCase()"),
    *("String({}).replace({}, {})", "String({}).concat({})", 'String({}).split(",").length', "String({}).repeat(2)"),
    *("[{}, {}].at({})", "[{}, {}].join()", "[{}, 5].concat({}, [1]).length", "[1, {}].find((x) => x > {})"),
    *("[{}, {}].filter((x) => x).length", "[{}, 2].map((x, i) => x + i)[1]", "[{}, {}].every((x) => x < 3)"),
    *('new Map([["a", {}], ["b", {}]]).get("b")', "Object.values({{ a: {}, b: {} }})[1]", "[1, 2].includes({})"),
]
SHOW = 'data.map((code) => { const x = eval(code); return typeof x === "string" ? JSON.stringify(x) : String(x) })'


def expression(chance, depth):
    if not depth:
        return chance.choice(ATOMS)
    form = chance.choice(FORMS)
    return form.format(*(expression(chance, chance.randrange(depth)) for _ in range(form.count("{}"))))


@pytest.mark.node
@pytest.mark.parametrize("seed", range(2))
def test_a_constant_has_the_value_that_node_gives(seed):
    chance = random.Random(seed)
    expressions = [expression(chance, chance.randint(1, 3)) for _ in range(2500)]
    code = "\n".join(f"export const C{index} = {each};" for index, each in enumerate(expressions))
    findings = Analyzer(rules()).analyze(release(code)).findings
    stated = {expressions[int(each.owner[1:])]: each.value for each in findings if not each.computed}
    real = dict(zip(stated, ask_npm(f"return {SHOW}", [*stated]), strict=True))
    assert {code: (value, real[code]) for code, value in stated.items() if value != real[code]} == {}
    assert len(stated) > 0.8 * len(set(expressions))
