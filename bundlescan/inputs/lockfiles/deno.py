"""deno.lock, versions 2 to 5."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec import Struct, convert, field

from bundlescan.inputs.lockfiles.graph import (
    Dependent,
    Edges,
    Locked,
    Lockfile,
    Neighbours,
    jsr_name,
    require_version,
    split_name,
)

_SPECIFIER = re.compile(r"(npm|jsr):/?((?:@[^/@]+/)?[^/@]+)(?:@([^/]*))?")
_REMOTE_RELEASE = re.compile(r"https?://(?:[^/]*@)?([^?#]*?[^/?#])@([^/?#]+)")


class _Package(Struct, rename="camel"):
    integrity: str | None = None
    dependencies: list[str] | dict[str, str] = []
    optional_dependencies: list[str] = []
    optional_peers: list[str] = []


class _Asked(Struct):
    dependencies: list[str] = []


class _Member(_Asked, rename="camel"):
    package_json: _Asked = field(default_factory=_Asked)


class _Workspace(_Member):
    members: dict[str, _Member] = {}


class _Packages(Struct):
    specifiers: dict[str, str] = {}
    npm: dict[str, _Package] = {}
    jsr: dict[str, _Package] = {}


class _Version2(Struct):
    specifiers: dict[str, str] = {}
    packages: dict[str, _Package] = {}


class _Rest(Struct):
    workspace: _Workspace = field(default_factory=_Workspace)
    remote: dict[str, str] = {}


class _ImportMap(Struct):
    imports: dict[str, str] = {}


def parse(document: Mapping[str, object], neighbours: Neighbours) -> Lockfile:
    locked, rest = _packages(document), convert(document, _Rest)
    index = _Index(locked)
    lockfile = Lockfile()
    for key, entry in locked.npm.items():
        name, version = split_name(key)
        # What follows `_` names the peers. Only a package that `links` replaces with a folder has no hash.
        origin = None if entry.integrity else "file"
        lockfile.packages[key] = Locked(
            name, version.partition("_")[0], index.of_npm(entry), entry.integrity, origin=origin
        )
    for key, entry in locked.jsr.items():
        name, version = split_name(key)
        checksum = entry.integrity and f"jsr/{entry.integrity}"
        edges = index.of_specifiers(entry.dependencies)
        lockfile.packages[f"jsr:{key}"] = Locked(jsr_name(name), version, edges, checksum=checksum)
    for release in filter(None, map(_REMOTE_RELEASE.match, rest.remote)):
        lockfile.packages[release[0]] = Locked(release[1], release[2], origin="url")
    for folder, member in {".": rest.workspace, **rest.workspace.members}.items():
        asked = [*member.dependencies, *member.package_json.dependencies]
        lockfile.workspaces[posixpath.normpath(folder)] = index.of_member(asked, dict(_aliases(folder, neighbours)))
    # Source may import `npm:sdk@1` with no entry in a config file, and then the lockfile does not say which source.
    claimed = {key for edges in lockfile.workspaces.values() for key in edges.values()}
    claimed |= {key for entry in locked.jsr.values() for key in index.of_specifiers(entry.dependencies).values()}
    root = lockfile.workspaces["."]
    for specifier, key in index.specifiers.items():
        if key not in claimed:
            name = _parts(specifier)[1]
            root[specifier if name in root else name] = key
    return lockfile


def _packages(document: Mapping[str, object]) -> _Packages:
    match require_version("Deno", document["version"], range(2, 6)):
        case 2:
            npm = convert(document.get("npm", {}), _Version2)
            return _Packages({f"npm:{asked}": f"npm:{key}" for asked, key in npm.specifiers.items()}, npm.packages)
        case 3:
            return convert(document.get("packages", {}), _Packages)
        case _:
            return convert(document, _Packages)


class _Index:
    """Finds the key that a specifier or a dependency stands for. Deno writes only the name where that is unique."""

    def __init__(self, locked: _Packages) -> None:
        self.specifiers: dict[str, str] = {}
        self._by_name = {split_name(key)[0]: key for key in locked.npm}
        for specifier, resolved in locked.specifiers.items():
            scheme, name, _ = _parts(specifier)
            key = resolved.removeprefix(f"{scheme}:") if ":" in resolved else f"{name}@{resolved}"
            if key not in (locked.npm if scheme == "npm" else locked.jsr):
                raise ValueError(f"{specifier:.100} resolves to {resolved:.100}, which has no entry")
            self.specifiers[specifier] = key if scheme == "npm" else f"jsr:{key}"
        self._short = {":".join(_parts(specifier)[:2]): key for specifier, key in self.specifiers.items()}

    def of_npm(self, entry: _Package) -> Edges:
        if isinstance(entry.dependencies, dict):
            return entry.dependencies
        edges = {}
        for text in (*entry.dependencies, *entry.optional_dependencies, *entry.optional_peers):
            alias, rest = split_name(text)
            edges[alias] = rest[4:] if rest.startswith("npm:") else text if rest else self._by_name.get(alias, "")
        return edges

    def of_specifiers(self, specifiers: Iterable[str]) -> Edges:
        return {_parts(each)[1]: self.specifiers.get(each) or self._short.get(each, "") for each in specifiers}

    def of_member(self, asked: Iterable[str], aliases: Mapping[str, str]) -> Edges:
        """`aliases` has the names that the member's files give to its specifiers, which the lockfile leaves out."""
        by_name = defaultdict(list)
        for specifier in asked:
            if specifier in self.specifiers:
                by_name[_parts(specifier)[1]].append(specifier)
        edges = {}
        for alias, written in aliases.items():
            _, name, wanted = _parts(written)
            # The lockfile has its own spelling of a range: `2` for `^2.0.0`.
            same = [each for each in by_name[name] if _digits(_parts(each)[2]) == _digits(wanted)]
            if found := same or by_name[name]:
                edges[alias] = self.specifiers[found[0]]
        for name, specifiers in by_name.items():
            for specifier in specifiers:
                if self.specifiers[specifier] not in edges.values():
                    edges[specifier if name in edges else name] = self.specifiers[specifier]
        return edges


def _aliases(folder: str, neighbours: Neighbours) -> Iterator[tuple[str, str]]:
    manifest = neighbours.read(f"{folder}/package.json", Dependent) or Dependent()
    for alias, wanted in manifest.installed.items():
        yield alias, wanted if _SPECIFIER.match(wanted) else f"npm:{alias}@{wanted}"
    for name in ("deno.jsonc", "deno.json"):
        imports = (neighbours.read(f"{folder}/{name}", _ImportMap) or _ImportMap()).imports
        yield from ((alias.rstrip("/"), target) for alias, target in imports.items() if _SPECIFIER.match(target))


def _parts(specifier: str) -> tuple[str, str, str]:
    """The scheme, the name and the range."""
    if not (match := _SPECIFIER.match(specifier)):
        raise ValueError(f"the specifier {specifier:.100} is not understood")
    return match[1], match[2], match[3] or ""


def _digits(wanted: str) -> str:
    return re.sub(r"[\^~]|(?:\.[0x*])+$", "", wanted)
