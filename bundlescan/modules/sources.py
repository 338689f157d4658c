"""A project's source files, and what their text alone tells about them.

Most files have nothing to do with a given package. These searches say which ones may, so that only those are parsed.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Container, Iterable
from functools import cached_property, lru_cache
from itertools import chain

from msgspec import Struct

from bundlescan.frontend import is_javascript, is_script
from bundlescan.model.release import Release
from bundlescan.modules.specifiers import package_of
from bundlescan.modules.workspace import ImportTarget, Workspace

ANY_SUBPATH = "*"
LARGEST_WRITTEN = 500_000
"""A larger file of a project is a bundle. It holds the names of the packages in it, and loads none of them by name."""
SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
DOCUMENTS = (".vue", ".svelte", ".astro", ".mdx", ".html")
"""Their scripts stand among markup, which can use whatever the scripts declare."""
_NOT_SOURCE = re.compile(r"\.d\.[cm]?ts$|(?:^|/)(?:\.yarn/|\.pnp\.)")
_SHEBANG = re.compile(rb"#!.*\b(?:node|bun|deno|tsx|ts-node|zx)\b")
_SCRIPT_BLOCK = re.compile(rb"<script\b(?![^>]*json)[^>]*+>(.*?)(?:</script>|\Z)", re.DOTALL)
_SCRIPT_BLOCKS = {
    ".astro": re.compile(_SCRIPT_BLOCK.pattern + rb"|\A\s*---(.*?)^---", re.DOTALL | re.MULTILINE),
    # A paragraph that starts with `import` or `export` is code, unless it stands in a fenced block.
    ".mdx": re.compile(rb"^```.*?^```|^((?:import|export)\b.*?)(?:\n\s*\n|\Z)", re.DOTALL | re.MULTILINE),
}
_QUOTED = re.compile(rb"""["'`]([@#~$\w.][^"'`\s]{0,250})(?=["'`])""")
_GAP = rb"(?:\s|/\*.*?\*/)*"
_LOADING = re.compile(rb"(?:from|import|(?:require|import)%b\()%b\Z" % (_GAP, _GAP))
_ONLY_TYPES = re.compile(rb"""(?:import|export)\s+type\s*(?:\{[^{}]*\}|[\w$]+|\*(?:\s*as\s+\w+)?)\s*from\s*(?=["'])""")
_COMPUTED_LOAD = re.compile(rb"""(?:import|require)\(\s*(?![\s"'/)]|`[^$])""")
_DEEP_IMPORT = re.compile(rb"""(?:from\s*|require\(|import\(?\s*)["'][@\w][\w.-]*/[^"'\s]+["']""")
_COMPUTED_FILE = re.compile(rb"""(?:import|require)\(\s*["'`]([^"'`$\n]*)(?:["']\s*\+|\$\{)""")
_FOLDER_LOAD = re.compile(rb"""(?:import\.meta\.glob|require\.context)[^(\n]*\(\s*\[?\s*["'`]([^"'`*{\n]*)""")
_EVAL = re.compile(rb"eval(?<![\w$.]eval)\(")
_RESOLVES = re.compile(rb"createRequire|(?:require|meta)\.resolve\(")
_MEMBER = re.compile(rb"\.\s*([A-Za-z_$][\w$]*)")
_DESTRUCTURED = re.compile(rb"\{([^{}()]*)\}\s*=[^=]")
_WRITTEN = re.compile(rb"""[.\["'](#?[\w$]+)(?:["']\])?\s*(?:\?\?|\|\||&&|[-+*/])?=(?![=>])""")
_DELETED = re.compile(rb"""delete\s[\w$.?!()\[\]"' ]*[.\["'](#?[\w$]+)""")
_SUBCLASS = re.compile(rb"class\b[^{;]{0,200}\bextends\b")
_RESHAPING = re.compile(
    rb"\.(?:push|pop|(?:un)?shift|splice|sort|reverse|add|set|delete|clear)\(|\[[^\[\]]{1,80}\]\s*=[^=>]"
)
_ASSIGNED_TO = re.compile(rb"Object\.assign\(\s*([\w$]+)")
_LAST_WORD = re.compile(rb"(?<![\w$])[\w$]+\Z")
_WRITES_ANY_KEY = re.compile(rb"\]\s*(?:\?\?|\|\||&&)?=(?![=>])|delete\s[^;\n]*\]|Object\.(?:assign|defineP)|Reflect\.")


def may_be_source(path: str) -> bool:
    """A file with no extension is source if `is_source` says so too."""
    name = path.rpartition("/")[2]
    return (name.endswith(SCRIPTS + DOCUMENTS) or "." not in name) and not _NOT_SOURCE.search(path)


def is_source(path: str, start: bytes) -> bool:
    return "." in path.rpartition("/")[2] or _SHEBANG.match(start) is not None


def scripts_in(path: str, text: bytes) -> tuple[str, bytes]:
    """A document with its markup blanked, so that lines and columns stay, under a name that tells its language."""
    if not path.endswith(DOCUMENTS):
        return path, text
    scripts = bytearray(re.sub(rb"[^\n]", b" ", text))
    for block in _SCRIPT_BLOCKS.get(path[path.rindex(".") :], _SCRIPT_BLOCK).finditer(text):
        if block.lastindex:
            start, end = block.span(block.lastindex)
            scripts[start:end] = text[start:end]
    return path + (".js" if path.endswith((".mdx", ".html")) else ".ts"), bytes(scripts)


class Sources:
    def __init__(self, workspace: Workspace, is_code: Callable[[str], bool] = may_be_source) -> None:
        self.workspace, self.is_release = workspace, is_code is not may_be_source
        self.outside_production: Container[str] = ()
        self.entry_files: Container[str] = ()
        """Those whose exports a framework may call, though other files import them too."""
        self.files = {path: workspace.files[path] for path in workspace.files if is_code(path)}

    def importers_of_package(self, alias: str) -> dict[str, set[str]]:
        """Each with the subpaths that it imports."""
        return self._index.packages.get(alias, {})

    def importers_of_file(self, path: str) -> list[str]:
        return [*self._index.files.get(path, ())]

    def naming(self, alias: str) -> dict[str, int]:
        """The files that spell a package's name in a string that is no import, each with the offset."""
        return self._index.named.get(alias, {})

    def imported_from(self, paths: Iterable[str]) -> set[str]:
        """These files, and all the project's files that they lead to."""
        waiting = [*paths]
        found = set(waiting)
        for path in waiting:
            starts = tuple(filter(None, self._computed_starts.get(path, ())))
            computed = [each for each in self.files if each.startswith(starts)] if starts else []
            new = [target for target in {*self._index.imports.get(path, ()), *computed} if target not in found]
            found.update(new)
            waiting += new
        return found

    def loads_by_name(self, path: str) -> bool:
        """Whether a file works out what to import, or stands next to one that does in the graph of imports."""
        near = path, *self._index.imports.get(path, ()), *self.importers_of_file(path)
        return any(
            _COMPUTED_LOAD.search(text) or _RESOLVES.search(text)
            for text in (self.files.get(each, b"") for each in near)
            if len(text) < LARGEST_WRITTEN
        )

    def has_unseen_importers(self, path: str) -> bool:
        """As a framework's route has, or an entry point of a library, or a file that is loaded by its name."""
        return (
            path in self.workspace.published
            or path in self.entry_files
            or not self.importers_of_file(path)
            or path in self._index.named_files
            or path.startswith(tuple(chain(*self._computed_starts.values())))
        )

    @cached_property
    def loading_anything(self) -> list[str]:
        """The files that import a name of which no part is known."""
        written = {path: text for path, text in self.files.items() if len(text) < LARGEST_WRITTEN}
        return [path for path, text in written.items() if _COMPUTED_LOAD.search(text)]

    @cached_property
    def _computed_starts(self) -> dict[str, tuple[str, ...]]:
        """For each file that works out the names of others, how their paths start."""
        found = {}
        for path, text in self.files.items():
            starts = (*_COMPUTED_FILE.findall(text), *_FOLDER_LOAD.findall(text))
            if own := [start.decode(errors="replace") for start in starts if start.startswith(b".")]:
                folder = posixpath.dirname(path) or "."
                found[path] = tuple(posixpath.normpath(f"{folder}/{start}_").removesuffix("_") for start in own)
        return found

    @cached_property
    def extending(self) -> dict[str, bytes]:
        """The files that may have a subclass."""
        return {path: text for path, text in self.files.items() if b"extends" in text and _SUBCLASS.search(text)}

    @cached_property
    def reshaped(self) -> set[str]:
        """The names of the variables and fields whose items or keys some code may add, replace or take away."""
        found: set[bytes] = set()
        for text in self.files.values():
            found.update(_ASSIGNED_TO.findall(text))
            ends = (match.start() for match in _RESHAPING.finditer(text))
            found.update(word[0] for end in ends if (word := _LAST_WORD.search(text, max(end - 60, 0), end)))
        return {name.decode() for name in found}

    def markup(self, path: str) -> bytes:
        """The text of a file that can use its variables without being parsed. In a document the scripts are blanked."""
        text = self.files.get(path, b"")
        if not path.endswith(DOCUMENTS):
            return text if _EVAL.search(text) else b""
        return bytes(
            ord(" ") if own == kept != ord("\n") else own
            for own, kept in zip(text, scripts_in(path, text)[1], strict=True)
        )

    @cached_property
    def keys_read(self) -> Counter[str]:
        """How often each key is spelled after a dot or in a destructuring pattern."""
        found: Counter[bytes] = Counter()
        for path, text in self.files.items():
            if len(text) > LARGEST_WRITTEN and not (self.is_release or self.importers_of_file(path)):
                continue  # A bundle that nothing imports gets none of the project's values.
            found.update(_MEMBER.findall(text))
            found.update(re.findall(rb"[\w$]+", b" ".join(_DESTRUCTURED.findall(text))))
        return Counter({key.decode(): count for key, count in found.items()})

    @cached_property
    def writers(self) -> dict[str, list[str]]:
        """By key, the files that may assign or delete it."""
        found = defaultdict(list)
        for path, text in self.files.items():
            for key in {*_WRITTEN.findall(text), *_DELETED.findall(text)}:
                found[key.decode()].append(path)
        return found

    @staticmethod
    @lru_cache(maxsize=1 << 12)
    def may_write(text: bytes, key: str | None) -> bool:
        """None stands for a key that is worked out."""
        if key is None:
            return _WRITES_ANY_KEY.search(text) is not None
        return key.encode() in text and key.encode() in _written_keys(text)

    @cached_property
    def _index(self) -> _Index:
        index = _Index()
        for path, text in self.files.items():
            index.add(path, scripts_in(path, text)[1], self.workspace.lead)
        return index


@lru_cache(maxsize=256)
def _written_keys(text: bytes) -> frozenset[bytes]:
    """A large file is asked about many keys."""
    return frozenset((*_WRITTEN.findall(text), *_DELETED.findall(text)))


def files_behind(workspace: Workspace, subpaths: Collection[str]) -> list[str]:
    """The files of a release that Node loads for some subpaths. All of them, where that cannot be told."""
    files = _followed(workspace, subpaths, _Index(), builds=1, stops_at=(_COMPUTED_FILE,))
    return files or [*filter(is_javascript, workspace.paths)]


def _followed(
    workspace: Workspace,
    subpaths: Collection[str],
    index: _Index,
    builds: int | None,
    stops_at: Iterable[re.Pattern[bytes]],
) -> list[str] | None:
    """Indexes and gives the files that the subpaths lead to. None once a file has one of the patterns."""
    entries = [workspace.builds_of(subpath)[:builds] for subpath in subpaths if not is_data(subpath)]
    is_whole = ANY_SUBPATH in subpaths or not all(entries)
    waiting = sorted(filter(is_javascript, workspace.paths) if is_whole else set(chain(*entries)))
    seen = set(waiting)
    for path in waiting:
        text = workspace.files[path]
        if any(pattern.search(text) for pattern in stops_at):
            return None
        index.add(path, text, workspace.lead)
        waiting += (new := sorted(filter(is_script, index.imports[path] - seen)))
        seen.update(new)
    return waiting


class Imports(Struct):
    subpaths: dict[str, set[str]]
    """By package."""
    is_open: bool = False
    """It also works out what to import."""


def imports_of(release: Release, subpaths: Collection[str]) -> Imports:
    """The other packages that a release loads under some subpaths."""
    workspace, index = Workspace.of_release(release), _Index()
    is_open = _followed(workspace, subpaths, index, builds=None, stops_at=(_COMPUTED_LOAD, _COMPUTED_FILE)) is None
    if is_open:
        for path in filter(is_javascript, workspace.paths):
            for specifier in _DEEP_IMPORT.findall(workspace.files[path]):
                index.add(path, specifier, workspace.lead)
    found = {alias: set[str]().union(*files.values()) for alias, files in index.packages.items()}
    for alias, files in index.named.items():
        if workspace.is_installed(alias) and any(_RESOLVES.search(workspace.files[path]) for path in files):
            found.setdefault(alias, set()).add(".")
    return Imports(found, is_open)


def is_data(subpath: str) -> bool:
    return subpath.endswith((".css", ".scss", ".json", ".wasm", ".svg"))


class _Index:
    def __init__(self) -> None:
        self.packages: dict[str, dict[str, set[str]]] = defaultdict(dict)
        self.files: dict[str, dict[str, None]] = defaultdict(dict)
        self.imports: dict[str, set[str]] = defaultdict(set)
        self.named: dict[str, dict[str, int]] = defaultdict(dict)
        self.named_files: set[str | None] = set()
        """Those whose path stands in a string that is no import, as a worker's does."""

    def add(self, path: str, text: bytes, resolve: Callable[[str, str], ImportTarget]) -> None:
        types = {match.end() for match in _ONLY_TYPES.finditer(text)}
        for match in _QUOTED.finditer(text):
            at, specifier = match.start(), match[1].decode(errors="replace")
            if at in types:
                continue
            if not _LOADING.search(text, max(at - 60, 0), at):
                self.named[package_of(specifier)].setdefault(path, at)
                if specifier.startswith(".") and specifier.endswith(SCRIPTS):
                    self.named_files.add(resolve(specifier, path).file)
                continue
            target = resolve(specifier, path)
            if target.file:
                self.files[target.file][path] = None
                self.imports[path].add(target.file)
            elif target.outside:
                name = package_of(target.outside)
                subpath = "." + target.outside.removeprefix(name)
                is_computed = "${" in subpath or subpath.endswith("/")
                self.packages[name].setdefault(path, set()).add(ANY_SUBPATH if is_computed else subpath)
