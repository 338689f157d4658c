"""What is said about code that a package loads and that cannot be read."""

import pytest

from bundlescan.analyses import Analyzer
from bundlescan.model.release import Release
from bundlescan.modules import entries
from tests.frontend.facts import RULES, analyse, values


@pytest.mark.parametrize("code", ["import './gone.js'", "export * from '#gone'", "const a = require('../gone')"])
def test_an_import_that_always_runs_and_leads_nowhere_is_a_gap(code):
    (gap,) = analyse(f"\n{code}").gaps
    assert gap.file == "index.js"
    assert gap.reason.startswith("line 2 imports ")


@pytest.mark.parametrize("code", ["try { require('./gone') } catch {}", "export const f = () => import('./gone.js')"])
def test_one_that_may_never_run_is_a_note(code):
    facts = analyse(code)
    assert not facts.gaps
    assert "index.js: line 1 imports ./gone" in facts.notes[0]


@pytest.mark.parametrize("code", ["// require('./gone')", "const a = `require('./gone')`", "require.resolve('./gone')"])
def test_text_that_only_looks_like_an_import_is_nothing(code):
    facts = analyse(code)
    assert (facts.gaps, facts.notes) == ((), ())


def test_files_past_the_bound_on_deep_imports_are_counted(monkeypatch):
    monkeypatch.setattr(entries, "MOST_UNLISTED", 1)
    facts = analyse("", one="exports.a = (o) => o.size ?? 1", two="exports.b = (o) => o.size ?? 2")
    assert values(facts) == {"a.size": "1"}
    assert "1 more file" in facts.notes[0]


def test_a_module_that_is_large_for_its_data_is_followed_in_full():
    chain = "const c = (o) => o.size ?? 5, b = (o) => c(o), a = (o) => b(o);\nexport const run = (o) => a(o);"
    facts = analyse(f"const data = '{'x' * 6_100_000}';\n{chain}")
    assert (values(facts), facts.cut_short) == ({"run.size": "5"}, False)


def test_the_declared_version_of_a_library_decides_what_its_schemas_mean():
    code = b"""import { z } from "zod";
    export const run = (o) => z.object({ size: z.number().default(5).optional() }).parse(o)"""
    analyzer = Analyzer(RULES)
    found = [
        values(analyzer.analyze(Release("p", "1.0.0", {"dependencies": {"zod": wanted}}, {"index.js": code})))
        for wanted in ("^3.25.0", "^4.1.0", "^3.25.0 || ^4")
    ]
    assert found == [{}, {"run.size": "5"}, {}]


def test_a_file_that_a_project_imports_is_an_entry_point_whatever_its_name():
    files = {"index.js": b"require('./_a.js')", "_a.js": b"exports.a = (o) => o.size ?? 1"}
    analyzer = Analyzer(RULES)
    assert values(analyzer.analyze(Release("p", "1.0.0", {}, files))) == {}
    analyzer.imported = frozenset({"./_a.js"})
    assert [each.subpath for each in analyzer.analyze(Release("p", "1.0.0", {}, files)).findings] == ["./_a"]


def test_a_large_file_of_data_is_no_deep_import():
    facts = analyse("", small="exports.timeout = 1", large=f"exports.retries = 2; exports.all = {[*range(1000)]}")
    assert [each.subpath for each in facts.findings] == ["./small"]


@pytest.mark.parametrize(
    "files",
    [
        {
            "index.js": "import { config } from './c.js'; import './setup.js';\n"
            "export const run = (o) => o.size ?? config.size",
            "c.js": "export const config = { size: 1 }",
            "setup.js": "import { config as c } from './c.js';\nc.size = SIZE",
        },
        {
            "index.js": "const c = require('./c'); require('./setup'); exports.run = (o) => o.size ?? c.size",
            "c.js": "exports.size = 1",
            "setup.js": "const config = require('./c');\nObject.assign(config, { size: SIZE })",
        },
    ],
)
def test_a_module_may_change_what_another_exports(files):
    analyzer, found = Analyzer(RULES), []
    for change in ("2", "3", None, "4"):
        setup = files["setup.js"].replace("SIZE", change) if change else ""
        texts = {path: text.encode() for path, text in (files | {"setup.js": setup}).items()}
        found.append(values(analyzer.analyze(Release("p", "1.0.0", {}, texts)))["run.size"])
    assert found == ["2", "3", "1", "4"]


def test_a_change_by_a_file_that_the_main_entry_does_not_load_is_no_default():
    code = "const c = require('./c'); exports.run = (o) => o.size ?? c.size"
    assert values(analyse(code, c="exports.size = 1", fast="const c = require('./c'); c.size = 2"))["run.size"] == "1"
