"""Reads import specifiers, and the `exports` and `imports` tables of a package.json, as Node does."""

from collections.abc import Iterator, Mapping
from typing import Literal

type Json = Mapping[str, object]
type System = Literal["import", "require"]
NODE_CONDITIONS = ("node", "node-addons", "module-sync", "default")


def package_of(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def is_relative(specifier: str) -> bool:
    return specifier.startswith(("./", "../")) or specifier in (".", "..")


def subpaths_of(exports: object) -> Json:
    """An `exports` field as a table by subpath, whichever short form it has."""
    if isinstance(exports, dict) and any(key.startswith(".") for key in exports):
        return {key + "*" if key.endswith("/") else key: target for key, target in exports.items()}
    return {} if exports is None else {".": exports}


def targets_of(table: object, subpath: str, system: System = "import") -> list[str]:
    """What a table gives for a subpath under each condition. The one that Node picks comes first."""
    if not isinstance(table, dict) or (key := key_for(table, subpath)) is None:
        return []
    before, _, after = key.partition("*")
    star = subpath[len(before) : len(subpath) - len(after)]
    return [target.replace("*", star) if "*" in key else target for target in branches_of(table[key], system)]


def key_for(table: Json, subpath: str) -> str | None:
    """Of the patterns that match, the one with most before its `*` wins, and then the longest."""
    if subpath in table:
        return subpath
    matching = [
        pattern
        for pattern in table
        for before, star, after in [pattern.partition("*")]
        if star and subpath.startswith(before) and subpath.endswith(after) and len(subpath) >= len(pattern)
    ]
    return max(matching, key=lambda pattern: (pattern.index("*"), len(pattern)), default=None)


def branches_of(target: object, system: System = "import") -> list[str]:
    """Those for Node and this module system, then those for Node and the other, then the rest."""

    def rank(conditions: frozenset[str]) -> tuple[bool, bool]:
        return not conditions <= {*NODE_CONDITIONS, "import", "require"}, not conditions <= {*NODE_CONDITIONS, system}

    ranked = sorted(_branches(target, frozenset()), key=lambda branch: rank(branch[1]))
    return [*dict.fromkeys(text for text, _ in ranked)]


def _branches(target: object, conditions: frozenset[str]) -> Iterator[tuple[str, frozenset[str]]]:
    if isinstance(target, str):
        yield target + "*" if target.endswith("/") else target, conditions
    elif isinstance(target, list):
        for each in target:
            yield from _branches(each, conditions)
    elif isinstance(target, dict):
        for condition, each in target.items():
            yield from _branches(each, conditions | {condition}) if not condition.startswith("types") else ()
