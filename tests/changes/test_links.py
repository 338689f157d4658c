"""A change outside all functions is shown too: in an import, an export, or a file that code loads."""

import json

import pytest

import bundlescan
from bundlescan.npm import limits
from tests.changes.test_edits import ESM, compared
from tests.pairs.running import diff

CJS = {"main": "index.js"}
TWO_FILES = {"a.js": "export function run(o) { return x(o) }", "b.js": "export function run(o) { return y(o, 1) }"}
USE = "\nexport const go = (o) => run(o)"
LINKS = {
    "another package": ("import-changed", ["go"], "import { run } from '«dep|other»'" + USE),
    "a bundler's two names for it": (
        "import-changed",
        ["go"],
        "import { run } from '«a|b»'\nimport { run as run2 } from '«a|b»'\nexport const go = (o) => run(run2(o))",
    ),
    "another export of it": ("import-changed", ["go"], "import { «fast|slow» as run } from 'dep'" + USE),
    "another module of Node": ("import-changed", ["go"], "import run from 'node:«http|https»'" + USE),
    "a re-export": ("import-changed", ["run"], "export { run } from '«dep|other»'"),
    "an import that is exported": ("import-changed", ["run"], "import { a, b } from 'dep'\nexport { «a|b» as run }"),
    "another file": (
        "import-changed",
        ["go"],
        {"index.js": "import './a.js'\nimport './b.js'\nimport { run } from './«a|b».js'" + USE, **TWO_FILES},
    ),
    "an import for its effects": ("import-changed", ["*"], "«import 'dotenv/config'|»" + USE),
    "an export": ("export-gone", ["run"], "«export |»function run() { return g(2) }" + USE),
    "a renamed export": ("export-gone", ["run"], "function f() { return g(2) }\nexport { f as «run|start» }"),
    "the default export": ("export-gone", ["default"], "export function f() { return g(1) }\n«export default f|»"),
    "all exports of a dependency": ("export-gone", ["*"], "«export * from 'dep'|»" + USE),
    "a prompt": (
        "loaded-file-changed",
        ["go"],
        {"index.js": "export const go = () => ask(read(new URL('./system.md', base)))", "system.md": "Be «kind|brief»"},
    ),
    "WASM": ("loaded-file-changed", ["*"], {"index.js": USE, "core.wasm": "«1|2»", "simd.wasm": "«1|2»"}),
    "large JSON": (
        "loaded-file-changed",
        ["go"],
        {
            "index.js": "export const go = () => use(require('./data.json'))",
            "data.json": '{"size": «1|2», "text": "%s"}' % ("a" * 1_100_000),
        },
    ),
    "a function that only eval calls": (
        "constant-changed",
        ["go"],
        "function ask(o) { return send(o.size ?? «5|9») }\nexport const go = (name, o) => eval(name)(o)",
    ),
}


def shown(files, **options):
    return [(edit.verdict.id, edit.reaches) for edit in compared(files, **options).edits if edit.level != "quiet"]


@pytest.mark.parametrize(("verdict", "reaches", "files"), LINKS.values(), ids=LINKS)
def test_it_is_for_review(verdict, reaches, files):
    assert shown(files) == [(verdict, reaches)]


def test_commonjs():
    assert shown("const run = require('«a|b»')\nexports.go = (o) => run(o)", manifest=CJS) == [
        ("import-changed", ["go"])
    ]
    code = "function f() { return g(1) }\nfunction run() { return g(2) }\nmodule.exports = { f«, run|» }"
    assert shown(code, manifest=CJS) == [("export-gone", ["run"])]


def test_all_lost_exports_make_one_item():
    code = "".join(f"«export |»const name{n}x = () => g({n})\n" for n in range(5)) + USE
    (edit,) = (each for each in compared(code).edits if each.level != "quiet")
    assert edit.reason == "`name0x`, `name1x`, `name2x` and 2 more are no longer exported"


COUNTED = {
    "a parent class": "import { Alpha, Beta } from 'dep'\nexport class Cat extends «Alpha|Beta» {}",
    "a default export": "import { alpha, beta } from 'dep'\nexport default «alpha|beta»",
    "an export that moved out": "«export const run = () => g()|export * from 'dep'»\nexport const a = () => 1",
    "a command": {"index.js": USE, "cli.js": "run(«1|2»)"},
}


@pytest.mark.parametrize("files", COUNTED.values(), ids=COUNTED)
def test_it_is_counted(files):
    edits = compared(files, manifest={**ESM, "bin": "cli.js", "exports": "./index.js"}).edits
    assert {edit.level for edit in edits} == {"quiet"}


SAME = {
    "a prefix": "import run from '«|node:»http'" + USE,
    "a namespace for its namesake": "import «{ run }|* as run» from 'dep'" + USE,
    "a chunk's hash": {
        "index.js": "import { run } from './chunk-«AAAA1111|BBBB2222».js'" + USE,
        "chunk-AAAA1111.js": "«export const run = () => g()|»",
        "chunk-BBBB2222.js": "«|export const run = () => g()»",
    },
    "an import that nothing uses": "import { other } from '«a|b»'" + USE,
    "a file that no code names": {"index.js": USE, "notes.txt": "«a|b»", "README.md": "«a|b»"},
}


@pytest.mark.parametrize("files", SAME.values(), ids=SAME)
def test_it_is_not_shown(files):
    assert shown(files) == []


def test_a_build_that_is_gone_is_counted(isolated, tmp_path):
    manifest = '{"name": "p", "exports": {"import": "./a.mjs"%s}}'
    files = {"a.mjs": "export const f = () => g()", "a.cjs": "exports.f = () => g()"}
    case = {
        "old": {"package.json": manifest % ', "require": "./a.cjs"', **files},
        "new": {"package.json": manifest % ""},
    }
    edits = diff(case, tmp_path, jobs=1).packages[0].edits
    assert ("package.json", "exports: require") in [(edit.function, edit.old.text) for edit in edits]


def test_a_binary_that_is_too_large_to_read_counts_as_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 1000)
    for version in ("1.0.0", "1.0.1"):
        (folder := tmp_path / version).mkdir()
        (folder / "package.json").write_text(json.dumps({"name": "p", "version": version, "bin": "cli"}))
        (folder / "index.js").write_text("exports.go = () => run()")
        for name in ("engine.node", "cli"):
            (folder / name).write_bytes(b"0" * 2000)
    report = bundlescan.diff(str(tmp_path / "1.0.0"), str(tmp_path / "1.0.1"), jobs=1, cache_dir=tmp_path / "cache")
    assert report.exit_code == 0
    assert [each.function for each in report.packages[0].edits if each.level == "review"] == ["engine.node"]


def test_an_import_keeps_the_number_in_its_own_name():
    report = compared("import { v4 } from '«ids|other-ids»'\nexport const go = () => v4()")
    assert [edit.function for edit in report.edits] == ["v4"]
