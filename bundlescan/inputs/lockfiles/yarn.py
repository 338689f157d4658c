"""yarn.lock: the classic format of Yarn 1, and the YAML of Yarn 2 and later (berry)."""

import re
from base64 import b64encode
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from bundlescan.inputs.lockfiles.graph import (
    Edges,
    Locked,
    Lockfile,
    Manifests,
    declared,
    is_version,
    origin_of,
    split_name,
    unclaimed,
    workspace_manifests,
)

_WORD = re.compile(r'"((?:[^"\\]|\\.)*)"|([^\s",][^\s,]*)')
_SHA1 = re.compile(r"#([0-9a-f]{40})$")


class _Descriptors:
    """Finds the entry that a `name@range` resolves to."""

    def __init__(self, headers: Mapping[str, list[str]], resolutions: Mapping[str, str]) -> None:
        self.keys: dict[str, str] = {}
        self.by_name: dict[str, set[str]] = {}
        for key, descriptors in headers.items():
            for descriptor in descriptors:
                self.keys[descriptor.partition("::")[0]] = key
                self.by_name.setdefault(split_name(descriptor)[0], set()).add(key)
        self.forced = {
            match[1]: spec
            for pattern, spec in resolutions.items()
            if (match := re.search(r"((?:@[^/@]+/)?[^/@]+)(?:@[^/]*)?$", pattern))
        }

    def resolve(self, wanted: Mapping[str, str]) -> Edges:
        return {name: key for name, spec in wanted.items() if (key := self._find(name, spec))}

    def _find(self, name: str, spec: str) -> str | None:
        for wanted in (spec, self.forced.get(name)):
            if key := self.keys.get(f"{name}@{wanted}") or self.keys.get(f"{name}@npm:{wanted}"):
                return key
        # Berry lists the range as it was asked for, but the entry under what a resolution or catalog made of it.
        candidates = self.by_name.get(name, ())
        return next(iter(candidates)) if len(candidates) == 1 else None


def parse_classic(text: str, manifests: Manifests) -> Lockfile:
    entries = _read_classic(text)
    descriptors = _Descriptors({headers[0]: headers for headers, _ in entries}, _resolutions(manifests))
    packages = {}
    for (key, *_), entry in entries:
        name, spec = split_name(key)
        if spec.startswith("npm:") and not spec[4:5].isdigit() and spec[4:5] not in "^~<>=*":
            name, spec = split_name(spec.removeprefix("npm:"))
        resolved, origin = entry.get("resolved", ""), origin_of(spec)
        sha1 = None if origin else _SHA1.search(resolved)
        integrity = entry.get("integrity") or (f"sha1-{b64encode(bytes.fromhex(sha1[1])).decode()}" if sha1 else None)
        version = resolved or spec if origin else entry["version"]
        packages[key] = Locked(
            name, version, descriptors.resolve(declared(entry)), integrity, origin=origin, peers=None
        )
    members = dict(workspace_manifests(manifests))
    local = {manifest.get("name") for manifest in members.values()}
    workspaces = {
        folder: descriptors.resolve(
            {n: s for n, s in declared(manifest).items() if n not in local or f"{n}@{s}" in descriptors.keys}
        )
        for folder, manifest in members.items()
    }
    return Lockfile(workspaces or {".": unclaimed(packages, lambda key: split_name(key)[0])}, packages)


def parse_berry(document: Mapping[str, Any], manifests: Manifests) -> Lockfile:
    entries = {key: entry for key, entry in document.items() if key != "__metadata"}
    # Yarn's own compatibility patches stand beside the base entry, which is the one that dependents name.
    entries = {key: entry for key, entry in entries.items() if not re.search(r"@patch:[^#]*#[^#]*builtin<", key)}
    descriptors = _Descriptors({key: re.split(r",\s*", key) for key in entries}, _resolutions(manifests))
    cache_key = document["__metadata"].get("cacheKey", "")
    lockfile = Lockfile()
    for key, entry in entries.items():
        name, reference = split_name(entry["resolution"])
        edges = descriptors.resolve(entry.get("dependencies") or {})
        peers = tuple(entry.get("peerDependencies") or ())
        version = reference.removeprefix("npm:").partition("::")[0]
        if reference.startswith("workspace:"):
            lockfile.workspaces[reference.removeprefix("workspace:")] = edges
            lockfile.packages[key] = Locked(name, reference, origin="link")
        elif is_version(version):
            # The same tarball has another checksum under another cache key, so the key is part of it.
            checksum = entry.get("checksum")
            checksum = f"{cache_key}/{checksum}" if checksum and "/" not in checksum else checksum
            lockfile.packages[key] = Locked(name, version, edges, checksum=checksum, peers=peers)
        else:
            origin = origin_of(reference) or "url"
            version = entry["version"] if origin == "patched" else unquote(reference.partition("::locator")[0])
            lockfile.packages[key] = Locked(name, version, edges, origin=origin, peers=peers)
    return lockfile


def _resolutions(manifests: Manifests) -> Mapping[str, str]:
    return (manifests.read(".") or {}).get("resolutions") or {}


def _read_classic(text: str) -> list[tuple[list[str], dict[str, Any]]]:
    """Each entry's descriptors with its fields."""
    entries: list[tuple[list[str], dict[str, Any]]] = []
    section: dict[str, str] | None = None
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
