"""Deep or cyclic code ends in the right result or in a gap."""

import pytest

from bundlescan.frontend.outline import DEEPEST
from tests.frontend.facts import analyse, defaults, values

RUN = "\nexport const run = (options) => options.size ?? N;"
N = 10_000


def test_a_sum_of_10000_terms():
    assert defaults("const N = " + "+".join(["1"] * N) + RUN) == {"run.size": "10000"}


def test_10000_nested_arrays():
    assert defaults(f"const A = {'[' * N}5{']' * N}, N = A[0][0].length{RUN}") == {"run.size": "1"}


def test_10000_parentheses():
    assert defaults(f"const N = {'(' * N}5{')' * N}{RUN}") == {"run.size": "5"}


def test_a_chain_of_constants():
    chain = "".join(f"const c{n + 1} = c{n} + 1;\n" for n in range(2000))
    assert defaults(f"const c0 = 0;\n{chain}const N = c2000;{RUN}") == {"run.size": "2000"}


@pytest.mark.parametrize(
    "deep",
    [
        "[" * DEEPEST + "]" * DEEPEST,
        "+".join(["1"] * 10 * DEEPEST),
        "() => " * 2 * DEEPEST + "1",
    ],
    ids=["arrays", "sum", "functions"],
)
def test_a_statement_beyond_the_limits_is_a_gap(deep):
    facts = analyse(f"const N = 5;{RUN}\nexport const deep = {deep};")
    assert [gap.reason[:6] for gap in facts.gaps] == ["line 3"]
    assert values(facts) == {"run.size": "5"}


@pytest.mark.parametrize(
    "cycle",
    [
        "const N = M + 1, M = N + 1;",
        "const N = N;",
        "const N = f(); function f() { return g() } function g() { return f() }",
        "const table = { get size() { return table.size } }, N = table.size;",
        "class A extends B {} class B extends A {} const N = new A().size;",
        "import { N } from './index.js'; export { N };",
    ],
)
def test_a_cycle_gives_no_number(cycle):
    facts = analyse(cycle + RUN + "\nexport const stop = ({ limit = 3 }) => limit;")
    assert not facts.gaps
    assert {each.option: each.value for each in facts.findings if not each.computed} == {"limit": "3"}


def test_modules_that_re_export_each_other():
    other = "export * from './index.js'; export { gone } from './index.js'; export const N = 5;"
    index = "import { N } from './index.js'; export * from './other.js'; export { gone } from './other.js';"
    assert defaults(index + RUN, other=other) == {"run.size": "5", "N.None": "5"}


def test_modules_that_require_each_other():
    index = "const other = require('./other'); exports.run = (options) => options.size ?? other.N;"
    assert defaults(index, other="require('./index'); exports.N = 5;") == {"run.size": "5"}
