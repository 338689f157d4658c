"""What the engine finds in a caller's own source."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundlescan.analyses.uses.codebase import Codebase
from bundlescan.gate.reliance import option_in
from bundlescan.ir.terms import UNDEFINED
from bundlescan.modules.sources import Sources, may_be_source
from bundlescan.modules.workspace import Workspace
from bundlescan.runtime.stack import on_deep_stack
from tests.changes.made import rules

IMPORT = 'import { run, Agent, count } from "sdk";\n'


def codebase(files):
    workspace = Workspace({path: text.encode() for path, text in files.items()}, {"sdk", "sdk-extra", "other"})
    return Codebase(Sources(workspace), rules())


def uses(code, name="app.ts", others=None):
    code = codebase({name: code} | (others or {}))
    return on_deep_stack(lambda: code.uses("sdk", lambda path, is_called: path == ("Agent",) or not is_called).uses)


def seen(code, name="app.ts", others=None):
    return {(use.kind, ".".join(use.path)) for use in uses(code, name, others) if use.kind not in ("read", "load")}


def limit(code, others=None):
    """What the first call of `run` may pass as `limit`."""
    call = next(use for use in uses(IMPORT + code, others=others) if use.path == ("run",) and use.kind == "call")
    cases = on_deep_stack(lambda: option_in(call, "limit").cases)
    missing = [case for case in cases if case.value is UNDEFINED]
    if not missing:
        return "set"
    return "absent" if missing == cases else "sometimes" if any(case.is_exact for case in missing) else "unknown"


@pytest.mark.parametrize(
    "code",
    [
        'import { run } from "sdk"; run()',
        "import { run as go } from 'sdk'; await go<string>()",
        'import * as sdk from "sdk"; sdk.run()',
        'import sdk from "sdk"; sdk["run"]?.()',
        'import sdk, { type Run } from "sdk"; sdk.default.run!()',
        'import { run } from "sdk/deep"; run()',
        'import { run } from "npm:sdk@1"; run()',
        'import sdk = require("sdk"); sdk.run()',
        'const sdk = require("sdk"); const go = sdk.run; go()',
        'const { run: go = null } = require("sdk"); (0, go)()',
        'const { other, ...rest } = require("sdk"); rest.run()',
        "require(`sdk`).run()",
        'let sdk; try { sdk = require("sdk") } catch {} sdk.run()',
        'if (x) { var { run } = require("sdk") } run()',
        'const { run } = await import("sdk"); run()',
        'import("sdk").then(({ run }) => { run() })',
        'import("sdk").then(sdk => { sdk.run() })',
        'var sdk = require("tslib").__importStar(require("sdk")); (sdk as any).run()',
        '\ufeffimport { run } from "sdk";\r\nrun()\r\n',
        'import { run } from "sdk"; run(); function f(run) { run.other(); keep(run) }',
        'import { run } from "sdk"; type Options = Parameters<typeof run>; run() // keep(run)',
        IMPORT + "run.call(null, {})",
        IMPORT + "const table = { run }; table.run()",
        IMPORT + "const twice = (work) => { work(); work() }; twice(run)",
        IMPORT + "function f() { throw new Error(run()) }",
        IMPORT + "class A { set value(x) { run(x) } }",
        IMPORT + "items.forEach((item) => run(item))",
        IMPORT + "if (typeof window !== 'undefined') run()",
    ],
)
def test_every_way_to_import_leads_to_the_call(code):
    assert seen(code) == {("call", "run")}


@pytest.mark.parametrize("name", ["app.jsx", "app.js", "app.tsx"])
def test_jsx(name):
    code = IMPORT + "const App = () => <Agent steps={2} onClick={() => { run() }}></Agent>"
    assert seen(code, name) == {("call", "run"), ("call", "Agent")}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("app.vue", '<template>\n<p>"{{{{ count(1) }}}}</p></template>\n<script lang="ts">\n{}run()</script>'),
        ("app.astro", "\n\n---\n{}run()\n---\n{{count(1)}}"),
        ("app.mdx", "# Title\n\n\n{}export const a = run()\n\n```js\nimport x from 'sdk'\nx.no()\n```\n{{count(1)}}"),
    ],
)
def test_a_document_is_read_for_its_script_and_its_markup_may_use_the_rest(name, text):
    found = {(use.kind, use.name, use.place.line) for use in uses(text.format(IMPORT), name)}
    assert {each for each in found if each[0] == "call"} == {("call", "run", 5)}
    assert "count" in {name for kind, name, _ in found if kind == "escape"}


@pytest.mark.parametrize(
    "code",
    [
        "new Agent().run()",
        "const agent: Agent = new Agent(); async function f() { await agent.run() }",
        "class A { #agent = new Agent(); f() { this.#agent.run() } }",
        "class A { private agent: Agent; constructor() { this.agent = new Agent() } f() { this.agent.run() } }",
        "class A { constructor(private agent: Agent) {} f() { this.agent.run() } } new A(new Agent())",
        "class A { init() { this.agent = new Agent() } f() { this.agent.run() } }",
        "class Mine extends Agent { f() { this.run() } }",
        "let agent; function init() { agent = new Agent() } function f() { agent.run() }",
        "function g() { let agent; before(() => { agent = new Agent() }); it(() => agent.run()) }",
        "const make = async () => new Agent(); make().then((agent) => agent.run())",
        "const service = { agent: new Agent(), f() { this.agent.run() } }; service.f()",
    ],
)
def test_instances(code):
    assert {each for each in seen(IMPORT + code) if each[0] == "call"} == {("call", "Agent"), ("call", "Agent.run")}


@pytest.mark.parametrize(
    ("code", "path"),
    [
        (IMPORT + "wrap(run)", "run"),
        (IMPORT + "const table = { run }; table[name]()", "run"),
        (IMPORT + "[run].forEach((each) => each())", "run"),
        (IMPORT + "const all = new Map(); all.set('a', new Agent())", "Agent"),
        (IMPORT + "export { run }", "run"),
        (IMPORT + "export const agent = new Agent()", "Agent"),
        (IMPORT + "export const make = () => new Agent()", "Agent"),
        (IMPORT + "useMemo(() => new Agent())", "Agent"),
        (IMPORT + "globalThis.go = run", "run"),
        (IMPORT + "export function f() { try { return g() } catch { return run } }", "run"),
        ('export { run as go } from "sdk"', "run"),
        ('export * from "sdk"', ""),
        ('module.exports = require("sdk")', ""),
        ('import * as sdk from "sdk"; sdk[name]()', ""),
        ('for (const name of ["sdk", "other"]) await import(name)', ""),
    ],
)
def test_what_cannot_be_followed_is_an_escape(code, path):
    assert ("escape", path) in seen(code)


@pytest.mark.parametrize(
    "code", ['import type { run } from "sdk"', 'import { run } from "sdk-extra"; run()', 'f({ a: "sdk" }) // "sdk"']
)
def test_what_is_no_import(code):
    assert uses(code) == []


@pytest.mark.parametrize(
    ("specifier", "settings"),
    [
        ("../packages/lib/src/agent.js", {}),
        ("../packages/lib/src", {}),
        ("@/src/agent", {}),
        ("@ours", {"tsconfig.json": '{"compilerOptions": {"paths": {"@ours": ["packages/lib/src/agent"],}}} // c'}),
        (
            "lib/src/agent",
            {
                "tsconfig.json": '{"extends": "./tsconfig.base"}',
                "tsconfig.base.json": '{"compilerOptions": {"baseUrl": "packages"}}',
            },
        ),
        ("#agent", {"package.json": '{"imports": {"#*": "./packages/lib/src/*.js"}}'}),
        ("ours", {"packages/lib/package.json": '{"name": "ours", "private": true, "main": "dist/index.js"}'}),
    ],
)
def test_an_exported_instance_is_followed_into_other_files(specifier, settings):
    others = {
        "packages/lib/src/index.ts": 'export * from "other"; export * from "./agent.js"',
        "web/page.ts": f'import {{ agent }} from "{specifier}"\nagent.run()',
        "web/stranger.ts": 'import { agent } from "./agent"\nagent.run()',
    }
    found = uses(IMPORT + "export const agent = new Agent()", "packages/lib/src/agent.ts", others | settings)
    assert {(use.place.file, use.place.line) for use in found if use.path == ("Agent", "run")} == {("web/page.ts", 2)}


def test_a_broken_statement_that_could_hide_a_call_is_reported():
    assert "unread" in dict(seen(IMPORT + "run({ a: 1, ;"))
    assert "unread" not in dict(seen(IMPORT + "run();\nfunction other() { 1 +* 2 }"))


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("run({ limit: 3 })", "set"),
        ('run("prompt", { "limit": 3 } as const)', "set"),
        ("run(prompt, { limit: count(3) })", "set"),
        ("const options = { limit: 3 }; console.log(options); run(options); run(options)", "set"),
        ("const base = Object.freeze({ limit: 3 }); run({ ...base, other })", "set"),
        ("const all = { inner: { limit: 3 } }; run(all.inner)", "set"),
        ("run({ ...unknown, limit: 3 })", "set"),
        ("export const f = (options) => run({ limit: options.limit ?? 3 })", "set"),
        ("run({ limit: Number(process.env.LIMIT ?? 3) })", "set"),
        ("run(x ? { limit: 1 } : { limit: 2 })", "set"),
        ("const f = (options) => run(options); const g = (limit) => f({ limit }); g(1); g(2)", "set"),
        ("class A { constructor(o) { this.o = o } f() { run(this.o) } } new A({ limit: 1 }).f()", "set"),
        ("const make = () => ({ limit: 3 }); run(make())", "set"),
        ("function f(request) { request.limit = undefined; run({ limit: 3 }) }", "set"),
        ("run()", "absent"),
        ("run({ other: { limit: 3 } })", "absent"),
        ("run({ limit: undefined })", "absent"),
        ("run({ ...(x && { other: 1 }) })", "absent"),
        ("const o = { limit: 3 }; { const o = {}; run(o) }", "absent"),
        ("let o = { limit: 3 }; o = {}; run(o)", "absent"),
        ("const o = {}; run(o); o.limit = 3", "sometimes"),
        ("run({ limit: x ? 3 : undefined })", "sometimes"),
        ("run({ limit: process.env.LIMIT })", "sometimes"),
        ("run({ ...(x ? { limit: 3 } : {}) })", "sometimes"),
        ("run({ limit: 3, ...(x ? { limit: undefined } : {}) })", "sometimes"),
        ("const f = (options) => run(options); f({ limit: 1 }); f({})", "sometimes"),
        ("const o = { limit: 3 }; function clear() { delete o.limit } run(o)", "sometimes"),
        ("let o = { limit: 3 }; function reset() { o = {} } run(o)", "sometimes"),
        ("function f() { let o = { limit: 3 }; on(() => { o = {} }); run(o) }", "sometimes"),
        ("const o = { limit: 3 }; [o].forEach((each) => { each.limit = undefined }); run(o)", "sometimes"),
        ("run({ limit: 3, ...unknown })", "unknown"),
        ("run({ [key]: 3 })", "unknown"),
        ("run(...args)", "unknown"),
        ("run({ limit: config.MAX_STEPS })", "unknown"),
        ("export function f(options) { run(options) } f({ limit: 1 })", "unknown"),
        ("function f(options) { run(options) } f({ limit: 1 }); later(f)", "unknown"),
        ("class A { f(o) { run(o) } } new A().f({ limit: 1 }); export const g = (a) => a.f()", "unknown"),
        ("run({ limit: mine() })", "unknown"),
        ("const o = { limit: 3 }; const p = o; p.limit = x; run(o)", "unknown"),
        ("const o = { limit: 3 }; function clear(x) { for (const k in x) delete x[k] } run(o)", "unknown"),
    ],
)
def test_whether_a_call_sets_an_option(code, expected):
    assert limit(code) == expected


@pytest.mark.parametrize(
    ("caller", "expected"),
    [
        ("ask(options)", "set"),
        ("ask(options); ask({})", "sometimes"),
        ("options.limit = undefined; ask(options)", "absent"),
    ],
)
def test_wrappers_and_options_are_followed_across_files(caller, expected):
    others = {
        "options.ts": "export default { limit: 3 }",
        "main.ts": f'import options from "./options"; import {{ ask }} from "./app"; {caller}',
    }
    assert limit("export const ask = (given) => run({ ...given })", others) == expected


def test_deep_and_cyclic_code_stays_unsure():
    assert limit("const o = " + "{..." * 3000 + "unknown" + "}" * 3000 + "; run(o)") == "unknown"
    assert limit("function f(o) { run(o); f({ next: o, ...o }) } f(unknown)") == "unknown"


TOKENS = re.findall(r"\w+|=>|\.+|\S", "run Agent a b (){}[] . ... ,;:= => ? new const this class export then </>")


@given(st.lists(st.sampled_from(TOKENS), max_size=20), st.sampled_from(["app.js", "app.tsx"]))
def test_any_text_gives_uses_on_its_own_lines(tokens, name):
    assert {use.place.line for use in uses(IMPORT + " ".join(tokens), name)} <= {1, 2}


def test_package_manager_files_and_declarations_are_no_source():
    paths = ("a.mts", "bin/tool", "a.d.ts", ".yarn/releases/y.cjs", ".pnp.cjs")
    assert [*filter(may_be_source, paths)] == ["a.mts", "bin/tool"]


def test_only_the_files_that_can_see_the_package_are_parsed():
    files = {
        "client.ts": IMPORT + "const agent = new Agent(); export const title = () => agent.name.length > 1",
        "page.ts": 'import { title } from "./client"; title()',
    }
    code = codebase(files)
    on_deep_stack(lambda: code.uses("sdk"))
    assert [*code.modules.loaded] == ["client.ts"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("run(load())", "unknown"),
        ("const options = load(); run({ ...options })", "unknown"),
        ("const later = () => load(); run(later())", "unknown"),
        ("run(Promise.resolve({ limit: 1 }))", "unknown"),
        ("class A { async load() { return { limit: 1 } } go() { run(this.load()) } }; new A().go()", "unknown"),
        ("run(await load())", "set"),
        ("async function go() { const options = load(); run(await options) }", "set"),
        ("const later = () => load(); run(await later())", "set"),
        ("const [options] = await Promise.all([load()]); run(options)", "set"),
    ],
)
def test_a_promise_has_its_options_only_when_awaited(code, expected):
    assert limit("async function load() { return { limit: 1 } }\n" + code) == expected


@pytest.mark.parametrize(
    ("code", "imported"),
    [
        ('import { Options } from "sdk"; export const options: Options = {}', set()),
        ('import { Options, run } from "sdk"; run({} as Options)', {"Options", "run"}),
        ('import { Options } from "sdk"; import "sdk"; let options: Options', {"Options"}),
        ('import { run } from "sdk"; export { run }', {"run"}),
    ],
)
def test_an_import_of_types_alone_loads_nothing(code, imported):
    assert {name for _, name in on_deep_stack(lambda: codebase({"app.ts": code}).imported("sdk"))} == imported
