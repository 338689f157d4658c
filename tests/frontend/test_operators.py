import pytest

from tests.frontend.facts import defaults


@pytest.mark.parametrize(
    ("test", "holds"),
    [("1 >= undefined", False), ("NaN <= 1", False), ("null >= 0", True), ("2 >= 2", True), ("'b' <= 'a'", False)],
)
def test_at_least_is_not_the_opposite_of_less(test, holds):
    found = defaults(f"export const run = (o) => o.size ?? ({test} ? 1 : 2)")
    assert found == {"run.size": "1" if holds else "2"}


def test_a_deleted_key_is_no_default():
    code = "const D = { size: 1, depth: 2 }; delete D.size; export const run = (o) => use({ ...D, ...o })"
    assert defaults(code) == {"run.depth": "2", "D.depth": "2"}


def test_a_deleted_key_lets_an_earlier_one_through():
    code = "const A = { size: 1 }, B = { size: 2 }; delete B.size; export const run = (o) => use({ ...A, ...B, ...o })"
    assert defaults(code) == {"run.size": "1"}


def test_an_instance_keeps_its_methods_when_a_field_is_deleted():
    code = "export class A { constructor(o) { this.o = o; delete this.x } run() { return this.o.size ?? 1 } }"
    assert defaults(code) == {"A.size": "1"}


@pytest.mark.parametrize(
    "loop",
    [
        "for (const [key, row] of Object.entries(table)) if (o[key] === undefined) o[key] = row.default",
        "for (const key in table) if (o[key] === undefined) o[key] = table[key].default",
    ],
)
def test_a_helper_may_fill_in_defaults_from_a_schema(loop):
    code = f"""const S = {{ properties: {{ size: {{ type: "number", default: 5 }}, name: {{ type: "string" }} }} }};
    function fill(table, o) {{ {loop}; return o }}
    export const run = (o) => fill(S.properties, o)"""
    assert defaults(code) == {"run.size": "5"}
