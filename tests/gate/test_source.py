import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundlescan.gate.source import search
from bundlescan.gate.source.internals import Internals
from bundlescan.gate.source.search import Sources, is_source

IMPORT = 'import { run, Agent, count } from "sdk";\n'


def uses(code, name="app.ts", **others):
    files = {name: code} | {f"{stem}.ts": text for stem, text in others.items()}
    return Sources({path: text.encode() for path, text in files.items()}).uses("sdk")


def seen(code, name="app.ts"):
    return {(use.kind, ".".join(use.path)) for use in uses(code, name) if use.kind != "read"}


@pytest.mark.parametrize(
    "code",
    [
        'import { run } from "sdk"; run()',
        "import { run as go } from 'sdk'; await go<string>()",
        'import * as sdk from "sdk"; sdk.run()',
        'import sdk from "sdk"; sdk["run"]?.()',
        'import sdk, { type Run } from "sdk"; sdk.default.run!()',
        'import { run } from "sdk/deep"; run()',
        'import sdk = require("sdk"); sdk.run()',
        'const sdk = require("sdk"); const go = sdk.run; go()',
        'const { run: go = null } = require("sdk"); (0, go)()',
        'const { other, ...rest } = require("sdk"); rest.run()',
        "require(`sdk`).run()",
        'let sdk; try { sdk = require("sdk") } catch {} sdk.run()',
        'const { run } = await import("sdk"); run()',
        'import("sdk").then(({ run }) => { run() })',
        'import("sdk").then(sdk => { sdk.run() })',
        'const load = createRequire(import.meta.url); load("sdk").run()',
        'var sdk = __importStar(require("sdk")); (sdk as any).run()',
        '\ufeffimport { run } from "sdk";\r\nrun()\r\n',
        'import { run } from "sdk"; run(); function f(run) { run.other(); keep(run) }',
        'import { run } from "sdk"; type Options = Parameters<typeof run>; run() // keep(run)',
    ],
)
def test_every_way_to_import_leads_to_the_call(code):
    assert seen(code) == {("call", "run")}


@pytest.mark.parametrize("name", ["app.jsx", "app.js", "app.tsx"])
def test_jsx(name):
    code = IMPORT + "const App = () => <Agent steps={2} onClick={() => { run() }}></Agent>"
    assert seen(code, name) == {("call", "run"), ("call", "Agent")}


def test_a_component_file_is_read_for_its_script():
    found = uses(f'<template>\n<p>"</p></template>\n<script lang="ts">\n{IMPORT}run()</script>', "app.vue")
    assert [(use.kind, use.line) for use in found if use.kind != "read"] == [("call", 5), ("escape", 1)]


@pytest.mark.parametrize(
    "code",
    [
        "new Agent().run()",
        "const agent: Agent = new Agent(); async function f() { await agent.run() }",
        "class A { #agent = new Agent(); f() { this.#agent.run() } }",
        "class A { private agent: Agent; constructor() { this.agent = new Agent() } f() { this.agent.run() } }",
    ],
)
def test_instances(code):
    assert seen(IMPORT + code) == {("call", "Agent"), ("call", "Agent.run")}


@pytest.mark.parametrize(
    ("code", "path"),
    [
        (IMPORT + "wrap(run)", "run"),
        (IMPORT + "const table = { run }", "run"),
        (IMPORT + "run.call(null, {})", "run"),
        (IMPORT + "export { run }", "run"),
        (IMPORT + "export const agent = new Agent()", "Agent"),
        (IMPORT + "const make = () => new Agent()", "Agent"),
        (IMPORT + "class Mine extends Agent {}", "Agent"),
        (IMPORT + "class A { agent = new Agent() }", "Agent"),
        (IMPORT + "globalThis.go = run", "run"),
        ('if (x) { var { run } = require("sdk") }', "run"),
        ('export { run as go } from "sdk"', "run"),
        ('export * from "sdk"', ""),
        ('module.exports = require("sdk")', ""),
        ('import "sdk/register"', ""),
        ('import * as sdk from "sdk"; sdk[name]()', ""),
        ('const name = "sdk"; await import(name)', ""),
    ],
)
def test_what_cannot_be_followed_is_an_escape(code, path):
    assert ("escape", path) in seen(code)


@pytest.mark.parametrize(
    "code", ['import type { run } from "sdk"', 'import { run } from "sdk-extra"; run()', 'f({ a: "sdk" }) // "sdk"']
)
def test_what_is_no_import(code):
    assert uses(code) == []


def test_an_exported_instance_is_followed_into_other_files():
    found = uses(
        IMPORT + "export const agent = new Agent()",
        "lib/agent.ts",
        index='export * from "./lib/agent.js"',
        page='import { agent } from "@/lib/agent"\nagent.run()',
        other='import { agent } from "./agent"\nagent.run()',
    )
    assert {(use.file, use.line) for use in found if use.path == ("Agent", "run")} == {("page.ts", 2)}


def test_a_broken_statement_that_could_hide_a_call_is_reported():
    assert "unread" in dict(seen(IMPORT + "run({ a: 1, ;"))
    assert "unread" not in dict(seen(IMPORT + "run();\nfunction other() { 1 +* 2 }"))


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("run({ limit: 3 })", "given"),
        ('run("prompt", { "limit": 3 } as const)', "given"),
        ("run(prompt, { limit: count(3) })", "given"),
        ("const limit = 3; run({ limit })", "given"),
        ("const options = { limit: 3 }; console.log(options); run(options); run(options)", "given"),
        ("const base = Object.freeze({ limit: 3 }); run({ ...base, other })", "given"),
        ("const all = { inner: { limit: 3 } }; run(all.inner)", "given"),
        ("run({ ...unknown, limit: 3 })", "given"),
        ("run({ limit: options.limit ?? 3 })", "given"),
        ("run({ limit: Number(process.env.LIMIT) })", "given"),
        ("run(x ? { limit: 1 } : { limit: 2 })", "given"),
        ("run({ limit: null })", "null"),
        ("run()", "undefined"),
        ("run({ other: { limit: 3 } })", "undefined"),
        ("run({ limit: undefined })", "undefined"),
        ("run({ ...(x && { other: 1 }) })", "undefined"),
        ("const o = { limit: 3 }; { const o = {}; run(o) }", "undefined"),
        ("run({ limit: 3, ...unknown })", "unknown"),
        ("run({ [key]: 3 })", "unknown"),
        ("run(...args)", "unknown"),
        ("function f(options) { run(options) }", "unknown"),
        ("function f(limit) { run({ limit }) }", "unknown"),
        ("run({ limit: mine() })", "unknown"),
        ("run({ limit: x ? 3 : undefined })", "unknown"),
        ("run({ ...(x ? { limit: 3 } : {}) })", "unknown"),
        ("let o = { limit: 3 }; o = {}; run(o)", "unknown"),
        ("const o = { limit: 3 }; delete o.limit; run(o)", "unknown"),
        ("const o = { limit: 3 }; const p = o; p.limit = x; run(o)", "unknown"),
        ("const o = { limit: 3 }; change(o); run(o)", "unknown"),
        ("const a = b, b = a; run(a)", "unknown"),
    ],
)
def test_whether_a_call_sets_an_option(code, kind):
    call = next(use for use in uses(IMPORT + code) if use.path == ("run",) and use.kind == "call")
    assert call.option("limit").kind == kind


def test_deep_and_cyclic_code_stays_unsure():
    deep = uses(IMPORT + "run(" + "{..." * 5000 + "{limit: 1}" + "}" * 5000 + ")")
    assert [use.option("limit").kind for use in deep if use.kind == "call"] == ["unknown"]
    assert "escape" in dict(seen(IMPORT + "let a = run; a = a.b().c; a = a.d"))


TOKENS = re.findall(r"\w+|=>|\.+|\S", "run Agent a b (){}[] . ... ,;:= => ? new const this class export then </>")


@given(st.lists(st.sampled_from(TOKENS), max_size=20), st.sampled_from(["app.js", "app.tsx"]))
def test_any_text_gives_uses_on_its_own_lines(tokens, name):
    code = IMPORT + " ".join(tokens)
    assert {use.line for use in uses(code, name)} <= {1, 2}
    assert Internals({name: code.encode()}).mentioned_from([]) == set()


def test_package_manager_files_and_declarations_are_no_source():
    assert [is_source(p) for p in ("a.mts", "a.d.ts", ".yarn/releases/y.cjs", ".pnp.cjs")] == [
        True,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("files", "reaches"),
    [
        ({"i.js": "export function run() {} export function start() { helper() } const helper = () => run()"}, True),
        ({"i.js": "export function run() {} /** run() */ export function start() { log('run') }"}, False),
        ({"i.js": "function a() {} function b() { a() } export { a as run, b as start }"}, True),
        ({"i.js": "function a() {} function b() {} table(exports, { run: () => a, start: () => b })"}, False),
        ({"i.js": "var r = require('./r'); exports.start = () => r.run()", "r.js": "exports.run = () => {}"}, True),
        (
            {"i.js": "import h from './h.js'; export const start = () => h()", "h.js": "export default () => run()"},
            True,
        ),
        ({"i.js": "function run() {} class A { go() { run() } } function start() { new A().go() }"}, True),
        ({"i.js": "function run() {} class A { go() { run() } } function start(other) { other.go() }"}, False),
        ({"i.js": "(function (e) { function run() {} e.start = function () { run() } })(exports)"}, True),
    ],
)
def test_routes_inside_a_package(files, reaches):
    internals = Internals({path: code.encode() for path, code in files.items()})
    mentioned = {name.lstrip(".") for name in internals.mentioned_from(["start"])}
    assert bool(mentioned & internals.spellings("run")) == reaches


def test_each_file_is_parsed_once_a_round_however_many_share_its_name(monkeypatch):
    parsed, trace = [], search._trace
    monkeypatch.setattr(search, "_trace", lambda path, *rest: parsed.append(path) or trace(path, *rest))
    files = {f"m{n}/client.ts": (IMPORT + "export const agent = new Agent();").encode() for n in range(50)}
    imports = (f'import {{ agent as a{n} }} from "./m{n}/client"; a{n}.run();\n' for n in range(50))
    files["app.ts"] = "".join(imports).encode()
    calls = [use.line for use in Sources(files).uses("sdk") if use.path == ("Agent", "run") and use.kind == "call"]
    assert (sorted(calls), sorted(parsed)) == (list(range(1, 51)), sorted(files))
