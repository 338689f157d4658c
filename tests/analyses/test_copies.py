"""A build that repeats another is not analysed, and that never shows in the facts."""

import re

import pytest

from bundlescan.analyses import Analyzer
from bundlescan.frontend.twins import matching
from tests.analyses.analysis import release, rules

EXPORTS = {"import": "./index.mjs", "require": "./index.cjs"}
FILES = {
    "limits.mjs": """\
export const LOW = 2;
export const HIGH = 9;
export const wait = (o) => o.timeout ?? 500;
""",
    "other.mjs": "export const LOW = 4;\n",
    "other.cjs": "exports.LOW = 4;\n",
    "index.mjs": """\
import { HIGH, LOW, wait } from "./limits.mjs";
const v1 = 10, v2 = 20;
const base = { HIGH };
function run(o = {}) {
  const maxRetries = o.maxRetries ?? LOW;
  return [maxRetries, wait(o), o.path ?? "/api/v1/chat", o.size ?? v1, o.most ?? base.HIGH];
}
function walk({ maxSteps = HIGH, delay = v2 }) {
  return maxSteps * delay;
}
export { run, walk };
""",
}
TSC = {
    "limits.cjs": """\
"use strict";
Object.defineProperty(exports, "__esModule", { value: true });
exports.wait = exports.HIGH = exports.LOW = void 0;
exports.LOW = 2;
exports.HIGH = 9;
const wait = (o) => o.timeout ?? 500;
exports.wait = wait;
""",
    "index.cjs": """\
"use strict";
Object.defineProperty(exports, "__esModule", { value: true });
exports.run = run;
exports.walk = walk;
const limits_1 = require("./limits.cjs");
const v1 = 10, v2 = 20;
const base = { HIGH: limits_1.HIGH };
function run(o = {}) {
  const maxRetries = o.maxRetries ?? limits_1.LOW;
  return [maxRetries, (0, limits_1.wait)(o), o.path ?? "/api/v1/chat", o.size ?? v1, o.most ?? base.HIGH];
}
function walk({ maxSteps = limits_1.HIGH, delay = v2 }) {
  return maxSteps * delay;
}
""",
}
ESBUILD = TSC | {
    "index.cjs": """\
var __defProp = Object.defineProperty;
var __export = (target, all) => {
  for (var name in all)
    __defProp(target, name, { get: all[name], enumerable: true });
};
var __toCommonJS = (mod) => Object.assign(__defProp({}, "__esModule", { value: true }), mod);
var index_exports = {};
__export(index_exports, {
  run: () => run,
  walk: () => walk
});
module.exports = __toCommonJS(index_exports);
var import_limits = require("./limits.cjs");
const v3 = 10, v2 = 20;
const base = { HIGH: import_limits.HIGH };
function run(o2 = {}) {
  const maxRetries = o2.maxRetries ?? import_limits.LOW;
  return [maxRetries, (0, import_limits.wait)(o2), o2.path ?? "/api/v1/chat", o2.size ?? v3, o2.most ?? base.HIGH];
}
function walk({ maxSteps = import_limits.HIGH, delay = v2 }) {
  return maxSteps * delay;
}
0 && (module.exports = {
  run,
  walk
});
""",
}
ROLLDOWN = TSC | {
    "index.cjs": """\
Object.defineProperty(exports, Symbol.toStringTag, { value: "Module" });
const require_limits = require("./limits.cjs");
const v1 = 10, v2 = 20;
const base = { HIGH: require_limits.HIGH };
function run(o = {}) {
  const maxRetries = o.maxRetries ?? require_limits.LOW;
  const waiting = require_limits.wait(o);
  return [maxRetries, waiting, o.path ?? "/api/v1/chat", o.size ?? v1, o.most ?? base.HIGH];
}
function walk({ maxSteps = require_limits.HIGH, delay = v2 }) {
  return maxSteps * delay;
}
exports.run = run;
Object.defineProperty(exports, "walk", {
  enumerable: true,
  get: function() {
    return walk;
  }
});
""",
}
STYLES = pytest.mark.parametrize("second", [TSC, ESBUILD, ROLLDOWN], ids=["tsc", "esbuild", "rolldown"])
SWAPS = {
    r"\b2\b": "3",
    r"\b9\b": "90",
    r"\b500\b": "500 + 1",
    r"\b20\b": "21",
    r"\?\?": "&&",
    r"\bLOW\b": "HIGH",
    r"\bHIGH\b": "LOW",
    r"\bv[13]\b": "v2",
    r"\bv2\b": "Infinity",
    r"\bwalk\b": "run",
    r"\btimeout\b": "timeoutMs",
    r"limits\.cjs": "other.cjs",
    r"\Z": "base.HIGH = 1;\n",
    r"(?m)^(?=function walk)": "v2 = 1;\n",
}


def dual(files, version="1.0.0"):
    return release(FILES | files, version, exports=EXPORTS)


def summary(facts):
    """Columns aside, since a place inside `(0, module.name)` has no exact counterpart."""
    return [
        (each.owner, each.option, each.value, [(at.file, at.line) for at in each.locations], each.variants)
        for each in facts.findings
        if each.public
    ]


def values(found):
    return [(owner, option, value, variants) for owner, option, value, _, variants in found]


def analysed(analyzer, package):
    facts = analyzer.analyze(package)
    return summary(facts), {path for path, module in analyzer._program.modules.items() if module.units}


@STYLES
def test_a_copy_is_not_analysed_and_its_places_are_named(second):
    found, files = analysed(Analyzer(rules()), dual(second))
    assert files == {"index.mjs", "limits.mjs"}
    assert found == summary(Analyzer(rules(), cut=False).analyze(dual(second)))
    assert len(found) > 5 and all(len(places) == 2 for *_, places, _ in found)


@STYLES
def test_any_change_in_the_second_build_alone_is_analysed(second):
    analyzer, differing = Analyzer(rules()), 0
    unchanged = summary(analyzer.analyze(dual(second)))
    for path, text in second.items():
        for pattern, replacement in SWAPS.items():
            for match in re.finditer(pattern, text):
                changed = dual(second | {path: text[: match.start()] + replacement + text[match.end() :]})
                expected = summary(Analyzer(rules(), cut=False).analyze(changed))
                assert values(summary(analyzer.analyze(changed))) == values(expected), (path, match)
                differing += values(expected) != values(unchanged)
    assert differing > 15


def test_only_the_file_that_differs_is_analysed_with_those_that_lead_to_it():
    second = TSC | {"index.cjs": TSC["index.cjs"].replace("v2 = 20", "v2 = 30")}
    found, files = analysed(Analyzer(rules()), dual(second))
    assert files == {"index.mjs", "limits.mjs", "index.cjs"}
    assert found == summary(Analyzer(rules(), cut=False).analyze(dual(second)))


@pytest.mark.parametrize(
    ("first", "second", "is_copy"),
    [
        ("var a=3,b=4;function c(e){return e.n??a}export{c as run};", "var d=3,f=4;function g(t){return t.n??d}", True),
        (
            "var a=3,b=4;function c(e){return e.n??a}export{c as run};",
            "var b=3,a=4;function g(e){return e.n??a}",
            False,
        ),
        ('function c(e){return e.n??"a"}export{c as run};', 'function g(e){return e.n??"b"}', False),
        ("function c(e,t){return e.n??t}export{c as run};", "function g(e,t){return e.n??e}", False),
        ("function c(e){return{e}}export{c as run};", "function g(t){return{t}}", False),
        ("function c(e){return e.n??new Map}export{c as run};", "function g(e){return e.n??new Set}", False),
        ("function c(e){return fetch(e)}export{c as run};", "var fetch=0;function g(e){return fetch(e)}", False),
    ],
)
def test_minified_names_may_differ_and_nothing_else(first, second, is_copy):
    _, files = analysed(Analyzer(rules()), dual({"index.mjs": first, "index.cjs": second + "exports.run=g;"}))
    assert ("index.cjs" not in files) == is_copy


def test_a_later_release_lines_up_only_the_statements_that_changed(monkeypatch):
    analyzer, tried, align = Analyzer(rules()), set(), matching.align
    analyzer.analyze(dual(TSC))
    monkeypatch.setattr(matching, "align", lambda text, *rest: tried.add(text) or align(text, *rest))
    edited = {path: text.replace("* delay", "+ delay") for path, text in (FILES | TSC).items()}
    _, files = analysed(analyzer, dual(edited, "1.0.1"))
    assert "index.cjs" not in files
    assert [text[:13] for text in tried if text.startswith(b"function")] == [b"function walk"]


WAIT = "function wait(o) { return o.timeout ?? 500; }\n"
RUN = "function run(o) { return [wait(o), o.maxRetries ?? 2]; }\n"
SHAPES = {
    "the default export is all of module.exports": (
        {
            "index.mjs": f'import wait from "./wait.mjs";\n{RUN}export {{ run as default }};\n',
            "wait.mjs": f"{WAIT}export {{ wait as default }};\n",
        },
        {
            "index.cjs": f'const wait = require("./wait.cjs");\n{RUN}module.exports = run;\n',
            "wait.cjs": f"{WAIT}module.exports = wait;\n",
        },
        {"exports": EXPORTS},
    ),
    "a module is exported under a name": (
        {"index.mjs": 'export * as limits from "./wait.mjs";\n', "wait.mjs": f"export {WAIT}"},
        {
            "index.cjs": 'var __importStar = (all) => all;\nexports.limits = __importStar(require("./wait.cjs"));\n',
            "wait.cjs": f"exports.wait = wait;\n{WAIT}",
        },
        {"exports": EXPORTS},
    ),
    "a file only hands on another, which reads its own address": (
        {"index.mjs": 'export * from "./wait.mjs";\n', "wait.mjs": f"let at = import.meta.url;\nexport {WAIT}"},
        {
            "index.cjs": "var __toCommonJS = (all) => all;\nvar __reExport = (all, more) => Object.assign(all, more);\n"
            "var index_exports = {};\nmodule.exports = __toCommonJS(index_exports);\n"
            '__reExport(index_exports, require("./wait.cjs"), module.exports);\n',
            "wait.cjs": f"var importMetaUrl = getImportMetaUrl();\nlet at = importMetaUrl;\n{WAIT}exports.wait = wait;",
        },
        {"exports": EXPORTS},
    ),
    "main is the CommonJS build": (
        {"esm/index.js": f"export {WAIT}"},
        {"cjs/index.js": f"exports.wait = wait;\n{WAIT}"},
        {"main": "cjs/index.js", "module": "./esm/index.js"},
    ),
    "a subpath has only the second build of another's file": (
        {"index.mjs": f"export {WAIT}"},
        {"index.cjs": f"exports.wait = wait;\n{WAIT}"},
        {"exports": {".": "./index.mjs", "./web": EXPORTS}},
    ),
    "a computed import matches both builds": (
        {
            "index.mjs": "export const load = (name) => import(`./plugins/${name}`);\n",
            "plugins/wait.mjs": f"export {WAIT}",
        },
        {"plugins/wait.cjs": f"exports.wait = wait;\n{WAIT}"},
        {"exports": {".": "./index.mjs", "./wait": {"import": "./plugins/wait.mjs", "require": "./plugins/wait.cjs"}}},
    ),
}


@pytest.mark.parametrize(("first", "second", "manifest"), SHAPES.values(), ids=SHAPES)
def test_a_copy_in_another_shape_is_skipped_until_it_differs(first, second, manifest):
    found, files = analysed(Analyzer(rules()), release(first | second, **manifest))
    assert files <= first.keys()
    assert [
        {file for file, _ in places} & second.keys() for _, option, _, places, _ in found if option == "timeout"
    ] == [{path for path, text in second.items() if "500" in text}]

    edited = {path: text.replace("500", "900") for path, text in second.items()}
    found, _ = analysed(Analyzer(rules()), release(first | edited, **manifest))
    timeouts = [{value, *(x.value for x in others)} for _, option, value, _, others in found if option == "timeout"]
    assert timeouts == [{"500", "900"}]


def test_a_file_that_a_module_with_workers_plainly_requires_is_no_entry_point():
    files = {
        "index.js": 'require("worker_threads");\nconst { wait } = require("./wait");\nexports.run = () => wait({});\n',
        "wait.js": f"{WAIT}exports.wait = wait;\n",
    }
    assert [entry.path for entry in Analyzer(rules()).load(release(files)).entries] == ["index.js"]


def test_a_second_build_that_gives_require_another_function_is_analysed():
    code = WAIT + WAIT.replace("wait", "rush").replace("500", "900")
    files = {
        "index.mjs": f"{code}export {{ wait as default, rush }};\n",
        "index.cjs": f"{code}module.exports = rush;\n",
    }
    _, read = analysed(Analyzer(rules()), release(files, exports=EXPORTS))
    assert read == {"index.mjs", "index.cjs"}
