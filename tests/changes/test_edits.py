"""A change that no fact explains is shown, and code that only looks different is not."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from bundlescan.analyses import Analyzer
from bundlescan.changes.edits.code import ReleaseCode
from bundlescan.changes.edits.comparing import compare_code
from bundlescan.model.release import Release
from bundlescan.policy.package import judge
from bundlescan.policy.rule import swap
from bundlescan.rulebook import load_rules

RULES = load_rules()
ANALYZER = Analyzer(RULES)
ESM = {"type": "module", "main": "index.js"}


def compared(files, manifest=ESM, rules=RULES, to="1.0.1", changelog=None):
    """The report on a package in whose files `«old|new»` marks each change."""
    files = {"index.js": files} if isinstance(files, str) else files
    analyzer, facts, codes = ANALYZER if rules is RULES else Analyzer(rules), [], []
    for version, side in ("1.0.0", "old"), (to, "new"):
        texts = {path: getattr(swap(text), side).encode() for path, text in files.items()}
        described = {"name": "pkg", "version": version, **manifest}
        release = Release("pkg", version, described, {"package.json": json.dumps(described).encode(), **texts})
        program = analyzer.load(release, [])
        codes.append(ReleaseCode(program, version, (), None))
        facts.append(analyzer.analyze(release))
        codes[-1].findings = facts[-1].findings
    facts[-1] = replace(facts[-1], changelog=changelog)
    return judge("pkg", facts, rules, code={("1.0.0", to): compare_code(*codes, rules)})


def shown(files, **options):
    return [(edit.level, edit.kind) for edit in compared(files, **options).edits if edit.level != "quiet"]


def sending(body, more=""):
    return f"{more}\nexport function ask(o) {{ {body} }}"


REQUESTS = {
    "a route": "return fetch(`${o.base}/«v1|v2»/chat`)",
    "a header": "return fetch(o.url, { headers: { accept: '«text/plain|text/html»' } })",
    "a new key": "return o.client.messages.create({ text: o.text, n: o.n«|, store: true» })",
    "a lost key": "return o.client.messages.create({ text: o.text, n: o.n«, store: true|» })",
    "a query": "const u = new URL(o.url); «|u.searchParams.set('alt', 'sse');» return fetch(u)",
    "a later write": "const body = { n: o.n }; «|body.store = true;» return o.model.doGenerate(body)",
    "a deleted key": "const b = { ...o.body }; «|delete b.top_p;» fetch(o.url, { body: JSON.stringify(b) })",
    "a message on a socket": "o.ws.send(JSON.stringify({ type: 'hello', level: «1|2» }))",
    "a header that is set": "const h = new Headers(); «h.set('connection', 'close');|» fetch(o.url, { headers: h })",
    "an item's key": "fetch(o.url, { body: JSON.stringify(o.tools.map(t => ({ id: t.id, x: t.x«|, eager: 1» }))) })",
}


@pytest.mark.parametrize("body", REQUESTS.values(), ids=REQUESTS)
def test_a_fixed_part_of_a_request_fails(body):
    assert shown(sending(body)) == [("fail", "request")]


def test_a_request_is_followed_through_methods_and_files():
    files = {
        "index.js": """import { argsOf } from './args.js'
            export class Model {
              prepare(o) { return argsOf(o) }
              run(o) { const { args } = this.prepare(o); return postJsonToApi({ url: o.url, body: args }) }
            }""",
        "args.js": """export function argsOf(o) {
              return { args: { a: o.a, mode: '«fast|slow»' }, notes: { a: o.a, mode: '«kept|noted»' } }
            }""",
    }
    request, constant = compared(files).edits
    assert (request.verdict.id, request.function, request.reaches) == ("request-changed", "argsOf", ["Model"])
    assert (request.new.file, request.new.line) == ("args.js", 2)
    assert '"fast" to "slow"' in request.reason
    assert (constant.kind, constant.level) == ("constant", "review")


NOT_FOR_OLD_CALLERS = {
    "a new option is passed on": "fetch(o.url, { body: JSON.stringify({ a: o.a, b: o.b«|, seed: o.seed» }) })",
    "a new option turns it on": "const b = { a: o.a }; «|if (o.cache) b.keep = true;» o.model.doGenerate(b)",
    "a new kind of input": "const b = { a: o.a }; «|if (o.a.type === 'video') b.fps = 1;» o.model.doGenerate(b)",
    "a user agent": "fetch(o.url, { headers: { 'user-agent': 'sdk/«a|b»' } })",
    "an error's text": "if (!o.a) throw new Error('«a is missing|give an a»'); return fetch(o.url)",
}


@pytest.mark.parametrize("body", NOT_FOR_OLD_CALLERS.values(), ids=NOT_FOR_OLD_CALLERS)
def test_what_an_old_caller_never_sees_is_only_counted(body):
    report = compared(sending(body))
    assert [edit.level for edit in report.edits] == ["quiet"]
    assert report.changed_functions == 1


def test_a_rule_declares_a_request_call(tmp_path):
    code = sending("return o.wire.transmit({ kind: '«a1|b2»' })")
    (tmp_path / "own.yml").write_text("kind: edit\nid: own\nexplanation: Ours.\nmeans: request\nnames: [transmit$]\n")
    assert shown(code) == [("review", "constant")]
    assert shown(code, rules=load_rules([tmp_path])) == [("fail", "request")]


TO_REVIEW = {
    "a member of a list": ("constant", "const OK = [200, 204«|, 304»]\nexport const isOk = (s) => OK.includes(s)"),
    "a regular expression": ("constant", "export const isId = (s) => /^[«a-z|a-f»]+$/.test(s)"),
    "a setting of fetch": ("constant", sending("fetch(o.url, { body: o.text, priority: '«low|high»' })")),
    "a bound": ("constant", "export const fits = (text) => text.length «<|<=» 100"),
    "one more status": ("constant", "export const isFinal = (s) => s !== 408«| && s !== 429»"),
    "a forced option": ("option", "export function f(options) { const o = { ...options }; «|o.raw = true; »use(o) }"),
    "an option that is no longer stored": (
        "option",
        "export class C { size; constructor(given) { «this.size = given.size|» } run() { return use(this.size) } }",
    ),
    "a key that leaves one of many like rows": (
        "constant",
        "export const T = { a: { x: 1, «y: true|» }, b: { x: 2, y: true }, c: { x: 3 }, d: { x: 4, y: false } }",
    ),
    "a warning that throws": ("check", "export function f(o) { if (o.bad) «warn('bad')|throw new Error('bad')» }"),
    "a value that is now fixed": ("request", sending("fetch(o.url, { body: { a: o.a, stream: «o.stream|true» } })")),
    "a key behind a new option": (
        "request",
        sending("o.api.post({ ...(o.user«| && o.store» && { user: o.user }) })"),
    ),
    "a message that is not kept": (
        "loop",
        "export async function step(model, history) { const r = await model.doGenerate({}); «history.push(r)|» }",
    ),
    "a literal in a setter": ("constant", "export class A { set size(n) { this.n = Math.min(n, «10|20») } }"),
    "a literal in an error": ("constant", "export function f(x) { if (x) throw new HttpProblem(«400|422») }"),
    "a literal that is pushed": ("constant", "export function f(list) { list.push(«1|2») }"),
    "a literal for a closure": ("constant", "export function f() { const n = «3|4»; return () => g(n) }"),
    "another test": ("option", "export function f(options) { use(options.size «?? 8|\x7c\x7c 8») }"),
    "an overruled option": (
        "option",
        "export function f(options) { log(options.size); use({ size: «options.size|8» }) }",
    ),
    "an ignored option": ("option", "export function f(options) { use(«options.colour, |»options.size) }"),
    "an inline default": ("default-code", "export function f({ order = (a, b) => «a - b|b - a» }) { use(order) }"),
    "a numbered name": (
        "default-code",
        "const sha1 = (x) => a(x), sha256 = (x) => b(x)\nexport const f = () => ({ hash: «sha1|sha256» })",
    ),
    "a numbered name whose function changed too": (
        "default-code",
        "const sha1 = (x) => «a|c»(x), sha256 = (x) => b(x)\nexport const f = () => ({ hash: «sha1|sha256» })",
    ),
    "a new refusal": ("check", "export function f(id) { «|if (id.length > 9) throw new RangeError('x'); »use(id) }"),
}


@pytest.mark.parametrize(("kind", "code"), TO_REVIEW.values(), ids=TO_REVIEW)
def test_an_edit_to_review(kind, code):
    assert shown(code) == [("review", kind)]


@pytest.mark.parametrize(
    "change", ["«await |»save(x)", "x«?|».close()", "«a(); b()|b(); a()»", "«|delete x.key; »use(x)", "use(«x|!x»)"]
)
def test_a_small_change_of_no_kind_is_counted(change):
    report = compared(f"export async function f(x) {{ {change} }}")
    assert [(edit.kind, edit.function) for edit in report.edits] == [("other", "f")]


SAME = {
    "comments and layout": "export function f(x) {«| // why\n» return g(x«|,») }",
    "a renamed helper": "function «pad|fill»(x) { return x.padEnd(8, '.') }\nexport const f = (x) => «pad|fill»(x)",
    "its own version": "export const f = () => fetch('/a', { headers: { sdk: '«1.0.0|1.0.1»' } })",
    "code that nothing reaches": "function unused() { return «1|2» }\nexport const f = () => 0",
}


@pytest.mark.parametrize("code", SAME.values(), ids=SAME)
def test_no_edit(code):
    report = compared(code)
    assert (report.edits, report.changed_functions) == ([], 0)


def test_moving_code_into_a_helper_shows_nothing():
    code = "«|function body(o) { return { a: o.a, store: true } }»\n"
    assert shown(code + "export const f = (o) => o.model.doGenerate(«{ a: o.a, store: true }|body(o)»)") == []


def test_a_drift_explains_its_own_edit():
    report = compared("const LIMIT = «5000|9000»\nexport function f(o) { return wait(o.timeout ?? LIMIT) }")
    assert ([drift.level for drift in report.drift], report.edits) == (["fail"], [])


def test_a_row_of_a_table_is_named_and_found():
    rows = "".join(f"  m{n}: {{\n    price: {'«1|2»' if n == 7 else 1},\n  }},\n" for n in range(9))
    (edit,) = compared(f"const MODELS = {{\n{rows}}}\nexport const find = (id) => MODELS[id]").edits
    assert edit.reason == "`m7.price` went from 1 to 2"
    assert (edit.old.line, edit.old.text, edit.new.text) == (24, "price: 1,", "price: 2,")


def test_a_long_line_is_cut_around_the_change():
    filler = "".join(f"g({n});" for n in range(300))
    (edit,) = compared(f"export function f(b){{{filler}b.toString('«utf8|latin1»');{filler}}}").edits
    assert len(edit.new.text) == 200
    assert "latin1" in edit.new.text
    assert edit.new.column > 1000


def test_only_the_exports_that_lead_to_it_are_named():
    files = {
        "index.js": "const { trim } = require('./util')\nfunction parse(s) { return trim(s) }\n"
        "function print(s) { return s }\nmodule.exports = { parse, print }",
        "util.js": "exports.trim = (s) => s.slice(«1|2»)",
    }
    assert [edit.reaches for edit in compared(files, manifest={"main": "index.js"}).edits] == [["parse"]]


def test_code_that_runs_on_load_is_reachable():
    (edit,) = compared("function handler() { process.exit(«0|1») }\nprocess.on('SIGINT', handler)").edits
    assert (edit.level, edit.reaches) == ("review", ["*"])


@pytest.mark.parametrize(("first", "files"), [("utf8", ["index.cjs"]), ("«utf8|latin1»", ["index.js"])])
def test_a_change_shows_once_whichever_build_has_it(first, files):
    manifest = {"type": "module", "exports": {"import": "./index.js", "require": "./index.cjs"}}
    function = "function read(bytes) {{\n  return bytes.toString('{}');\n}}\n"
    builds = {
        "index.js": function.format(first) + "export { read };",
        "index.cjs": function.format("«utf8|latin1»") + "exports.read = read;",
    }
    assert [edit.new.file for edit in compared(builds, manifest=manifest).edits] == files


def test_copies_of_a_function_pool_the_exports_that_reach_them():
    function = "function read(bytes) { return bytes.toString('«utf8|latin1»') }\n"
    files = {"a.js": function + "export const load = (b) => read(b)", "b.js": function + "export { read }"}
    manifest = {"type": "module", "exports": {".": "./a.js", "./raw": "./b.js"}}
    assert [edit.reaches for edit in compared(files, manifest=manifest).edits] == [["load", "read"]]


@pytest.mark.parametrize(
    ("readable", "more", "edits"),
    [
        ("«utf8|latin1»", "", [("constant", "index.js"), ("other", "min.js")]),
        ("«utf8|latin1»", "«|b.upload();»", [("constant", "index.js"), ("bundle", "min.js")]),
        ("«utf8|latin1»", "b.wait(«500|900»);", [("constant", "index.js"), ("bundle", "min.js")]),
        ("«utf8|latin1»", "b.use({strict:«!0|!1»});", [("constant", "index.js"), ("bundle", "min.js")]),
        ("«utf8|latin1»", "var «c|d»=b.size>7;", [("constant", "index.js"), ("other", "min.js")]),
        ("«utf8|latin1»', «60|30» * 1000, '", "b.wait(«6e4|3e4»);", [("constant", "index.js"), ("other", "min.js")]),
        ("utf8", "", [("constant", "min.js")]),
    ],
    ids=["the same change", "one more change", "a number", "a boolean", "a name", "a folded number", "only the bundle"],
)
def test_a_minified_bundle_is_compared_for_what_the_readable_build_lacks(readable, more, edits):
    filler = "".join(f"b.g({n});" for n in range(2500))
    files = {
        "index.js": f"export function read(bytes) {{\n  return bytes.toString('{readable}');\n}}\n",
        "min.js": f"export function read(b){{{filler}{more}return b.toString('«utf8|latin1»')}}",
    }
    found = compared(files, manifest={**ESM, "browser": "min.js"}).edits
    assert [(edit.kind, edit.new.file if edit.new else edit.function) for edit in found] == edits


def long_function(*lines):
    filler = [f"if (o.k{n}) {{\n    g({n});\n  }}" for n in range(12)]
    return "export function f(o) {\n  " + "\n  ".join([*lines[:-1], *filler, lines[-1]]) + "\n}"


IN_A_LONG_FUNCTION = {
    "a key deep in a call": (
        "request",
        ["fetch(o.url, {\n    method: g(),\n    body: {\n      mode: '«fast|slow»',\n    },\n  });"],
    ),
    "a variable that is used later": ("request", ["const mode = '«fast|slow»';", "fetch(o.url, { body: { mode } });"]),
    "an argument after a callback": ("constant", ["later(() => {\n    g();\n  }, «500|900»);"]),
    "a text of several lines": ("constant", ["query(`\nSELECT\n«name|id»\n`);"]),
}


@pytest.mark.parametrize(("kind", "lines"), IN_A_LONG_FUNCTION.values(), ids=IN_A_LONG_FUNCTION)
def test_only_the_changed_part_of_a_long_function_is_needed(kind, lines):
    assert shown(long_function(*lines)) == [("fail" if kind == "request" else "review", kind)]


def test_a_bundlers_new_numbers_are_no_edit():
    imports = "import { a as «send|send2», b as «send2|send3» } from 'dep'\n"
    assert compared(imports + long_function("return «send2|send3»(o);")).edits == []


@pytest.mark.parametrize(
    ("subpath", "exports"),
    [
        ("test", {"./test": "./test.js"}),
        ("_hidden", {"./*": "./*.js"}),
        ("internal", {"./internal": "./internal.js"}),
        ("internal/read", None),
    ],
)
def test_a_file_that_is_not_meant_for_callers_is_compared_too(subpath, exports):
    padding = "// padding\n" * 6000
    files = {
        "index.js": "export const f = () => 1",
        f"{subpath}.js": f"{padding}export {{ read }} from '{'./.' if '/' in subpath else ''}./_chunk.js'",
        "_chunk.js": "export const read = (bytes) => bytes.toString('«utf8|latin1»')",
    }
    manifest = {**ESM, "exports": exports and {".": "./index.js", **exports}}
    assert [(edit.kind, edit.reaches) for edit in compared(files, manifest=manifest).edits] == [("constant", ["read"])]


def test_a_mock_is_no_precedent_for_a_new_default():
    files = {
        "index.js": "export function f(o) { use(«o.maxBatch|o.maxBatch ?? Infinity») }",
        "test.js": "export function mock({ maxBatch = 1 }) { «|g(); »return { maxBatch } }",
    }
    report = compared(files, manifest={**ESM, "exports": {".": "./index.js", "./test": "./test.js"}})
    assert [drift.verdict.id for drift in report.drift if drift.verdict.id == "replaces-other-value"] == []
    assert len(report.drift) == 1


def test_a_package_with_no_entry_point_was_not_compared():
    assert compared({"bin/run.js": "run(«1|2»)"}, manifest={"bin": "bin/run.js"}).changed_functions is None


PROGRAM = """const V0 = ['GET', 'HEAD']
function V1(V2, V3) { const V4 = V0.includes(V2.method); return V4 ? V3.slice(0, 40) : V3.trim() }
export function send(V5) { return fetch(V5.url, { body: V1(V5, V5.text), headers: { accept: 'json' } }) }"""
NAMES = st.lists(
    st.from_regex(r"[a-z][A-Z]\w{0,6}", fullmatch=True).filter(str.isascii), min_size=6, max_size=6, unique=True
)


@settings(max_examples=15)
@given(NAMES, NAMES, st.sampled_from([None, "'HEAD'", "40", "'json'"]))
def test_renaming_hides_no_literal_and_shows_nothing_else(before, after, literal):
    code = re.sub(r"V(\d)", lambda found: f"«{before[int(found[1])]}|{after[int(found[1])]}»", PROGRAM)
    edits = compared(code.replace(f" {literal}", f" «{literal}|77»") if literal else code).edits
    assert ["77" in edit.reason for edit in edits] == ([True] if literal else [])


def test_a_range_that_takes_an_edit_back_is_quiet(registry, scanner):
    for patch, encoding in enumerate(["utf8", "latin1", "utf8"]):
        registry.publish("sdk", f"1.0.{patch}", f"export const read = (bytes) => bytes.toString('{encoding}')")
    assert [edit.verdict.id for edit in scanner.scan("sdk@1.0.0..1.0.2").edits] == ["edit-undone"] * 2
    assert [edit.level for edit in scanner.scan("sdk@1.0.0,1.0.1").edits] == ["review"]


def test_a_key_whose_value_is_a_choice_is_part_of_the_request():
    body = "return fetch(o.url, { body: JSON.stringify({ text: o.text, n: o.n«, top_p: o.topP ?? o.nucleus|» }) })"
    assert ("review", "request") in shown(sending(body))


@pytest.mark.parametrize(("key", "edits"), [("«max_tokens|max_new_tokens»", 1), ("«maxTokens|maxNewTokens»", 0)])
def test_a_renamed_key_of_a_protocol_is_shown_wherever_it_goes(key, edits):
    body = f"return o.transport({{ text: o.text, {key}: o.limit }})"
    assert shown(sending(body)) == [("review", "constant")] * edits


@pytest.mark.parametrize(
    ("test", "edits"),
    [
        ("reply.stop_reason «!==|===» 'stop'", [("review", "loop")]),
        ("Boolean(o.tools.size «&&|&& !o.done &&» reply.stop_reason !== 'stop')", [("review", "loop")]),
        ("reply.text «!==|===» 'stop'", []),
    ],
)
def test_a_test_that_ends_a_run_is_turned_round(test, edits):
    assert (
        shown(f"export async function step(o) {{ const reply = await o.model.doGenerate(o); return {test} }}") == edits
    )


def test_strict_mode_that_goes_is_counted():
    report = compared("«'use strict';|»\nexports.f = function () { return this }", manifest={"main": "index.js"})
    assert [(edit.level, edit.function) for edit in report.edits] == [("quiet", "index.js")]
