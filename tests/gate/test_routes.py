"""Which functions of a package can run once one of its exports is used."""

import pytest

from bundlescan.analyses.uses.inside import Inside
from bundlescan.analyses.uses.use import Use
from bundlescan.model.facts import Location
from bundlescan.model.release import Release
from bundlescan.runtime.stack import on_deep_stack
from tests.changes.made import rules

RUN = "function run() { HERE }"


def route(index, **others):
    """How a call of `start` leads to the word HERE."""
    files = {"index.js": index} | {f"{name}.js": text for name, text in others.items()}
    path = next(path for path, text in files.items() if "HERE" in text)
    release = Release("pkg", "1.0.0", {"name": "pkg"}, {path: text.encode() for path, text in files.items()})
    use, place = Use("call", Location("app.js", 1), path=("start",)), Location(path, 1, files[path].index("HERE"))
    arrival = on_deep_stack(lambda: Inside(release, rules()).arrival([use], frozenset(), [place]))
    return arrival and ("escaped" if arrival.has_escaped else "named" if arrival.is_named else "unnamed")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("export function start() { helper() } const helper = () => run()", "named"),
        ("/** run() */ export function start(run) { run(); log('run') }", None),
        ("function b() { run() } export { run, b as start }", "named"),
        ("function start() {} module.exports = { run, start }", None),
        ("exports.run = run; exports.start = function () { this.run() }", "named"),
        ("class A { go() { run() } } export function start() { new A().go() }", "named"),
        ("class A { go() { run() } } export function start(other) { other.go() }", None),
        ("class A { go() { run() } } export function start() { return new A() }", None),
        ("class A { go() { run() } any(k) { this[k]() } } export function start(k) { new A().any(k) }", "named"),
        ("class A extends Transform { _flush() { run() } } export function start() { new A() }", "named"),
        (
            "class A { go() { run() } } const on = (x, k) => x[k](); export const start = (k) => on(new A(), k)",
            "unnamed",
        ),
        ("class A { set x(value) { run() } } export function start() { new A().x = 1 }", "named"),
        ("const table = { run }; export function start(k) { table[k]() }", "escaped"),
        ("const table = { run, b() {} }; export function start() { table.b() }", "unnamed"),
        ("const steps = [run]; export function start() { steps.forEach((each) => each()) }", "escaped"),
        ("const all = new Map(); all.set('a', run); export function start(k) { all.get(k)() }", "escaped"),
        ("class A { add() { run() } } var seen; seen = new Set(); export function start() { seen.add(new A()) }", None),
        ("class A { go() { run() } } export function start(o) { return [new A(), o.go] }", "unnamed"),
        ("class A { go() { run() } } export function start(a = new A()) { later(a.go.bind(a)) }", "named"),
        ("class A { get go() { run() } } export function start() { return new A().go }", "named"),
        ("const unused = wrap(run); export function start() {}", None),
        ("export function start() { throw new Error(run()) }", "named"),
        ("export function start(x) { return x instanceof run }", None),
        ("(function (e) { e.start = function () { run() } })(exports)", "named"),
    ],
)
def test_within_a_file(code, expected):
    assert route(f"{RUN}; {code}") == expected


@pytest.mark.parametrize(
    ("index", "other", "expected"),
    [
        ("var r = require('./other'); exports.start = () => r.run()", f"exports.run = {RUN}", "named"),
        ("var r = require('./other'); exports.start = () => r.b()", f"exports.b = () => 1; exports.run = {RUN}", None),
        ("import h from './other.js'; export const start = () => h()", f"export default {RUN}", "named"),
        ("import * as all from './other.js'; export const start = (k) => all[k]()", f"export {RUN}", "escaped"),
        ("exports.start = (k) => require('./' + k).run()", f"exports.run = {RUN}", "escaped"),
        ("import './other.js'; export const start = () => 1", f"{RUN} setTimeout(run)", "escaped"),
        ("import { A } from './other.js'; export const start = () => A", "export const A = HERE + 1", "named"),
        ("import { B } from './other.js'; export const start = () => B", "export const A = HERE, B = 1", None),
    ],
)
def test_across_files(index, other, expected):
    assert route(index, other=other) == expected
