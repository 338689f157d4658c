"""The ways in which the tests rebuild a package. Each is a list of (tool, options) for compilers/build.cjs."""

import json
import subprocess
from pathlib import Path

from bundlescan.modules.entries import listed_entries
from bundlescan.modules.resolving import Installation

TERSER = ("terser", {"toplevel": True, "compress": {"passes": 2}})
SUCRASE = ("sucrase", {"transforms": ["imports"]})
BABEL_ES5 = ("babel", {"modules": False})
LOOSE = (
    *("constantReexports", "constantSuper", "enumerableModuleMeta", "ignoreFunctionLength", "ignoreToPrimitiveHint"),
    *("iterableIsArray", "mutableTemplateObject", "noClassCalls", "noDocumentAll", "objectRestNoSymbols"),
    *("privateFieldsAsProperties", "setClassMethods", "setComputedProperties", "setPublicClassFields"),
    *("setSpreadProperties", "skipForOfIteratorClosing", "superIsCallableConstructor"),
)
"""The assumptions that Babel 7 called loose mode."""


def swc(target, module, **jsc):
    return "swc", {"jsc": {"target": target, **jsc}, "module": {"type": module}, "minify": "minify" in jsc}


BUILDS = {
    "esbuild-es2015": [("esbuild", {"target": "es2015"})],
    "esbuild-minified": [("esbuild-bundle", {"format": "esm", "minify": True})],
    "esbuild-cjs": [("esbuild-bundle", {"format": "cjs", "keepNames": True})],
    "esbuild-es2015-cjs-minified": [("esbuild-bundle", {"format": "cjs", "target": "es2015", "minify": True})],
    "terser": [TERSER],
    "sucrase-cjs": [SUCRASE],
    "sucrase-minified": [SUCRASE, ("terser", {})],
    "tsup-cjs": [("esbuild-bundle", {"format": "esm"}), SUCRASE],
    "tsc-es2015": [("tsc", {"target": "es2015", "module": "esnext", "useDefineForClassFields": True})],
    "tsc-es2017-cjs": [("tsc", {"target": "es2017", "module": "commonjs"})],
    "tsc-es2017-tslib": [("tsc", {"target": "es2017", "module": "commonjs", "importHelpers": True})],
    "tsc-es2015-cjs-minified": [("tsc", {"target": "es2015", "module": "commonjs"}), TERSER],
    "tsc-es5-cjs": [("tsc", {"target": "es5", "module": "commonjs", "downlevelIteration": True})],
    "tsc-es5-minified": [("tsc", {"target": "es5", "module": "esnext"}), TERSER],
    "tsc-umd": [("tsc", {"target": "es2020", "module": "umd"})],
    "swc-es2015": [swc("es2015", "es6")],
    "swc-es2019-cjs": [swc("es2019", "commonjs")],
    "swc-minified": [swc("es2022", "es6", minify={"compress": True, "mangle": True})],
    "swc-es5-cjs": [swc("es5", "commonjs")],
    "swc-es5-helpers": [swc("es5", "es6", externalHelpers=True)],
    "swc-es5-minified": [swc("es5", "es6"), TERSER],
    "swc-umd": [swc("es2020", "umd")],
    "babel-node8-cjs": [("babel", {"targets": "node 8", "modules": "commonjs"})],
    "babel-es5": [BABEL_ES5],
    "babel-es5-loose-cjs": [("babel", {"modules": "commonjs", "assumptions": dict.fromkeys(LOOSE, True)})],
    "babel-umd": [("babel", {"targets": "node 14", "modules": "umd"})],
    "rollup-esm": [("rollup", {"format": "es"})],
    "rollup-cjs": [("rollup", {"format": "cjs"})],
    "rollup-umd": [("rollup", {"format": "umd"})],
    "rollup-umd-es5-minified": [BABEL_ES5, ("rollup", {"format": "umd"}), TERSER],
    "rolldown-esm": [("rolldown", {"format": "es"})],
    "rolldown-cjs-minified": [("rolldown", {"format": "cjs", "minify": True})],
    "rolldown-umd": [("rolldown", {"format": "umd"})],
    "webpack-esm": [("webpack", {"type": "module"})],
    "webpack-cjs": [("webpack", {"type": "commonjs2", "mode": "none"})],
    "webpack-umd": [("webpack", {"type": "umd"})],
    "webpack-umd-es5": [BABEL_ES5, ("webpack", {"type": "umd", "target": ["node", "es5"]})],
}


def rebuild(compilers: Path, source: Path, names, folder: Path) -> dict[str, Path]:
    """Builds a package in each of the named ways, and gives the folders by those names."""
    manifest = json.loads((source / "package.json").read_text())
    paths = {path.relative_to(source).as_posix() for path in source.rglob("*")}
    entries = dict(reversed(listed_entries(Installation(dict.fromkeys(paths, b"{}"), {"": manifest}))))
    targets = {name: folder / name for name in names}
    jobs = [{"source": source, "entries": entries, "steps": BUILDS[name], "target": targets[name]} for name in names]
    order = json.dumps(jobs, default=str)
    done = subprocess.run(["node", "build.cjs"], cwd=compilers, input=order, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return targets
