"""Lockfiles of every package manager, read into one graph. The format is told from the content."""

import json
import re
from typing import Any

from bundlescan.errors import UsageError
from bundlescan.inputs.lockfiles import bun, npm, pnpm, yarn
from bundlescan.inputs.lockfiles.graph import Edge, Locked, Lockfile, Manifests

__all__ = ["LOCKFILE_NAMES", "Edge", "Locked", "Lockfile", "Manifests", "line_of", "parse_lockfile"]

LOCKFILE_NAMES = ("npm-shrinkwrap.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb")
MAX_BYTES = 200 * 2**20
MAX_NESTING = 200
_CONFLICT = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|,(?=\s*[]}])')


def parse_lockfile(data: bytes, label: str, manifests: Manifests) -> Lockfile:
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
        return _parse(text, manifests).without_loose_edges()
    except UnicodeDecodeError as error:
        raise UsageError(f"cannot read the lockfile {label}: it is not UTF-8 text") from error
    except KeyError as error:
        raise UsageError(f"cannot read the lockfile {label}: {error} is missing from an entry") from error
    except (TypeError, AttributeError, IndexError, OverflowError, RecursionError) as error:
        raise UsageError(f"cannot read the lockfile {label}: an entry has the wrong shape ({error})") from error
    except ValueError as error:
        raise UsageError(f"cannot read the lockfile {label}: {error}") from error


def line_of(package: Locked, text: str) -> int:
    """A line of the package's entry that a bump changes, so that an annotation on it shows in the diff."""
    marks = (package.integrity, (package.checksum or "").rpartition("/")[2], f"{package.name}@", f'/{package.name}"')
    offset = next((found for mark in marks if mark and (found := text.find(mark)) >= 0), 0)
    return text.count("\n", 0, offset) + 1


def _parse(text: str, manifests: Manifests) -> Lockfile:
    if text.lstrip().startswith("{"):
        try:
            document = json.loads(text)
        except json.JSONDecodeError:
            document = json.loads(_TRAILING_COMMA.sub(lambda match: match[1] or " ", text))
        if "lockfileVersion" in document and "workspaces" in document:
            return bun.parse(document)
        if "lockfileVersion" in document or _is_old_shrinkwrap(document):
            return npm.parse(document, manifests)
    elif re.search(r"""^["']?lockfileVersion["']? *:""", text, re.MULTILINE):
        return pnpm.parse(_yaml_documents(text))
    elif re.search(r"""^["']?__metadata["']? *:""", text, re.MULTILINE):
        return yarn.parse_berry(_yaml_documents(text)[0], manifests)
    elif "yarn lockfile v1" in text or re.search(r'^[ \t]+"?version"? +"', text, re.MULTILINE):
        return yarn.parse_classic(text, manifests)
    raise ValueError("it is not in the format of npm, pnpm, Yarn or Bun" if text.strip() else "it is empty")


def _is_old_shrinkwrap(document: dict[str, Any]) -> bool:
    """npm 4 wrote no version. A package.json has the same key, but ranges in place of entries."""
    entries = document.get("dependencies")
    return bool(entries) and all(isinstance(entry, dict) for entry in document["dependencies"].values())


def _yaml_documents(text: str) -> list[Any]:
    """Built straight from the parser's events: it is several times faster, and `1.10` stays a string."""
    import yaml

    documents: list[Any] = []
    open_nodes = [documents]
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.ScalarEvent):
                open_nodes[-1].append(event.value)
            elif isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append([])
            elif isinstance(event, yaml.CollectionEndEvent):
                items = open_nodes.pop()
                is_mapping = isinstance(event, yaml.MappingEndEvent)
                open_nodes[-1].append(dict(zip(items[::2], items[1::2], strict=True)) if is_mapping else items)
            if isinstance(event, yaml.AliasEvent) or len(open_nodes) > MAX_NESTING:
                raise ValueError("it has YAML aliases or a depth of nesting that no package manager writes")
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).replace('"<unicode string>", ', "").split())) from error
    return [document for document in documents if document]
