"""Which files a package's manifest and import specifiers lead to."""

import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from bundlescan.frontend import is_javascript

NOT_THE_PRODUCT = re.compile(
    r"(^|/)(node_modules|_*vendor(ed)?|third[_-]party|_*tests?_*|__mocks__|__fixtures__|examples?)/|\.(test|spec)\.\w+$"
)
INTERNAL = re.compile(r"(^|/)(_|internals?/|chunk-|src/)|[.-](?=[a-z]*[\dA-Z])\w{8}(\.[cm]?js)?$")
"""Of the files that a `*` exports. The last branch is the hash in a chunk's name."""
NOT_FOR_CALLERS = re.compile(r"/(_|internals?(/|$)|tests?(ing)?([-/]|$))")
GUESSES = ("", ".js", ".mjs", ".cjs", ".json", "/index.js", "/index.mjs", "/index.cjs")
NODE_CONDITIONS = ("node", "import", "require", "module-sync", "default")


def entry_files(manifest: Mapping[str, Any], paths: Collection[str]) -> list[tuple[str, str]]:
    """(subpath, file) for every build of every entry point. Of a subpath's builds, the one Node imports is first."""
    found: dict[tuple[str, str], None] = {}
    table = _subpaths(manifest.get("exports"))
    for subpath, target in sorted(table.items(), key=lambda entry: ("*" in entry[0], entry[0] != ".")):
        for file in _targets(target, "import"):
            if "*" not in subpath:
                found[subpath, file] = None
            elif "*" in file:
                found.update(dict.fromkeys(_expanded(subpath, file, table, paths)))
    if manifest.get("exports") is None:
        for name in (manifest.get("main") or "index", manifest.get("module"), manifest.get("browser")):
            if isinstance(name, str) and (main := guessed(posixpath.normpath(name), paths) or guessed("index", paths)):
                found[".", main] = None
    first_subpath: dict[str, str] = {}
    for subpath, file in found:
        if file in paths and is_javascript(file) and not NOT_FOR_CALLERS.search(subpath):
            first_subpath.setdefault(file, subpath)
    return [(subpath, file) for file, subpath in first_subpath.items()]


def _expanded(pattern: str, target: str, table: Mapping[str, Any], paths: Collection[str]) -> Iterator[tuple[str, str]]:
    before, _, after = target.partition("*")
    for file in sorted(paths):
        if file.startswith(before) and file.endswith(after) and is_javascript(file):
            star = file[len(before) : len(file) - len(after)]
            subpath = pattern.replace("*", star)
            if (
                not NOT_THE_PRODUCT.search(file)
                and not INTERNAL.search(star)
                and _lookup(table, subpath)[0] is not None
            ):
                yield re.sub(r"(/index)?(\.[cm]?js)?$", "", subpath, count=1), file


def _subpaths(exports: Any) -> Mapping[str, Any]:
    if isinstance(exports, dict) and any(key.startswith(".") for key in exports):
        return {key + "*" if key.endswith("/") else key: target for key, target in exports.items()}
    return {} if exports is None else {".": exports}


def _targets(target: Any, wanted: str) -> Iterator[str]:
    """The files of all branches, those for Node and the wanted module system first."""
    if isinstance(target, str) and target.startswith("./"):
        yield posixpath.normpath(target + "*" if target.endswith("/") else target)
    elif isinstance(target, list):
        for each in target:
            yield from _targets(each, wanted)
    elif isinstance(target, dict):
        other = "require" if wanted == "import" else "import"
        for condition in sorted(target, key=lambda name: (name not in NODE_CONDITIONS, name == other)):
            yield from _targets(target[condition], wanted)


def _lookup(table: Mapping[str, Any], subpath: str) -> tuple[Any, str]:
    """The target for a subpath, and the text that its `*` stands for."""
    if subpath in table:
        return table[subpath], ""
    for pattern in sorted(table, key=lambda pattern: -pattern.find("*")):
        before, star, after = pattern.partition("*")
        if star and subpath.startswith(before) and subpath.endswith(after):
            return table[pattern], subpath[len(before) : len(subpath) - len(after)]
    return None, ""


def guessed(path: str, paths: Collection[str]) -> str | None:
    return next((file for guess in GUESSES if (file := (path + guess).removeprefix("./")) in paths), None)


def package_of(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def resolve(
    specifier: str, importer: str, manifests: Mapping[str, Mapping[str, Any]], paths: Collection[str]
) -> str | None:
    """The file that a specifier names. `manifests` has the package's under "", and a dependency's by folder."""
    if specifier.startswith("."):
        return guessed(posixpath.normpath(posixpath.join(posixpath.dirname(importer), specifier)), paths)
    home = max((folder for folder in manifests if importer.startswith(folder)), key=len)
    if specifier.startswith("#"):
        folder, table, subpath = home, manifests[home].get("imports"), specifier
    else:
        name = package_of(specifier)
        folder = home if manifests[home].get("name") == name else f"node_modules/{name}/"
        if folder not in manifests:
            return None
        table, subpath = _subpaths(manifests[folder].get("exports")), "." + specifier[len(name) :]
        if not table:
            main = manifests[folder].get("main") if subpath == "." else subpath
            return guessed(posixpath.normpath(folder + (main if isinstance(main, str) else "index")), paths)
    target, star = _lookup(table if isinstance(table, dict) else {}, subpath)
    is_esm = importer.endswith(".mjs") or (manifests[home].get("type") == "module" and importer.endswith(".js"))
    files = (folder + file.replace("*", star) for file in _targets(target, "import" if is_esm else "require"))
    return next((file for file in files if file in paths and is_javascript(file)), None)
