"""Ways of writing a default that take more than one fallback to read."""

from pathlib import Path

import pytest

from tests.analyses.analysis import findings, values

FIXTURES = Path(__file__).parents[2] / "fixtures"
STYLES = {
    "a list that the constructor adds to": (
        "export class A { constructor() { this.l = ['a']; this.l.push('b') } go(o) { use(o.list ?? this.l) } }",
        {"A.go.list": '["a", "b"]'},
    ),
    "a callback in the place of a timeout": (
        """function noop() {}
        export function go(wait, done) { const cb = typeof wait === 'function' ? wait : done; use(cb || noop) }""",
        {"go.done": "noop"},
    ),
    "a field of one kind of value": (
        "class P {} export const go = (value, size = 1) => use(value instanceof P ? value.type : 0, size)",
        {"go.size": "1"},
    ),
    "settings that are laid over a request": (
        """export class A { constructor(o) { this.timeout = o.timeout ?? null; this.tls = o.tls }
        go() { return use(Object.assign({ timeout: this.timeout }, this.tls)) } }""",
        {"A.timeout": "null"},
    ),
    "an empty text on the way": (
        "const D = { mark: '' }; export function go(o) { use(o.mark || D.mark || 'x') }",
        {"go.mark": '"x"'},
    ),
    "a key that falls back to its own object": (
        "const top = (node) => use(node.owner || node); export const go = (text = '') => top(text)",
        {"go.text": '""'},
    ),
    "a setter that is told the key": (
        """export class A { constructor() { this.s = {}; this.set('size', 7) } set(k, v) { this.s[k] = v }
        go(o) { use(o.size ?? this.s.size ?? 3) } }""",
        {"A.go.size": "7"},
    ),
    "a store that other methods fill": (
        """export const app = { on(k) { return Boolean(this.settings[k]) },
        go(o) { use(o.cache ?? this.on('cache'), o.size ?? 1) } }""",
        {"app.go.size": "1"},
    ),
    "a map with a fixed key": (
        "const M = new Map(); M.set('size', 7); export function go(o) { use(o.size ?? M.get('size') ?? 3) }",
        {"go.size": "7"},
    ),
    "state beside a function among exported defaults": (
        """function none() { return 0 } export const DEFAULTS = { retryDelay: none };
        export function go(o) { const s = { ...DEFAULTS, ...o }; s.lastCallTime ||= Date.now(); use(s) }""",
        {"go.retryDelay": "none"},
    ),
    "nested settings beside a callback": (
        "const R = { limit: 2, noise: 9, wait: () => 1 }; export const go = ({ retry = R }) => use(retry)",
        {"go.retry.limit": "2", "go.retry.noise": "9", "go.retry.wait": "wait"},
    ),
    "a loop over a table": (
        "const D = { size: 5, tries: 2 }; export function go(o) { for (const k in D) o[k] ??= D[k]; use(o) }",
        {"go.size": "5", "go.tries": "2"},
    ),
    "a loop that skips what is given": (
        """const D = { size: 5 };
        export function go(o) { for (const k of Object.keys(D)) { if (o[k] !== undefined) continue; o[k] = D[k] } }""",
        {"go.size": "5"},
    ),
    "a forEach over entries": (
        """const D = { size: 5 };
        export function go(o) { const c = {}; Object.entries(D).forEach(([k, v]) => { c[k] = o[k] ?? v }); use(c) }""",
        {"go.size": "5"},
    ),
    "a helper that fills in missing keys": (
        """function fill(d, o) { for (const k of Object.keys(d)) if (!(k in o)) o[k] = d[k]; return o }
        export const go = (o) => use(fill({ size: 5 }, o));""",
        {"go.size": "5"},
    ),
    "a helper that picks key by key": (
        """function pick(d, o) { const c = {}; for (const k in d) c[k] = o[k] ?? d[k]; return c }
        export const go = (o) => use(pick({ size: 5 }, o));""",
        {"go.size": "5"},
    ),
    "a map over the entries": (
        """const clean = (o) => Object.fromEntries(Object.entries(o).map(([k, v]) => [k, isUrl(v) ? text(v) : v]));
        const run = ({ size = 5 }) => use(size); export const go = (o) => run(clean(o));""",
        {"go.size": "5"},
    ),
    "a field with another name": (
        "export class C { _size = 5; constructor(o) { if (o?.size !== undefined) this._size = o.size } }",
        {"C.size": "5"},
    ),
    "a setter": (
        "export class C { constructor(o) { this.size = o.size } set size(v) { this._size = v ?? 5 } }",
        {"C.size": "5"},
    ),
    "a builder": ("export class B { #size = 5; size(n) { this.#size = n; return this } }", {"B.size": "5"}),
    "a builder that falls back when it builds": (
        "export class B { size(n) { this._size = n; return this } build() { return use(this._size ?? 5) } }",
        {"B.size": "5"},
    ),
    "a variable with a setter": ("let size = 5; export function setSize(n) { size = n }", {"setSize": "5"}),
    "a call of a dependency": (
        'import ms from "ms"; export const go = (o) => o.wait ?? ms("3s")',
        {"go.wait": 'ms("3s")'},
    ),
    "a clamp that something else does not go through": (
        "export function go(o) { const size = o.size ?? 9; const most = Math.min(size, 5); use(size, most) }",
        {"go.size": "9"},
    ),
    "a unit that is converted later": (
        "export class C { constructor(o) { this.wait = o.wait ?? 9; this.wait *= 1000 } }",
        {"C.wait": "9"},
    ),
    "an option with three states": (
        "export function go(o) { if (o.roles === false) refuse(); if (o.roles === undefined) warn() }",
        {"go.roles": None},
    ),
    "a stored setting that nobody has set": (
        'const store = new Map(); export const go = (o) => use(o.size ?? store.get("size") ?? 5)',
        {"go.size": "5"},
    ),
    "a class that a function extends": (
        """class Base { constructor(o) { this.size = o.size ?? 5 } }
        const extend = (Parent) => class extends Parent {};
        export function open(o) { const Made = extend(Base); return new Made(o) }""",
        {"open.size": "5"},
    ),
    "methods that read the object that a loop puts them on": (
        """export function go(o) { const made = start();
        for (const type of ["json", "text"]) made[type] = (p) => use(p.size ?? 5, made[type](p)); return made }""",
        {"go.json.size": "5", "go.text.size": "5"},
    ),
    "a switch that starts off": ("export class B { #on = false; on(x) { this.#on = x } }", {"B.on": "false"}),
    "a call that may give itself": (
        """const made = make(); function make() { return flag() ? made : other }
        export const go = (o) => made.run(o.size ?? 5)""",
        {"go.size": "5"},
    ),
}


@pytest.mark.parametrize(("code", "expected"), STYLES.values(), ids=STYLES)
def test_the_default_is_right(code, expected):
    found = values(code)
    assert {name: found.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    "size",
    [
        'o.model === "a" ? 1 : o.model === "b" ? 2 : 9',
        'o.model !== "a" ? (o.model === "b" ? 2 : 9) : 1',
        "({ a: 1, b: 2, c: 9 })[o.model] ?? 9",
        "({ a: { most: 1 }, b: { most: 2 } })[o.model]?.most || 9",
        'new Map([["a", 1], ["b", 2]]).get(o.model) ?? 9',
        '((m) => { switch (m) { case "a": return 1; case "b": return 2; default: return 9 } })(o.model)',
    ],
)
def test_each_spelling_of_a_table_has_the_same_rows(size):
    rows = findings(f"export const go = (o) => use(o.size ?? ({size}))", "default")["go.size"].rows
    expected = [('model === "a"', "1"), ('model === "b"', "2"), ("otherwise", "9")]
    assert [(row.condition, row.value) for row in rows] == expected


def test_the_first_row_that_applies_is_the_right_one():
    code = 'export const go = (o) => o.size ?? (o.id.startsWith("a") && !o.id.startsWith("a-mini") ? 1 : 9)'
    rows = [(row.condition, row.value) for row in findings(code, "default")["go.size"].rows]
    assert rows == [('id.startsWith("a-mini")', "9"), ('id.startsWith("a")', "1"), ("otherwise", "9")]


@pytest.mark.parametrize(
    ("others", "expected"), [("", {"Options.size": "5"}), ("use(config().size ?? 6)", {})], ids=["one", "two"]
)
def test_a_declared_option_that_cannot_be_traced_goes_by_its_type(others, expected):
    files = {
        "index.js": f"export function go(o) {{ {others}; return use(config().size ?? 5, config().page ?? 1) }}",
        "index.d.ts": "export interface Options {\n  /** @default 7 */\n  size?: number;\n  page?: number;\n}",
    }
    assert values(files) == expected


ONE_LINERS = [line.split("\t") for line in (FIXTURES / "one-liners.tsv").read_text().splitlines()[1:]]


@pytest.mark.parametrize(("option", "value", "code"), ONE_LINERS, ids=[code for _, _, code in ONE_LINERS])
def test_the_value_is_the_one_that_is_left_in_the_end(option, value, code):
    assert values(code).get(option, "none") == value


def test_a_row_survives_a_minifier():
    spellings = "o.keys === true ? true : false", "!0 === o.keys || !1"
    tables = [findings(f"export const go = (o) => o.dots ?? ({each})", "default")["go.dots"].rows for each in spellings]
    assert tables[0] == tables[1]
    assert [(row.condition, row.value) for row in tables[0]] == [("keys === true", "true"), ("otherwise", "false")]


def test_nothing_is_worked_out_from_the_stand_in_for_the_own_version():
    code = 'const V = "1.0.0"; export const go = ({ major = parseInt(V.split(".")[0]) }) => use(major)'
    major = findings(code, "default")["go.major"]
    assert (major.value, major.computed) == ('parseInt("1.0.0".split(".")[0])', True)


def test_an_unknown_value_that_is_written_to_is_no_empty_object():
    code = "export function go(o) { let id = o.id; if (id == null) { id = crypto.getBytes(); id[0] |= 1 } use(id) }"
    made = findings(code, "default")["go.id"]
    assert (made.value, made.computed) == ("crypto.getBytes()", True)


def test_a_field_that_is_never_set_is_no_default():
    code = 'import Base from "base"; export class C extends Base { go(o) { return use(o.size ?? this.size) } }'
    assert values(code) == {}


def test_a_private_member_stays_private_in_a_subclass_and_under_another_name():
    files = {
        "index.js": "class a { x() {} y() {} go({ size = 5 }) { use(size) } } export class Sub extends a {}",
        "index.d.ts": "declare class Base {\n private x;\n private y;\n private go;\n}",
    }
    assert values(files) == {}
