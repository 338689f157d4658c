import pytest

from bundlescan.frontend.typescript import to_javascript
from tests.frontend.facts import defaults

READ = "export function run(o: Options = {}) { return o.size ?? %s }"


def of_typescript(code, path="index.ts"):
    javascript = to_javascript(code.encode(), path)
    assert javascript.count(b"\n") == code.count("\n")
    return defaults(javascript)


@pytest.mark.parametrize(
    ("before", "fallback"),
    [
        ("", "(5 as unknown as number)! satisfies number"),
        ("const a = 5 as z.core.N, b = a as z.core.deep.N<5>[] | z.core.M", "b satisfies z.core.N"),
        ("", "(<T,>(x: T): T => <T>x)<number>(5)"),
        ("const make = () => <Sizes>{ size: 5 };", "make().size"),
        ("enum Size { Small = 4, Large }", "Size.Large"),
        ("const enum Size { A, B, C = 4, Both = B | C }", "Size.Both"),
        ("enum Size { A = 2 * 2, 'b-c', }", "Size['b-c']"),
        ("enum Size { A = 1 }\nenum Size { B = 4 }", "Size.A + Size.B"),
        ("namespace A.B { export const size: number = 5; export interface I {} }", "A.B.size"),
        ("namespace A { export enum E { X = 5 } }\nimport E = A.E", "E.X"),
        ("namespace A { export function f() { return 5 } export const { a, b: c } = { a: 1, b: 5 } }", "A.c"),
        ("function f(a: string): 5\nfunction f(this: Window, a?: any): a is 5 { return a }", "f(5)"),
        ("class A { constructor(private readonly n = 5) {} }", "new A().n"),
        ("class A { m = this.n; constructor(@Inject(X as Y) public n: number) {} }", "new A(5).m"),
        ("class P {}\nclass A extends P<T> implements I { constructor(public n) { super()\n} }", "new A(5).n"),
        ("abstract class A<in out T> { abstract n: 1; declare m: 2; [k: string]: 3; static x?: 5 = 5 }", "A.x"),
        ("@sealed class A { @field() static accessor x = 5 }", "A.x"),
        ("declare const n: 1\ndeclare global { var n: 2 }\ntype N = import('a').N<1>[]\nconst n = 5", "n"),
        ("const n = 5, all = await original<typeof import('ai')>()", "n"),
        ("interface F {\n  (a: 1): void\n  <A>(a: A): void\n}\nconst n = 5", "n"),
        ("const tag = (texts, n) => n", "tag<Row[]>`a${5}b`"),
    ],
)
def test_typescript_means_what_tsc_makes_of_it(before, fallback):
    assert of_typescript(f"{before}\n{READ % fallback}")["run.size"] == "5"


def test_an_enum_maps_numbers_back_to_names():
    assert of_typescript("enum Size { A, B }\n" + READ % "Size[1]") == {"run.size": '"B"'}


def test_an_assignment_to_export_is_commonjs():
    code = "import fs = require('fs')\nexport = { run(o: O) { return o.size ?? 5 } }"
    assert of_typescript(code) == {"run.size": "5"}


@pytest.mark.parametrize(
    "line",
    [
        "import type { A } from 'a'",
        "import { type A, type B } from 'a'",
        "import type A = require('a')",
        "export type { A } from 'a'",
        "export type * from 'a'",
        "export namespace A { export type B = import('a').B; namespace C { interface D {} } }",
        "export { type A } from 'a'",
    ],
)
def test_an_import_of_types_loads_nothing(line):
    assert to_javascript(line.encode(), "a.ts").strip(b"; ") == b""


@pytest.mark.parametrize(
    "element",
    [
        "<Pick<number> value={5} extends='a' />",
        "<ui.Pick {...{ value: 5 }} flag></ui.Pick>",
        "<Child>\n  {/* nothing */}\n  {5}\n</Child>",
    ],
)
def test_an_element_is_a_call_with_props(element):
    code = "const Pick = (p: P) => p.value, Child = (p: P) => p.children, ui = { Pick }\n" + READ % element
    assert of_typescript(code, "index.tsx") == {"run.size": "5"}
