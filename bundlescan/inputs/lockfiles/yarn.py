"""yarn.lock: the classic format of Yarn 1, and the YAML of Yarn 2 and later (berry)."""

import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from urllib.parse import unquote

from msgspec import Struct, convert

from bundlescan.inputs.documents import members, read_yaml
from bundlescan.inputs.lockfiles.graph import (
    Dependent,
    Edges,
    Locked,
    Lockfile,
    Manifest,
    Neighbours,
    Ranges,
    is_version,
    jsr_name,
    origin_of,
    require_version,
    split_name,
    unclaimed,
)

_WORD = re.compile(r'"((?:[^"\\]|\\.)*)"|([^\s",][^\s,]*)')
_SHA1 = re.compile(r"#([0-9a-f]{40})$")
_NAME_AND_RANGE = r"((?:@[^/@]+/)?[^/@]+)(?:@([^/]*))?"
_OVERRIDE = re.compile(rf"(?:{_NAME_AND_RANGE}/)?{_NAME_AND_RANGE}")
_LONG_KEY = re.compile(r'^("[^"\n]{1000,}+"):', re.MULTILINE)
"""YAML wants a `?` before a key of more than 1,024 characters, and Yarn 2 did not write it."""
_PATCHED = re.compile(r"@patch:([^#]*)#")
_BUILT_IN_PATCH = re.compile(r"@patch:[^#]*#[^#]*builtin<")


class _ClassicEntry(Dependent, kw_only=True):
    version: str
    resolved: str = ""
    integrity: str | None = None


class _BerryEntry(Dependent, kw_only=True):
    version: str
    resolution: str
    checksum: str | None = None


class _Metadata(Struct, rename="camel"):
    version: str
    cache_key: str = ""


class _Catalogs(Struct):
    catalog: Ranges = {}
    catalogs: dict[str, Ranges] = {}

    def range_of(self, name: str, wanted: str) -> str:
        if not wanted.startswith("catalog:"):
            return wanted
        return self.catalogs.get(wanted.removeprefix("catalog:"), self.catalog).get(name, wanted)


class _Override(NamedTuple):
    """An entry of `resolutions`: `parent@reference/name@range`, where all but the name may be missing."""

    parent: str | None
    parent_reference: str | None
    range: str | None
    replacement: str

    def applies(self, holder: str, wanted: str) -> bool:
        parent, reference = split_name(holder)
        conditions = (self.parent, parent), (self.parent_reference, reference), (self.range, wanted)
        return all(stated is None or _plain(stated) == _plain(actual) for stated, actual in conditions)


class _Descriptors:
    """Finds the entry that a `name@range` resolves to."""

    def __init__(self, headers: Mapping[str, list[str]], dependents: Iterable[Dependent]) -> None:
        self._keys: dict[tuple[str, str], str] = {}
        self._by_name: dict[str, dict[str, None]] = defaultdict(dict)
        self._unasked: dict[str, dict[str, None]] = defaultdict(dict)
        asked = {(name, _plain(wanted)) for each in dependents for name, wanted in each.installed.items()}
        # A patch asks for the entry that it is applied to.
        patched = (split_name(unquote(found[1])) for found in map(_PATCHED.search, headers) if found)
        asked |= {(name, _plain(wanted)) for name, wanted in patched}
        for key, descriptors in headers.items():
            for name, wanted in map(split_name, descriptors):
                self._keys[name, _plain(wanted)] = key
                self._by_name[name][key] = None
                if (name, _plain(wanted)) not in asked:
                    self._unasked[name][key] = None

    def exact(self, name: str, wanted: str) -> str | None:
        return self._keys.get((name, _plain(wanted)))

    def find(self, name: str, wanted: str, is_direct: bool = False) -> str | None:
        """Where the range has no entry, something replaced it: the entry that nothing asks for is what it became."""
        if key := self.exact(name, wanted):
            return key
        candidates = list(self._unasked[name] or self._by_name[name])
        if len(candidates) > 1 and is_direct:
            raise ValueError(
                f"{name:.100}@{wanted:.100} could be any of {len(candidates)} entries; run `yarn install`, and keep "
                "the lockfile beside its package.json and .yarnrc.yml"
            )
        return candidates[0] if len(candidates) == 1 else None


def parse_classic(text: str, neighbours: Neighbours) -> Lockfile:
    read = _read_classic(text)
    entries = {headers[0]: convert(fields, _ClassicEntry) for headers, fields in read}
    manifests = _workspace_manifests(neighbours)
    descriptors = _Descriptors({headers[0]: headers for headers, _ in read}, [*entries.values(), *manifests.values()])
    lockfile = Lockfile()
    for key, entry in entries.items():
        name, spec = split_name(key)
        if spec.startswith("npm:") and not spec[4:5].isdigit() and spec[4:5] not in "^~<>=*":
            name, spec = split_name(spec.removeprefix("npm:"))
        origin = origin_of(spec)
        sha1 = None if origin else _SHA1.search(entry.resolved)
        integrity = entry.integrity or (f"sha1-{b64encode(bytes.fromhex(sha1[1])).decode()}" if sha1 else None)
        version = entry.resolved or spec if origin else entry.version
        edges = {alias: found for alias, wanted in entry.declared.items() if (found := descriptors.find(alias, wanted))}
        lockfile.packages[key] = Locked(name, version, edges, integrity, origin=origin, peers=None)
    local = {manifest.name for manifest in manifests.values()}
    for folder, manifest in manifests.items():
        edges = lockfile.workspaces[folder] = {}
        for alias, wanted in manifest.declared.items():
            is_direct = alias in manifest.installed
            found = descriptors.exact(alias, wanted) if alias in local else descriptors.find(alias, wanted, is_direct)
            edges[alias] = found or ""
    if not manifests:
        lockfile.workspaces["."] = unclaimed(lockfile.packages, lambda key: split_name(key)[0])
    return lockfile


def parse_berry(text: str, neighbours: Neighbours) -> Lockfile:
    document = convert(read_yaml(_LONG_KEY.sub(r"? \1\n:", text))[0], dict[str, object])
    metadata = convert(document.pop("__metadata", None), _Metadata)
    require_version("Yarn", metadata.version, range(1, 11))
    # Yarn's own compatibility patches stand beside the base entry, which is the one that dependents name.
    entries = convert({k: v for k, v in document.items() if not _BUILT_IN_PATCH.search(k)}, dict[str, _BerryEntry])
    descriptors = _Descriptors({key: re.split(r",\s*", key) for key in entries}, entries.values())
    overrides, catalogs = _overrides(neighbours), neighbours.read(".yarnrc.yml", _Catalogs) or _Catalogs()

    def resolve(entry: _BerryEntry) -> Edges:
        """An entry lists each range as it was asked for, before `resolutions` and catalogs."""
        edges = {}
        for name, wanted in entry.installed.items():
            replacements = (each.replacement for each in overrides[name] if each.applies(entry.resolution, wanted))
            wanted = catalogs.range_of(name, next(replacements, wanted))
            edges[name] = descriptors.find(name, wanted, is_direct="@workspace:" in entry.resolution) or ""
        return edges

    lockfile = Lockfile()
    for key, entry in entries.items():
        name, reference = split_name(entry.resolution)
        edges, peers = resolve(entry), tuple(entry.peer_dependencies or ())
        if reference.startswith("jsr:"):
            name, reference = jsr_name(name), reference.removeprefix("jsr:")
        if reference.startswith("workspace:"):
            lockfile.workspaces[reference.removeprefix("workspace:")] = edges
            lockfile.packages[key] = Locked(name, reference, origin="link")
        elif is_version(version := _plain(reference)):
            # The same tarball has another checksum under another cache key, so the key is part of it.
            checksum = entry.checksum
            checksum = f"{metadata.cache_key}/{checksum}" if checksum and "/" not in checksum else checksum
            lockfile.packages[key] = Locked(name, version, edges, checksum=checksum, peers=peers)
        else:
            origin = origin_of(reference) or "unknown"
            version = entry.version if origin == "patched" else unquote(reference.partition("::locator")[0])
            lockfile.packages[key] = Locked(name, version, edges, origin=origin, peers=peers)
    return lockfile


def _plain(wanted: str) -> str:
    return wanted.removeprefix("npm:").partition("::")[0]


def _overrides(neighbours: Neighbours) -> dict[str, list[_Override]]:
    """By the name that they replace. The first that applies wins."""
    overrides = defaultdict(list)
    for pattern, replacement in ((neighbours.read("package.json", Manifest) or Manifest()).resolutions or {}).items():
        if match := _OVERRIDE.fullmatch(pattern.removeprefix("**/")):
            overrides[match[3]].append(_Override(match[1], match[2], match[4], replacement))
    return overrides


def _workspace_manifests(neighbours: Neighbours) -> dict[str, Dependent]:
    if (root := neighbours.read("package.json", Manifest)) is None:
        return {}
    # Yarn 1 expands each pattern alone, so one that starts with `!` takes nothing away.
    patterns = [pattern for pattern in root.workspace_patterns if not pattern.startswith("!")]
    folders = [".", *members(neighbours.folders(), patterns)] if patterns else ["."]
    return {folder: found for folder in folders if (found := neighbours.read(f"{folder}/package.json", Dependent))}


def _read_classic(text: str) -> list[tuple[list[str], dict[str, object]]]:
    """Each entry's descriptors with its fields."""
    entries: list[tuple[list[str], dict[str, object]]] = []
    section: dict[str, object] | None = None
    section_indent = 0
    for number, line in enumerate(text.splitlines(), 1):
        content = line.strip()
        if not content or content.startswith("#"):
            continue
        indent = len(line) - len(line.lstrip())
        words = [quoted or bare for quoted, bare in _WORD.findall(content.removesuffix(":"))]
        opens = content.endswith(":")
        if not words or (not opens and (not indent or len(words) < 2)) or (indent and not entries):
            raise ValueError(f"line {number} is neither an entry nor a field")
        if not indent:
            entries.append((words, {}))
            section = None
        elif opens:
            section, section_indent = {}, indent
            entries[-1][1][words[0]] = section
        else:
            table = section if section is not None and indent > section_indent else entries[-1][1]
            table[words[0]] = " ".join(words[1:])
    return entries
