"""The files of a package that a caller can import."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from bundlescan.frontend import is_javascript, is_script
from bundlescan.modules.resolving import Installation
from bundlescan.modules.specifiers import Json, branches_of, key_for, subpaths_of

NOT_THE_PRODUCT = re.compile(
    r"(^|/)(node_modules|_*vendor(ed)?|third[_-]party|_*tests?_*|__mocks__|__fixtures__|examples?)/|\.(test|spec)\.\w+$"
)
NOT_FOR_CALLERS = re.compile(r"/(_|internals?(/|$)|tests?(ing)?([-/]|$))")
FOR_SIBLINGS = re.compile(r"^\./internals?$")
"""What a package offers to the others of its family. Its defaults are no public facts."""
SETTINGS = re.compile(r"(^|/)(?![jt]sconfig)[^/]*(defaults?|config|settings|options)\.json$")
"""Other JSON that a package exports is data."""
INTERNAL = re.compile(r"(^|/)(_|internals?/|chunk-|src/)|[.-](?=[a-z\d]*[A-Z]|[a-f\d]{8})\w{8}(\.[cm]?js)?$")
"""Of the files that a `*` exports. The last branch is the hash in a chunk's name."""
MAY_BE_A_HASH = re.compile(r"[.-](?=[a-z]*\d)\w{8}(\.[cm]?js)?$")
TOOLING = re.compile(
    r"(^|/)(\.|(bin|scripts?|tools?|bench\w*|perf|docs?|demos?|coverage|specs?|fixtures|templates|public|static)/)"
    r"|(^|/)(gulpfile|gruntfile|tests?|examples?|bench\w*|(pre|post)?install|cli|build[\w-]*)\.\w+$|[.-](conf|config|min|profile)\.",
    re.IGNORECASE,
)
BUILD = re.compile(r"(^|[/._-])(es|esm|es\d+|esnext|m?cjs|mjs|commonjs|module|umd|amd|system|iife|bundles?)(?=[/._-])")
"""In a path, it names one of several builds of the same code."""
STANDALONE = re.compile(rb"define\.amd|__webpack_require__|webpackBootstrap|^[^\n]{2000}", re.MULTILINE)
"""Near the start of a bundle for a `<script>` tag, which is a copy of the package."""
HAS_CODE = re.compile(rb"function\b|=>|\)\s*\{|\bclass\b|require\(|\bfrom\b")
_ANY_SYSTEM = re.compile(r"\.[cm]?js$")
LARGEST_SETTINGS = 2000
"""A larger file with no code in it is a table of data."""
LARGEST_FOR_SIBLINGS = 50_000
MOST_UNLISTED, MOST_UNLISTED_BYTES = 1000, 3_000_000


class EntryFile(NamedTuple):
    subpath: str
    path: str


def listed_entries(installation: Installation, imported: Collection[str] = ()) -> list[EntryFile]:
    """Every build of each entry point that package.json names, and of each subpath that a project has `imported`.

    Of a subpath's builds, the one that Node imports is first.
    """
    if installation.manifest("").get("exports") is None:
        found = [EntryFile(".", path) for path in _mains(installation, "")]
    else:
        found = [each for each in _exported(installation) if not _may_be_a_chunk(each)]
    found = [each for each in found if not NOT_FOR_CALLERS.search(each.subpath)]
    found += [EntryFile(bare(name), path) for name in sorted(imported) for path in installation.offered(name)]
    found += [EntryFile(subpath, other) for subpath, path in found for other in installation.replacements(path)]
    compiled = {subpath for subpath, path in found if is_javascript(path)}
    first: dict[str, EntryFile] = {}
    for each in found:
        if (
            is_javascript(each.path)
            or (is_script(each.path) and each.subpath not in compiled)
            or SETTINGS.search(each.path)
        ):
            first.setdefault(each.path, each)
    # Where two subpaths share `web.mjs`, the one that keeps it takes `web.cjs` too.
    owners = {_ANY_SYSTEM.sub("", path): subpath for subpath, path in reversed(first.values())}
    return [EntryFile(owners[_ANY_SYSTEM.sub("", path)], path) for path in first]


def _mains(installation: Installation, folder: str) -> Iterator[str]:
    manifest = installation.manifest(folder)
    named = [name for name in map(manifest.get, ("module", "browser", "react-native")) if isinstance(name, str)]
    paths = (installation.at(posixpath.normpath(posixpath.join(folder, name))) for name in named)
    return filter(None, (installation.in_folder(folder), *paths))


def importable(installation: Installation, listed: Iterable[EntryFile]) -> dict[str, str]:
    """The other files that a caller can import, each with its subpath. One that no listed entry loads is an entry."""
    if installation.manifest("").get("exports") is not None:
        others = (x for x in _exported(installation) if _may_be_a_chunk(x) or _is_for_siblings(x, installation))
        return {each.path: each.subpath for each in others if is_javascript(each.path)}
    # A folder with only a package.json is how packages offered subpaths before there was `exports`.
    folders = sorted(
        path.removesuffix("/package.json") for path in installation.paths if path.endswith("/package.json")
    )
    proxies = {
        path: f"./{folder}"
        for folder in folders
        if _is_product(f"{folder}/") and not BUILD.search(f"{folder}/")
        for path in _mains(installation, folder)
        if is_javascript(path)
    }
    main = installation.in_folder("") or ""
    copies = {_stem(path) for _, path in listed}
    own_build = {match[2] for match in BUILD.finditer(main)}
    is_compiled = not main.startswith("src/") and (
        "/" in main or any(x in installation.paths for x in (f"src/{main}", "src/index.js"))
    )
    files = {
        path: subpath_of(path)
        for path in sorted(installation.paths, key=lambda path: (path.count("/"), path))
        if is_javascript(path) and _stem(path) not in copies
        if _is_product(path if is_compiled else path.removeprefix("src/"))
        if all(match[2] in own_build for match in BUILD.finditer(path))
    }
    return proxies | files | proxies


def asides(installation: Installation) -> list[EntryFile]:
    """What a caller can import though it is not meant for callers, such as `./test`. Each subpath has one build."""
    paths = sorted(path for path in installation.paths if NOT_FOR_CALLERS.search(f"/{path}") and is_javascript(path))
    if installation.manifest("").get("exports") is None:
        others = (NOT_THE_PRODUCT, TOOLING, BUILD)
        return [EntryFile(subpath_of(x), x) for x in paths if not any(each.search(f"/{x}") for each in others)]
    found = _exported(installation, paths)
    wanted = [each for each in found if NOT_FOR_CALLERS.search(each.subpath) and is_javascript(each.path)]
    return [EntryFile(*each) for each in dict(reversed(wanted)).items()]


def _is_for_siblings(entry: EntryFile, installation: Installation) -> bool:
    """A large one is a bundle of its own, which repeats the code of the main entry point."""
    return bool(FOR_SIBLINGS.search(entry.subpath)) and len(installation.files[entry.path]) < LARGEST_FOR_SIBLINGS


def _is_product(path: str) -> bool:
    return not any(pattern.search(f"/{path}") for pattern in (NOT_THE_PRODUCT, TOOLING, NOT_FOR_CALLERS, INTERNAL))


def subpath_of(path: str) -> str:
    return bare(f"./{path}")


def within_bounds(paths: list[str], installation: Installation) -> tuple[list[str], int]:
    """Those of the unlisted files that are read, and how many are not."""
    kept: list[str] = []
    size = 0
    for index, path in enumerate(paths):
        if len(kept) == MOST_UNLISTED or size > MOST_UNLISTED_BYTES:
            return kept, len(paths) - index
        text = installation.files[path]
        is_bundle = len(text) > 10_000 and STANDALONE.search(text, 0, 5000)
        is_data = len(text) > LARGEST_SETTINGS and not HAS_CODE.search(text)
        if not (is_bundle or is_data or text.startswith(b"#!")):
            kept.append(path)
            size += len(text)
    return kept, 0


def _stem(path: str) -> str:
    """`dist/index.modern.js` is another build of `dist/index.js`."""
    folder, _, name = path.rpartition("/")
    return f"{folder}/{name.partition('.')[0]}"


def bare(subpath: str) -> str:
    return re.sub(r"(/index)?(\.[cm]?js)?$", "", subpath, count=1)


def _may_be_a_chunk(entry: EntryFile) -> bool:
    """`aws-s3client` looks just like a hashed name. A chunk is told by another file loading it."""
    return entry.subpath != "." and bool(MAY_BE_A_HASH.search(entry.subpath) and MAY_BE_A_HASH.search(entry.path))


def _exported(installation: Installation, among: Iterable[str] | None = None) -> Iterator[EntryFile]:
    """A `*` stands for the files that look public, or else for those that it is to look `among`."""
    table = subpaths_of(installation.manifest("").get("exports"))
    for key in sorted(table, key=lambda key: ("*" in key, key != ".")):
        for target in (posixpath.normpath(each) for each in branches_of(table[key]) if each.startswith("./")):
            if "*" in key and "*" in target:
                matches = _expanded(key, target, table, installation.paths if among is None else among)
                yield from (entry for entry, star in matches if among is not None or not INTERNAL.search(star))
            elif "*" not in key and target in installation.paths:
                yield EntryFile(key, target)


def _expanded(pattern: str, target: str, table: Json, paths: Iterable[str]) -> Iterator[tuple[EntryFile, str]]:
    """Each `*` of a target stands for the same text, which comes with the entry."""
    first, *others = map(re.escape, target.split("*"))
    shape = re.compile(f"{first}(?P<star>.+){'(?P=star)'.join(others)}")
    for match in sorted(filter(None, map(shape.fullmatch, paths)), key=lambda match: match.string):
        path, subpath = match.string, pattern.replace("*", match["star"])
        is_offered = key_for(table, subpath) == pattern and (is_javascript(path) or is_script(target))
        if is_offered and not NOT_THE_PRODUCT.search(path):
            yield EntryFile(bare(subpath), path), match["star"]
