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
    "a key of its own": "function g(c) { «|if (c.forValidation) h(); »use(c.a, c.b) }\n"
    "export function f(x) { g({ a: x, b: x«|, forValidation: false» }) }",
}


@pytest.mark.parametrize("code", NO_FAILURE.values(), ids=NO_FAILURE)
def test_no_false_failure(code):
    assert [edit.reason for edit in compared(code).edits if edit.level == "fail"] == []
