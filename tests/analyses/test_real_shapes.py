"""Shapes that popular packages have, and that must not cost the facts of a whole release."""

import pytest

from tests.analyses.analysis import calls, findings, values

SHAPES = {
    "an instance as the module": (
        "function M() {} M.prototype.go = function (o) { return o.size || 5 };"
        "const m = module.exports = exports = new M();",
        "go.size",
    ),
    "a variable named like a keyword": (
        "export function go(o) { let using = ''; if (o.a) { using += (using ? ',' : '') } return o.size ?? 5 }",
        "go.size",
    ),
    "methods that write to their object and call each other": (
        "const res = {}; res.send = function (o) { if (o.a) this.a = 1; return o.json ? this.json(o) : o.size ?? 5 };"
        "res.json = function (o) { if (o.b) this.b = 1; return this.send(o) }; exports.res = res;",
        "res.json.size",
    ),
    "a merge that only fills gaps": (
        "function fill(o, ...all) { for (const s of all) for (const k in s) if (o[k] === undefined) o[k] = s[k];"
        "return o } export const go = (options) => fill({}, options, { size: 5 });",
        "go.size",
    ),
    "a merge that reads each source by its index": (
        "function extend(o) { for (var i = 1; i < arguments.length; i++) for (var k in arguments[i])"
        "o[k] = arguments[i][k]; return o } export const go = (options) => extend({}, { size: 5 }, options);",
        "go.size",
    ),
    "a merge that may stop after its first source": (
        "function fill(o, ...all) { let count = all.length; if (all[2] && isCallback(all[2])) count = 1;"
        "for (let i = 0; i < count; i++) for (const k in all[i]) if (o[k] === undefined) o[k] = all[i][k];"
        "return o } export const go = (options) => fill({}, options, { size: 5 }, other());",
        "go.size",
    ),
    "a merge that fills gaps, among other keys": (
        "function fill(o, s) { for (const k in s) if (o[k] === undefined || odd(o, k)) o[k] = s[k]; return o }"
        "export const go = (options) => fill({ ...options }, { size: 5 });",
        "go.size",
    ),
    "a static read through the constructor": (
        "class A { constructor(o) { this.size = o.size ?? this.constructor.SIZE } } A.SIZE = 3;"
        "export class B extends A {} B.SIZE = 5;",
        "B.size",
    ),
    "a function as the module": ("module.exports = function wrapper(o) { return o.size ?? 5 }", "pkg.size"),
    "a static that a class expression reads through its own name": (
        "var A = class _A { constructor(o) { this.size = o.size ?? _A.SIZE } }; A.SIZE = 5; export { A };",
        "A.size",
    ),
    "the first of two objects of options": (
        "export const go = (a, b) => send({ size: 5, ...a, ...b.more })",
        "go.size",
    ),
    "a wrapped module that fills in its exports through a variable": (
        "var __commonJS = (cb, mod) => function () {}; var load = __commonJS({ 'a.js'(exports, module) {"
        "var app = exports = module.exports = {}; app.go = function (o) { return o.size ?? 5 } } });"
        "module.exports = load();",
        "go.size",
    ),
    "a helper that asks whether it was given a default": (
        "function whole(n, fallback) { if (!Number.isInteger(n)) { if (fallback !== undefined) return fallback;"
        "throw new Error() } return n } export const go = (o) => whole(o.size, 5);",
        "go.size",
    ),
    "seconds that become milliseconds": (
        "export const go = (o) => send({ ms: o?.seconds != null ? o.seconds * 1000 : 5000 })",
        "go.seconds",
    ),
    "options that come through a callback": (
        "function load(o, done) { done(null, o) } export function go(o) { load(o, (e, all) => send(all.size ?? 5)) }",
        "go.size",
    ),
    "a function that returns itself": (
        "export function go(o) { let x = o.a ? get() : o; x.b = 1; function get() { return x } return x.size ?? 5 }",
        "go.size",
    ),
}


@pytest.mark.parametrize(("code", "name"), SHAPES.values(), ids=SHAPES)
def test_the_default_is_found(code, name):
    assert values(code).get(name) == "5"


def test_a_default_that_equals_the_version_keeps_its_value():
    assert values('export const go = (o) => o.api ?? "1.0.0"') == {"go.api": '"1.0.0"'}


def test_a_conditional_spread_gives_its_test_no_options():
    assert values("export const go = (o) => send({ size: 5, ...(o.name && { name: o.name }) })") == {}


@pytest.mark.parametrize(
    ("fallback", "place"), [("SIZE", ("sizes.js", 2)), ("defaults.size", ("index.js", 4)), ("5", None)]
)
def test_a_fallback_that_names_a_constant_points_at_it(fallback, place):
    index = f"""import {{ SIZE }} from "./sizes.js";
const defaults = {{
  other: 1,
  size: 5,
}};
export const go = (o) => o.size ?? {fallback};"""
    found = findings({"index.js": index, "sizes.js": "\nexport const SIZE = 5;"}, "default")["go.size"].defined_at
    assert (found and (found.file, found.line)) == place


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (o.trim == null || o.trim) trim()", {"go.trim": "true"}),
        ("return { sync: !!o && o.sync }", {"go.sync": "false"}),
        ("this.wait = o.wait === undefined ? true : Boolean(o.wait)", {"go.wait": "true"}),
        ("return o.stale || o.data === undefined", {}),
        ("const make = (state = {}) => state; if (o.state) return make(o.state)", {}),
        ("return !!o.stale || isOld(o.data)", {}),
        ("if (start(), o.port || o.server) listen()", {}),
        ("let { started = false } = o; started || (started = true, run())", {"go.started": "false"}),
        ("send(Object.assign({ size: 5 }, o.name && { name: o.name }))", {}),
    ],
)
def test_what_a_minifier_leaves_of_a_test(body, expected):
    assert values(f"export function go(o) {{ {body} }}") == expected


@pytest.mark.parametrize(
    "body",
    [
        "let n = 0; while (n < maxSteps) { await model.doGenerate(messages); n++; for (const one of all) run(one) }",
        "let n = 0; { let n = 7; log(n) } while (n < maxSteps) { await model.doGenerate(messages); n++ }",
        "for (let n = 0; n < maxSteps; n++) await callModel2(messages);",
        "for (let n = 0; n < maxSteps && (await model.doGenerate(messages), !model.done); n++);",
    ],
)
def test_a_minified_loop_is_counted(body):
    code = f"export async function go({{ model, messages, maxSteps = 4 }}) {{ {body} }}"
    assert calls(code)["go.maxSteps"][:2] == (4, 0)


def test_a_computed_default_means_the_same_as_branches_and_as_one_expression():
    def meaning(body):
        code = f"function most(m) {{ {body} }} export const go = (o) => o.maxTokens ?? most(o.model)"
        return findings(code, "default")["go.maxTokens"].meaning

    branches = "if (m.includes('a') || m.includes('b')) return 9; else if (m.includes('c')) return 7; else return 5"
    assert meaning(branches) == '5 by  | 7 by includes "c" | 9 by includes "a" | 9 by includes "b"'
    assert meaning("return m.includes('a') || m.includes('b') ? 9 : m.includes('c') ? 7 : 5") == meaning(branches)
    assert meaning("return m.includes('a') ? 9 : m.includes('b') || m.includes('c') ? 7 : 5") != meaning(branches)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('let mode = o.mode ?? "auto"; if (mode === "auto") mode = "fast"; use(mode)', {"go.mode": '"auto"'}),
        ('use((typeof o.voice === "string" ? o.voice : o.voice?.id) ?? "ann")', {"go.voice.id": '"ann"'}),
        ("use({ id: o.a ? o.id : other(), ...(o.tag ? { tag: o.tag } : {}) })", {"go.id": None}),
        ("use(o.size ?? (await [4, 5].map((n) => n * 2)))", {"go.size": "[8, 10]"}),
        ("use(o.id ?? (0).toString(36))", {"go.id": "(0).toString(36)"}),
    ],
)
def test_the_fallback_that_a_caller_gets(body, expected):
    found = values(f"export async function go(o) {{ {body} }}")
    assert {name: found.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("index", "scripts"),
    [
        (
            'const all = require("./scripts"); exports.load = (scripts) => use(scripts || all)',
            'Object.defineProperty(exports, "__esModule", { value: true }); exports.add = { text: "%s" }',
        ),
        (
            'import * as all from "./scripts"; export const load = (scripts) => use(scripts || all)',
            'export const add = { text: "%s" }',
        ),
    ],
)
def test_a_module_as_a_default_does_not_change_with_its_contents(index, scripts):
    old, new = (findings({"index.js": index, "scripts.js": scripts % text}, "default") for text in ("a", "b"))
    assert old["load.scripts"].computed
    assert old["load.scripts"] == new["load.scripts"]
