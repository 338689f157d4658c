import pytest

from tests.analyses.analysis import findings, values

RESOLVED = {
    "6e5": "600000",
    "!0": "true",
    "1 / 0": "Infinity",
    "'text'": '"text"',
    "10 * MINUTE": "600000",
    "LIMITS.size": "1024",
    "Number.MAX_SAFE_INTEGER": "9007199254740991",
    "Math.max(2, 3)": "3",
    "`v${1 + 1}`": '"v2"',
    "[1, MINUTE]": "[1, 60000]",
    "twice(4)": "8",
}


@pytest.mark.parametrize(("written", "value"), RESOLVED.items())
def test_a_value_is_resolved(written, value):
    code = f"""
        const MINUTE = 60 * 1000, LIMITS = Object.freeze({{ size: 1 << 10 }});
        const twice = (n) => n * 2;
        export function f({{ size = {written} }}) {{ use(size) }}"""
    assert values(code) == {"f.size": value}


def test_a_constant_is_followed_through_re_exports():
    files = {
        "index.js": "import { WAIT as w } from './all.js'; export const f = (options) => use(options.wait ?? w);",
        "all.js": "export * from './limits.js';",
        "limits.js": "const base = 5; export const WAIT = base * 2;",
    }
    assert values(files) == {"f.wait": "10"}


def test_a_call_goes_by_its_public_name():
    code = """function a(n) { return (x) => x === n } function b({ until = a(1) }) { until() }
        export { a as countIs, b as f }"""
    assert values(code) == {"f.until": "countIs(1)"}


FORWARDED = {
    "whole": ("export const f = (options) => inner(options)", {"f.size": "5"}),
    "spread": ("export const f = (options) => inner({ ...options, other: 1 })", {"f.size": "5"}),
    "rest": ("export const f = ({ other, ...rest }) => inner(rest)", {"f.size": "5"}),
    "renamed": ("export const f = ({ width }) => inner({ size: width })", {"f.width": "5"}),
    "nested": ("export const f = (options) => inner(options.page)", {"f.page.size": "5"}),
    "overridden": ("export const f = (options) => inner({ ...options, size: 1 })", {}),
    "taken out": ("export const f = ({ size, ...rest }) => inner(rest)", {}),
    "the outer one wins": ("export const f = ({ size = 9 }) => inner({ size })", {"f.size": "9"}),
    "through this": (
        "export class C { constructor(options) { this.options = options } run() { inner(this.options) } }",
        {"C.size": "5"},
    ),
    "to a base class": (
        "class B { constructor(o) { inner(o) } } export class C extends B { constructor(o) { super(o) } }",
        {"C.size": "5"},
    ),
    "on a branch that the call rules out": (
        """function open(address, options) { if (address !== null) inner(options) }
           export const f = (options) => open(null, options);
           export const g = (address, options) => open(address, options);""",
        {"g.size": "5"},
    ),
}


@pytest.mark.parametrize(("code", "expected"), FORWARDED.values(), ids=FORWARDED)
def test_an_option_is_followed(code, expected):
    assert values(f"function inner({{ size = 5 }}) {{ use(size) }}\n{code}") == expected


SHADOWED = {
    "local": ("export function f(o) { const N = 2; use(o.size ?? N) }", "2"),
    "block that has ended": ("export function f(o) { { const N = 2; use(N) } use(o.size ?? N) }", "1"),
    "parameter of another function": ("export function f(o) { list.map((N) => N); use(o.size ?? N) }", "1"),
    "global": ("const Number = { EPSILON: 3 }; export function f(o) { use(o.size ?? Number.EPSILON) }", "3"),
}


@pytest.mark.parametrize(("code", "value"), SHADOWED.values(), ids=SHADOWED)
def test_a_name_means_its_nearest_binding(code, value):
    assert values(f"const N = 1;\n{code}") == {"f.size": value}


def twins(esm, cjs):
    files = {
        "index.mjs": f"export function f(o) {{ use(o.size ?? {esm}) }}",
        "index.cjs": f"exports.f = function (o) {{ var _a; use((_a = o.size) != null ? _a : {cjs}) }}",
    }
    (finding,) = findings(files, "default", exports={"import": "./index.mjs", "require": "./index.cjs"}).values()
    return finding


def test_twins_that_agree_are_one_finding():
    finding = twins("1000", "1e3")
    assert [place.file for place in finding.locations] == ["index.mjs", "index.cjs"]
    assert not finding.variants


def test_twins_that_disagree_say_so():
    finding = twins("1", "2")
    assert (finding.value, [(each.value, each.location.file) for each in finding.variants]) == (
        "1",
        [("2", "index.cjs")],
    )


def test_ambient_settings_are_empty():
    code = """import { storage } from "context";
        export function f(o) { use(o.depth ?? storage.getStore()?.depth ?? 25) }"""
    assert values(code) == {"f.depth": "25"}


def test_a_long_choice_shows_its_results_and_still_tells_a_change():
    def value(last):
        tests = " || ".join(f'o.model.includes("a-rather-long-model-name-{n}")' for n in (*range(9), last))
        return findings(f"export function f(o) {{ use(o.maxTokens ?? ({tests} ? 8 : 4)) }}", "default")["f.maxTokens"]

    one, other = value("x"), value("y")
    assert one.computed
    assert one.value.startswith("… ? 8 : 4#")
    assert one.value != other.value


def test_a_method_inherits_only_the_same_named_option():
    code = """export class C {
        constructor(options) { this.options = options }
        send(options) { use(options.timeout ?? this.options.timeout, options.model ?? this.options.fallback) }
        swap(model) { use(model ?? this.options.model) }
    }"""
    assert values(code) == {"C.send.timeout": "this.timeout"}


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ('typeof agent?.timeout === "number"', {}),
        ('ready && typeof agent.timeout == "number"', {}),
        ('typeof agent.timeout !== "number"', {"f.agent.timeout": "7"}),
        ('typeof agent.timeout === "object"', {"f.agent.timeout": "7"}),
        ('typeof agent.size === "number"', {"f.agent.timeout": "7"}),
    ],
)
def test_a_fallback_behind_a_test_of_its_type_never_applies(test, expected):
    code = f"export function f({{ agent, ready }}) {{ if ({test}) use(agent.timeout ?? 7) }}"
    assert values(code) == expected
