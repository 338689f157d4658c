"""Lockfiles of every package manager, read into one graph. The format is told from the content."""

import posixpath
import re

from msgspec import ValidationError

from bundlescan.errors import UsageError
from bundlescan.inputs.documents import read_json, read_yaml
from bundlescan.inputs.lockfiles.graph import Locked, LockEdge, Lockfile, Neighbours
lazy from bundlescan.inputs.lockfiles import bun, deno, npm, pnpm, yarn

__all__ = [
    "LOCKFILE_NAMES",
    "LockEdge",
    "Locked",
    "Lockfile",
    "Neighbours",
    "branch_lockfile",
    "is_lockfile",
    "line_of",
    "parse_lockfile",
    "precedence",
]

LOCKFILE_NAMES = (
    *("npm-shrinkwrap.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "deno.lock"),
    *("aube-lock.yaml", "bun.lockb", "vlt-lock.json", "shrinkwrap.yaml"),
)
"""The last three cannot be read. They are listed so that a change to one is an error, and does not pass unseen."""
MAX_BYTES = 200 * 2**20
_BRANCH_LOCKFILE = re.compile(r"pnpm-lock\..+\.yaml")
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)


def is_lockfile(path: str) -> bool:
    name = path.rpartition("/")[2]
    return name in LOCKFILE_NAMES or _BRANCH_LOCKFILE.fullmatch(name) is not None


def branch_lockfile(branch: str) -> str:
    """What pnpm writes on this branch with `gitBranchLockfile`."""
    return f"pnpm-lock.{re.sub(r'[^\w.-]', '!', branch, flags=re.ASCII).lower()}.yaml"


def precedence(path: str) -> int:
    """Of several lockfiles in one folder, the lowest counts."""
    name = posixpath.basename(path)
    return LOCKFILE_NAMES.index(name) if name in LOCKFILE_NAMES else len(LOCKFILE_NAMES)


def parse_lockfile(data: bytes, label: str, neighbours: Neighbours) -> Lockfile:
    """`label` names the file in messages. What cannot be read is an error, never an empty lockfile."""
    if data.startswith(b"#!/usr/bin/env bun") or label.endswith(".lockb"):
        raise UsageError(f"{label} is Bun's binary lockfile: run `bun install --save-text-lockfile` to get a bun.lock")
    if len(data) > MAX_BYTES:
        raise UsageError(f"{label} is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        text = data.decode("utf-8-sig")
        if conflict := _CONFLICT.search(text):
            line = text.count("\n", 0, conflict.start()) + 1
            raise ValueError(f"it has merge conflict markers (line {line}); resolve the conflict and install again")
        return _parse(text, neighbours).without_loose_edges()
    except UnicodeDecodeError as error:
        raise UsageError(f"cannot read the lockfile {label}: it is not UTF-8 text") from error
    except (ValidationError, RecursionError) as error:
        raise UsageError(f"cannot read the lockfile {label}: an entry has the wrong shape ({error})") from error
    except ValueError as error:
        raise UsageError(f"cannot read the lockfile {label}: {error}") from error


def line_of(package: Locked, text: str) -> int:
    """A line of the package's entry that a bump changes, so that an annotation on it shows in the diff."""
    marks = (package.integrity, (package.checksum or "").rpartition("/")[2], f"{package.name}@", f'/{package.name}"')
    offset = next((found for mark in marks if mark and (found := text.find(mark)) >= 0), 0)
    return text.count("\n", 0, offset) + 1


def _parse(text: str, neighbours: Neighbours) -> Lockfile:
    if text.lstrip().startswith(("{", "//")) and "\n---" not in text:
        match document := read_json(text):
            case {"lockfileVersion": _, "workspaces": _}:
                return bun.parse(document)
            case {"lockfileVersion": _, "projects": _} | {"lockfileVersion": _, "importers": _}:
                return pnpm.parse([document])
            case {"lockfileVersion": _, "nodes": _}:
                raise ValueError("vlt's format is not supported; leave the file out with `exclude` in bundlescan.toml")
            case dict() if "lockfileVersion" in document or npm.is_old_shrinkwrap(document):
                return npm.parse(document, neighbours)
            case dict() if str(document.get("version")).isdigit():
                return deno.parse(document, neighbours)
    elif re.search(r"""^\s{0,8}["']?lockfileVersion["']? *:""", text, re.MULTILINE):
        return pnpm.parse(read_yaml(text))
    elif re.search(r"""^["']?__metadata["']? *:""", text, re.MULTILINE):
        return yarn.parse_berry(text, neighbours)
    elif "yarn lockfile v1" in text or re.search(r'^[ \t]+"?version"? +"', text, re.MULTILINE):
        return yarn.parse_classic(text, neighbours)
    raise ValueError("it is not in the format of npm, pnpm, Yarn, Bun or Deno" if text.strip() else "it is empty")
