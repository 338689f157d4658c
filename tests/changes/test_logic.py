"""Changed logic is shown where a release is no mere patch. What only looks like a change does not fail."""

import pytest

from tests.changes.test_edits import compared, sending, shown

SHIFTS = {
    "old code runs in other cases": "if («isOpen(x) && |»isSame(x.url)) attach(x)",
    "it does or gives something else": "x.emit('line', «x.bytes.decode()|x.bytes»)",
    "it does something more": "«|x.regenerate(); »save(x)",
}


@pytest.mark.parametrize(("reason", "body"), SHIFTS.items(), ids=SHIFTS)
def test_changed_logic_is_for_review_unless_the_release_is_a_patch(reason, body):
    code = f"export function f(x) {{ {body} }}"
    (edit,) = compared(code, to="1.1.0").edits
    assert (edit.level, edit.kind, edit.verdict.id) == ("review", "logic", "logic-changed")
    assert edit.reason.startswith(reason)
    assert shown(code, changelog="- Fix a crash") == []
    assert shown(code) == ([] if "something else" in reason else [("review", "logic")])
    assert shown(code, changelog="- Sessions are now renewed by default") == [("review", "logic")]


ONLY_NEW = {
    "a new option turns it on": "export function f(options) { «|if (options.trace) log(1); »use(options.a) }",
    "a new resource": "«|class Files { constructor(c) { this.c = c } }»\n"
    "export class Client { constructor() { this.a = g()«|; this.files = new Files(this)» } }",
    "an older target": "export const f = (x) => use(«{ ...x, on: g() }|Object.assign({}, x, { on: g() })»)",
    "another wording": "export function f(x) { if (x) throw new Error('«no input|input is missing»') }",
}


@pytest.mark.parametrize("code", ONLY_NEW.values(), ids=ONLY_NEW)
def test_what_an_old_caller_cannot_set_off_is_no_changed_logic(code):
    assert shown(code, to="2.0.0") == []


def test_the_ten_that_weigh_most_are_shown():
    many = "".join(f"export function f{n}x(x) {{\n  «|x.step{n}(); »save{n}(x)\n}}\n" for n in range(14))
    edits = compared(many + "export function open(x) {\n  use(x«, x.digest('hex')|»)\n}", to="2.0.0").edits
    assert [edit.kind for edit in edits] == ["logic"] * 10 + ["other"] * 5
    assert edits[0].function == "open"


def test_a_lost_special_case_outranks_other_logic():
    many = "".join(f"export function f{n}x(x) {{\n  «|x.step{n}(); »save{n}(x)\n}}\n" for n in range(14))
    code = many + "export function go(url) {\n  «if (url === 'back') return last();|»\n  return open(url)\n}"
    assert compared(code, to="2.0.0").edits[0].function == "go"


def test_one_change_in_many_functions_does_not_crowd_out_another():
    many = "".join(f"export const f{n}x = (x) => g{n}({{ a: x, kind: '«old|new»' }})\n" for n in range(12))
    edits = compared(many + "export const read = (b) => b.pad('«left|right»')").edits
    assert "read" in [edit.function for edit in edits[:2]]


IN_A_PATCH = {
    "one more model": ("constant", "export const isFast = (m) => m.startsWith('o3')«| && !m.includes('o3-pro')»"),
    "a key that may be left out": (
        "request",
        "export class A { run(o) { return fetch(o.url, { body: { a: 1, mode: «o.m|o.a ? o.m : undefined» } }) } }",
    ),
    "a model in another branch": (
        "constant",
        "export function limits(m) {\n"
        "  if (m.includes('large')«| && m.includes('new')») return { most: 64 }\n"
        "  else if (m.includes('small')« && m.includes('new')|») return { most: 8 }\n}",
    ),
    "a key from data that old callers have": (
        "request",
        "export const log = (part) => show(part.callId)\n"
        "export const ask = (part) => fetch('/', { body: { «|...(part.callId && { id: part.callId }), »a: part.a } })",
    ),
    "a key whose namesake is old": (
        "request",
        "export const ask = (p) => fetch('/', { body: [{ id: p.callId }, "
        "{ «|...(p.callId && { id: p.callId }), »a: 1 }] })",
    ),
    "an id that is now encoded": ("request", sending("fetch(`${o.base}/files/${«o.id|encodeURIComponent(o.id)»}`)")),
    "a limit": ("constant", "export function f(text) { «|if (text.length > 1000) return null; »return parse(text) }"),
    "a timer": ("constant", "export const f = (x) => go({ a: x, b: x«|, signal: AbortSignal.timeout(30000)» })"),
    "a lost bound": ("constant", "export const f = (r) => r.status !== 429« && r.status < 500|»"),
    "a schema that is strict": ("check", "import { z } from 'zod'\nexport const S = z.object({ a: 1 })«|.strict()»"),
    "a field that is required": (
        "check",
        "import { z } from 'zod'\nexport const S = z.object({ a: z.string()«.optional()|», b: z.number() })",
    ),
    "an error that is passed on": (
        "check",
        "export function f(x) { try { return go(x) } catch (error) { «return null|throw error» } }",
    ),
    "an option that is overruled": (
        "option",
        "export function f(options) { go(«{ timeout: 5, ...options }|{ ...options, timeout: 5 }») }",
    ),
    "a method of a short name": (
        "check",
        "const ip = {}\nip.isPrivate = function (a) { «return /^10/.test(a)|if (a < 0) throw new Error('x'); g(a)» }\n"
        "ip.isPublic = function (a) { return «h(a)|k(a)» }\nexport { ip }",
    ),
    "a refusal in a new helper": (
        "check",
        "«|function limit(n) { if (n > 9) throw new Error('this takes too long to send') }»\n"
        "export function f(x) { «|limit(x); »use(x) }",
    ),
}


@pytest.mark.parametrize(("kind", "code"), IN_A_PATCH.values(), ids=IN_A_PATCH)
def test_some_changes_are_for_review_even_in_a_patch(kind, code):
    assert shown(code, changelog="- Fix a crash") == [("review", kind)]


def test_a_real_change_is_seen_among_rebuilt_functions():
    compiled = "".join(
        f"export function f{n}x(o) {{\n  return «o.a{n}?.b|o.a{n} == null ? void 0 : o.a{n}.b»\n}}\n" for n in range(15)
    )
    real = "export function fits(text) {\n  g(text)\n  return text.length «<|<=» 100\n}"
    assert shown(compiled + real) == [("review", "constant")]


NO_FAILURE = {
    "a branch of an option": "export function f(options) { const { signal } = options\n"
    "use({ ...(signal ? «{ more: { signal } }|{ signal }» : {}) }) }",
    "a route in a variable": sending(
        "«|const path = `queues/${o.id}`;» fetch(`${o.base}/«queues/${o.id}|${path}»/runs`)"
    ),
    "a key that is undefined": sending("o.api.post('/q', { «|query: { only: o.only }, »body: o.body, a: o.a })"),
    "its own version": "const V = `«1.0.0|1.0.1»`\n" + sending("fetch(o.url, { headers: { client: `sdk/${V}` } })"),
    "one more key beside a rest": "var __objRest = (source, exclude) => { var target = {}; for (var prop in source) "
    "if (exclude.indexOf(prop) < 0) target[prop] = source[prop]; return target }\n"
    + sending("const rest = __objRest(o, ['size', 'mode'«|, 'hours'»]); fetch(o.url, { body: { ...rest } })"),
    "its own version with a v": "const V = '«v1.0.0|1.0.1»'\n" + sending("fetch(o.url, { headers: { sdk: V } })"),
    "a list of names": "export const pick = (all) => all.sliced('temperature', 'tools', «|'naming', »'reasoning')",
    "a buffer's size": "export const make = () => Buffer.allocUnsafe(«256|16384»)",
    "a row of a lookup table": sending(
        "fetch(o.url, { body: { format: { a: 'a1', b: 'b1'«|, c: 'c1'» }[o.format] } })"
    ),
    "a flag about a model": "export const limits = (m) => use({ most: m.most, a: 1«, knownModel: true|» })",
    "a key that is renamed": "export const read = (v) => remap(v, { a: 'b', c: 'd'«|, max_length: 'maxLength'» })",
    "a field with no value yet": "export class A { url = «null|undefined»; go() { return fetch(this.url) } }",
    "a word for an origin": "export const tell = (issue) => show({ origin: '«valor|value»', at: issue.at })",
    "keys that a helper renames": sending("const b = { ...o }; «|delete b[o.key];» fetch(o.url, { body: b })"),
    "a key of its own": "function g(c) { «|if (c.forValidation) h(); »use(c.a, c.b) }\n"
    "export function f(x) { g({ a: x, b: x«|, forValidation: false» }) }",
}


@pytest.mark.parametrize("code", NO_FAILURE.values(), ids=NO_FAILURE)
def test_no_false_failure(code):
    assert [edit.reason for edit in compared(code).edits if edit.level == "fail"] == []


def test_a_default_in_a_table_of_options_goes_by_its_option():
    code = "import config from 'dep'\nexport const read = config({ port: {}, timeout: {«| default: 30 * 1000 »} })"
    assert [(edit.level, edit.reason) for edit in compared(code).edits] == [("fail", "`timeout` (30000) is new")]


def test_a_new_option_is_no_part_of_an_old_word():
    assert shown(sending("fetch(o.url, { body: { model: o.model«|, mode: o.mode» } })")) == []


def drift(files, **options):
    return [(each.fact.partition(":")[2], each.verdict.id) for each in compared(files, **options).drift]


def test_a_default_that_moved_into_a_validator_is_not_the_same():
    code = """import { copy } from 'dep'
    «|function check(data) { if (data.headRoutes === undefined) data.headRoutes = true; return data }»
    export function serve(options) {
      use(«options.headRoutes ?? false|check(copy(options)).headRoutes»)
    }"""
    assert ("serve.headRoutes", "replaces-other-value") in drift(code)


def test_a_namesake_in_another_class_is_no_precedent():
    code = """export class A { poll(o) { «wait(o.timeoutMs ?? 600)|throw new Error('retired')» } }
    export class B { poll(o) { «|g(); »wait(o.timeoutMs ?? 3600) } }"""
    assert "replaces-other-value" not in dict(drift(code)).values()


def test_the_default_exports_of_two_files_are_two_owners():
    files = {
        "index.js": "export { default as Aaa } from './a.js'\nexport { default as Bbb } from './b.js'",
        "a.js": "export default function (o) { use(o.timeout« ?? 5|», o.size ?? 1) }",
        "b.js": "export default function (o) { use(o.timeout«| ?? 9», o.size ?? 2) }",
    }
    assert sorted(name for name, _ in drift(files)) == ["Aaa.timeout", "Bbb.timeout"]


def test_a_class_may_take_over_the_default_of_its_methods():
    code = """export class Client {
      constructor(o) { this.o = o«|; this.wait = o.timeout ?? 60» }
      get(o) { return send(o.timeout ?? 60) }
    }"""
    assert "fail" not in [each.level for each in compared(code).drift]


def test_a_new_option_for_an_old_inner_default_does_not_fail():
    code = """function open(config) { return connect(config.maxRetries ?? 5) }
    export function stream(options) { return open({ url: options.url, a: 1«|, maxRetries: options.maxAttempts» }) }"""
    assert "fail" not in [each.level for each in compared(code).judged]


def test_a_set_goes_by_the_name_of_its_constant():
    code = "const ALLOWED_HOSTS = new Set(['a', 'b'«|, 'c'»])\nexport const fits = (host) => ALLOWED_HOSTS.has(host)"
    assert [(edit.level, edit.reason) for edit in compared(code).edits] == [("fail", '`ALLOWED_HOSTS` ("c") is new')]


def test_a_new_alias_of_a_model_is_not_compared_with_the_default_model():
    code = """export function ask(o) {
      const model = o.model ?? 'small'
      return send(o.name ?? (model === 'large' ? 'large-1' : «|model === 'huge' ? 'huge-1' : »model))
    }"""
    assert [(row.old, row.new) for each in compared(code).drift for row in each.rows] == [(None, '"huge-1"')]
