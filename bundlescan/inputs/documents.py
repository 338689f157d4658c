"""JSON and YAML as package managers write them, and workspace patterns. Bad text raises ValueError."""

import json
import posixpath
import re
from collections.abc import Iterable

lazy import yaml
lazy from wcmatch import glob

MAX_NESTING = 200
_STRING_OR_NOISE = re.compile(r'("(?:[^"\\\n]|\\.)*+"?)|,(?=\s*[]}])|//.*|/\*(?s:.*?)(?:\*/|\Z)')


def read_json(text: str) -> object:
    """Comments and trailing commas are allowed."""
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        for _ in ("comments", "commas that stood before a comment"):
            text = _STRING_OR_NOISE.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
        return json.loads(text)


def read_yaml(text: str) -> list[object]:
    """Every document, built straight from the parser's events: it is several times faster than `yaml.load`.

    Scalars stay strings, so that `1.10` and `0123` keep their digits. A key with no value is left out.
    """
    documents: list[object] = []
    open_nodes: list[tuple[str | None, list[object]]] = [(None, documents)]
    anchors: dict[str | None, object] = {}
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            node: object
            if isinstance(event, yaml.ScalarEvent):
                anchor, node = event.anchor, event.value if event.value or event.style else None
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, items = open_nodes.pop()
                node = _mapping(items) if isinstance(event, yaml.MappingEndEvent) else items
            elif isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append((event.anchor, []))
                if len(open_nodes) > MAX_NESTING:
                    raise ValueError("it has a depth of nesting that no package manager writes")
                continue
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise ValueError("a YAML alias names no earlier anchor")
                anchor, node = None, anchors[event.anchor]
            else:
                continue
            anchors[anchor] = node
            open_nodes[-1][1].append(node)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).replace('"<unicode string>", ', "").split())) from error
    return [document for document in documents if document]


def _mapping(items: list[object]) -> dict[str, object]:
    pairs = zip(items[::2], items[1::2], strict=True)
    return {key: value for key, value in pairs if isinstance(key, str) and value is not None}


def members(folders: Iterable[str], patterns: Iterable[str]) -> list[str]:
    """The folders that a `workspaces` list names. It may use `*`, `**`, `{a,b}`, `@(a|b)` and a leading `!`."""
    cleaned = [re.sub(r"^!\./", "!", posixpath.normpath(pattern)) for pattern in patterns]
    if not cleaned:
        return []
    flags = glob.BRACE | glob.GLOBSTAR | glob.EXTGLOB | glob.NEGATE | glob.FORCEUNIX
    try:
        return list(glob.globfilter(list(folders), cleaned, flags=flags))
    except Exception as error:  # wcmatch does not export the class of its limit on expansions
        raise ValueError(f"the workspace patterns cannot be used ({error})") from None
