"""Where an import leads in a project's own source: Node's rules, and what compilers and workspaces add to them."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from functools import cache, cached_property
from typing import NamedTuple

from bundlescan.inputs.documents import read_json
from bundlescan.model.release import Release
from bundlescan.modules.entries import EntryFile, listed_entries
from bundlescan.modules.resolving import Installation
from bundlescan.modules.specifiers import Json, is_relative, package_of, subpaths_of, targets_of

_SETTINGS = re.compile(r"(^|/)(package|[jt]sconfig[\w.-]*)\.json$")
_BUNDLER_SETTINGS = re.compile(r"\.config\.[cm]?[jt]s$")
_ALIAS = re.compile(
    r"""(?:find:\s*["']([^"'\n]+)["'],\s*replacement|([\w@~#/-]{1,80})["']?)\s*:[^"'\n{]{0,80}["']([^"'\n]+)["']"""
)
_COMPILED = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_BUILD_FOLDER = re.compile(r"(?<![^/])(dist|build|lib|out)(/(esm|cjs|src))?/")
_SOURCE_ENDINGS = (".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_PLATFORMS = ("native", "ios", "android", "web", "browser")
_LONGEST_EXTENDS = 8


class ImportTarget(NamedTuple):
    """With neither field, the import names something that is not in the project's source, such as a style sheet."""

    file: str | None = None
    outside: str | None = None
    """The specifier under which an installed package is imported."""


def is_settings(path: str) -> bool:
    return _SETTINGS.search(path) is not None


class Workspace(Installation):
    def __init__(self, files: Mapping[str, bytes], installed: Container[str], manifest: Json | None = None) -> None:
        """`installed` has the names of the packages in the lockfile."""
        super().__init__(files, {"": manifest} if manifest else {})
        self._installed = installed
        self._from_folder = cache(self._lead)
        self._aliases_in = cache(self._read_aliases)

    @classmethod
    def of_release(cls, release: Release) -> Workspace:
        tables = map(release.manifest.get, ("dependencies", "peerDependencies", "optionalDependencies"))
        return cls(
            release.files,
            {name for table in tables for name in _table(table)},
            {"name": release.name, **release.manifest},
        )

    def is_installed(self, name: str) -> bool:
        return name in self._installed

    def builds_of(self, subpath: str) -> list[str]:
        """A release's entry files for an import. The one that Node picks is first."""
        listed = [path for each, path in self._entries if each == subpath]
        return listed or self.resolve(f"{self.manifest('').get('name')}{subpath[1:]}", "package.json")

    @cached_property
    def _entries(self) -> list[EntryFile]:
        return listed_entries(self)

    def lead(self, specifier: str, importer: str) -> ImportTarget:
        folder, _, name = importer.rpartition("/")
        return self._from_folder(specifier.partition("?")[0], posixpath.join(folder, "_" + posixpath.splitext(name)[1]))

    def has_variants(self, specifier: str, importer: str) -> bool:
        """Whether an import gives another file under some condition, or on some platform."""
        if specifier.startswith("#"):
            return len({*targets_of(self.manifest(self.scope(importer)).get("imports"), specifier)}) > 1
        stem, ending = posixpath.splitext(self.lead(specifier, importer).file or "")
        return any(f"{stem}.{platform}{ending}" in self.paths for platform in _PLATFORMS)

    @cached_property
    def commands(self) -> set[str]:
        """The files that a package.json installs as programs."""
        listed = ((folder, self.manifest(folder).get("bin")) for folder in self._members.values())
        paths = ((folder, path) for folder, each in listed for path in _texts([each, *_table(each).values()]))
        return {file for folder, path in paths if (file := self._to(posixpath.join(folder, path)).file)}

    @cached_property
    def published(self) -> set[str]:
        """The files that a package.json offers to whoever installs it."""
        folders = (folder for folder in self._members.values() if not self.manifest(folder).get("private"))
        offered = (
            (folder, key) for folder in folders for key in subpaths_of(self.manifest(folder).get("exports")) or "."
        )
        return {file for folder, subpath in offered if (file := self._in_member(folder, subpath, may_guess=False))}

    def _lead(self, specifier: str, importer: str) -> ImportTarget:
        if specifier.startswith(("npm:", "jsr:")):
            return ImportTarget(outside=re.sub(r"(?<=.)@[^/]*", "", specifier[4:].removeprefix("/"), count=1))
        if is_relative(specifier):
            return self._to(posixpath.join(posixpath.dirname(importer), specifier))
        scope, name = self.scope(importer), package_of(specifier)
        listed = targets_of(self.manifest(scope).get("imports"), specifier) if specifier.startswith("#") else []
        if outside := next((target for target in listed if not is_relative(target)), None):
            return ImportTarget(outside=outside)
        for path in (*(posixpath.join(scope, target) for target in listed), *self._aliased(specifier, importer)):
            if any(found := self._to(path)):
                return found
        if name in self._installed:
            return ImportTarget(outside=specifier)
        if name in self._members:
            return ImportTarget(self._in_member(self._members[name], "." + specifier[len(name) :]))
        for folder, target in self._bundler_aliases.get(name, ()):
            path = target + specifier[len(name) :]
            if package_of(target) in self._installed:
                return ImportTarget(outside=path)
            if any(found := self._to(posixpath.join(folder, path.removeprefix("/")))):
                return found
        file = self._by_ending(specifier, importer)
        return ImportTarget(file, None if file else specifier)

    def _to(self, path: str) -> ImportTarget:
        path = posixpath.normpath(path)
        if "node_modules/" in path and not self.at(path):
            return ImportTarget(outside=path.rpartition("node_modules/")[2])
        return ImportTarget(self._source_at(path))

    def _source_at(self, path: str) -> str | None:
        """TypeScript imports `a.ts` as `a.js`."""
        stem = _COMPILED.sub("", path)
        guesses = (stem + ending for ending in _SOURCE_ENDINGS)
        return self.at("" if path == "." else path) or next((file for file in guesses if file in self.paths), None)

    def _aliased(self, specifier: str, importer: str) -> Iterator[str]:
        base, paths = self._aliases_in(posixpath.dirname(importer))
        yield from targets_of(paths, specifier)
        if base is not None and package_of(specifier) not in self._installed:
            yield posixpath.join(base, specifier)

    @cached_property
    def _bundler_aliases(self) -> dict[str, list[tuple[str, str]]]:
        """They are set in code, so this takes each key after `alias` in a settings file, with the text that follows."""
        found = defaultdict(list)
        for path in filter(_BUNDLER_SETTINGS.search, self.paths):
            text = self.files[path].decode(errors="replace").partition("alias")[2]
            for match in _ALIAS.finditer(text):
                found[match[1] or match[2]].append((posixpath.dirname(path), match[3]))
        return found

    def _read_aliases(self, folder: str) -> tuple[str | None, Json]:
        """The `baseUrl` and `paths` of the nearest tsconfig, with those that it extends or refers to."""
        own = (posixpath.join(folder, name) for name in ("tsconfig.json", "jsconfig.json"))
        chain = [path for path in own if path in self.paths][:1]
        if not chain:
            return self._aliases_in(posixpath.dirname(folder)) if folder else (None, {})
        base, home, table = None, "", dict[str, object]()
        for path in chain:
            config, folder = self._settings(path), posixpath.dirname(path)
            options = _table(config.get("compilerOptions"))
            if base is None and isinstance(url := options.get("baseUrl"), str):
                base = posixpath.join(folder, url)
            if not table:
                home, table = folder, dict(_table(options.get("paths")))
            others = _texts(config.get("extends")) + _texts(
                [_table(x).get("path") for x in _list(config.get("references"))]
            )
            for other in others if len(chain) < _LONGEST_EXTENDS else ():
                chain.append(posixpath.normpath(posixpath.join(folder, other.removesuffix(".json") + ".json")))
        root = home if base is None else base
        return base, {pattern: [posixpath.join(root, each) for each in _texts(table[pattern])] for pattern in table}

    def _settings(self, path: str) -> Json:
        try:
            return _table(read_json(self.files.get(path, b"{}").decode("utf-8-sig", "replace")))
        except ValueError, RecursionError:
            return {}  # The compiler would refuse it. Aliases are then found by their endings.

    @cached_property
    def _members(self) -> dict[str, str]:
        """The folder of each of the project's own packages, by name."""
        folders = (posixpath.dirname(path) for path in sorted(self.paths) if posixpath.basename(path) == "package.json")
        return {str(self.manifest(folder).get("name", folder)): folder for folder in folders}

    def _in_member(self, folder: str, subpath: str, may_guess: bool = True) -> str | None:
        """A manifest names built files, which git does not hold. Their source is usually under src/."""
        manifest = self.manifest(folder)
        named = targets_of(subpaths_of(manifest.get("exports")), subpath)
        named += _texts([manifest.get("main"), manifest.get("module")]) if subpath == "." else []
        named += [subpath, f"src/{subpath}"] if may_guess else []
        paths = (
            each for path in named for each in (path, _BUILD_FOLDER.sub("src/", path), _BUILD_FOLDER.sub("", path))
        )
        return next(filter(None, (self._to(posixpath.join(folder, path)).file for path in paths)), None)

    def _by_ending(self, specifier: str, importer: str) -> str | None:
        """A bundler's alias, such as `~/lib/client`, is set in code. The file that ends that way is the likely one."""
        start, _, rest = specifier.partition("/")
        ending = _stem(rest)
        if (
            not rest
            or not (start[:1] in "@~$#" or start == "src")
            or (start[1:] and start[0] == "@" and "/" not in rest)
        ):
            return None
        matching = [
            path for path in self._by_name[ending.rpartition("/")[2]] if f"/{_stem(path)}".endswith(f"/{ending}")
        ]
        return max(matching, key=lambda path: len(posixpath.commonpath([path, importer])), default=None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self.paths):
            found[_stem(path).rpartition("/")[2]].append(path)
        return found


def _stem(path: str) -> str:
    return _COMPILED.sub("", path).removesuffix("/index")


def _table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _texts(value: object) -> list[str]:
    return [each for each in _list(value) if isinstance(each, str)]
