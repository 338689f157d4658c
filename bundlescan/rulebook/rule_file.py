"""Reads one rule file. Whatever is wrong with it is reported with its file, line and cause."""

import re
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, get_args

import msgspec
import yaml

from bundlescan.errors import UsageError
from bundlescan.model.facts import Kind
from bundlescan.rulebook.base import Example, Examples, Rule
from bundlescan.rulebook.checks import KeyPath, problems, unmet_requirement
from bundlescan.rulebook.code_rules import CallRole, EditWord, HelperBody, HelperRole
from bundlescan.rulebook.dead_rules import dead_ends
from bundlescan.rulebook.fact_rules import Advice, Evidence, Field, FieldTest, Meaning, Reliance, Setting, Split
from bundlescan.rulebook.kinds import AnyRule
from bundlescan.rulebook.library_rules import LibraryRole, SchemaRole

# Every scalar is read as text, so that `0`, `null` and `true` mean what they mean in JavaScript.
_Loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_KINDS: dict[str, type[Rule]] = {kind.__struct_config__.tag: kind for kind in get_args(AnyRule)}
_PARTS = (Example, Examples, HelperBody, FieldTest, Advice, Reliance, Split)
_CHOICES = {
    key: get_args(choices)
    for key, choices in {
        "finds": Kind,
        "acts_as": HelperRole,
        "role": CallRole,
        "functions": LibraryRole,
        "methods": SchemaRole,
        "means": EditWord,
        "meanings": Meaning,
        "evidence": Evidence,
        "relies": Setting,
    }.items()
}
_MAX_DEPTH = 16


class RuleFile:
    def __init__(self, path: Path, text: bytes) -> None:
        self._path = path
        self._lines: dict[tuple[str | int, ...], int] = {}
        """The line of each key and list item."""
        self._blocks: dict[tuple[str | int, ...], int] = {}
        """The first line of each `|` block."""
        try:
            self._document = self._read(text)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark
            cause = " ".join(filter(None, (error.context, error.problem)))
            raise UsageError(f"{path}:{mark.line + 1 if mark else 1}: not valid YAML: {cause}.") from error
        except yaml.reader.ReaderError as error:
            line = text.count(b"\n", 0, error.position) + 1
            raise UsageError(f"{path}:{line}: not valid YAML: {error.reason}.") from error

    def rule(self) -> Rule:
        document = self._document
        if not isinstance(document, dict):
            raise self.error([], "a rule file holds one rule: a mapping with `kind`, `id` and `explanation`")
        # This comes first: a rule for a later release may well have keys that this one does not know.
        if "requires" in document and (problem := unmet_requirement(str(document["requires"]))):
            raise self.error(["requires"], problem)
        kind = _KINDS.get(str(document.get("kind")))
        if kind is None:
            raise self.error(["kind"], f"`kind` must be one of {', '.join(_KINDS)}")
        try:
            return msgspec.convert(document, kind, strict=False)
        except msgspec.ValidationError as error:
            raise self._explain(str(error), kind) from error

    def check(self, rule: Rule, topics: Sequence[str]) -> None:
        """Raises for what the types cannot catch, such as a query that does not compile."""
        for problem in chain(problems(rule), dead_ends(rule, topics)):
            raise self.error(problem.keys, problem.cause, problem.row)

    def error(self, keys: KeyPath, cause: str, row: int = 0) -> UsageError:
        """`row` counts the lines inside a block of text."""
        known = tuple(keys)
        while known and known not in self._lines:
            known = known[:-1]
        line = self._blocks[known] + row if known in self._blocks else self._lines.get(known, 1)
        return UsageError(f"{self._path}:{line}: {cause}.")

    def _read(self, text: bytes) -> Any:
        loader = _Loader(text)
        documents: list[Any] = []
        while not loader.check_event(yaml.StreamEndEvent):
            if isinstance(start := loader.get_event(), yaml.DocumentStartEvent):
                if documents:
                    raise _refusal("a second document starts here, but a file holds one rule", start)
                documents.append(self._value(loader, ()))
        return documents[0] if documents else None

    def _value(self, loader: Any, keys: tuple[str | int, ...]) -> Any:
        event = loader.get_event()
        self._lines.setdefault(keys, event.start_mark.line + 1)
        if isinstance(event, yaml.ScalarEvent):
            if event.style == "|":
                self._blocks[keys] = event.start_mark.line + 2  # type: ignore[union-attr]
            return event.value
        if isinstance(event, yaml.AliasEvent):
            raise _refusal("rule files have no aliases; quote a text that starts with `*`", event)
        if len(keys) > _MAX_DEPTH:
            raise _refusal(f"nested deeper than {_MAX_DEPTH} levels", event)
        children: dict[str | int, Any] = {}
        is_list = isinstance(event, yaml.SequenceStartEvent)
        while not loader.check_event(yaml.SequenceEndEvent, yaml.MappingEndEvent):
            key = len(children) if is_list else self._key(loader.get_event(), keys)
            children[key] = self._value(loader, (*keys, key))
        loader.get_event()
        return list(children.values()) if is_list else children

    def _key(self, event: Any, parents: tuple[str | int, ...]) -> str:
        if not isinstance(event, yaml.ScalarEvent):
            raise _refusal("a key must be plain text; quote a text that starts with `{` or `[`", event)
        if (*parents, event.value) in self._lines:
            raise _refusal(f"the key `{event.value}` is given twice", event)
        self._lines[*parents, event.value] = event.start_mark.line + 1  # type: ignore[union-attr]
        return str(event.value)

    def _explain(self, message: str, kind: type[Rule]) -> UsageError:
        """Turns msgspec's `Invalid enum value 'x' - at `$.a[0]`` into a line and a hint."""
        cause, _, place = message.partition(" - at ")
        steps = re.findall(r"\.(\w+)|\[(\d+)\]", place)
        keys: list[str | int] = [name or int(index) for name, index in steps]
        if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.S):
            names = [name for part in (_PARTS if keys else (kind,)) for name in part.__struct_encode_fields__]
            return self.error(self._path_to(keys, unknown[1]), f"unknown key `{unknown[1]}`{_hint(unknown[1], names)}")
        if missing := re.fullmatch(r"Object missing required field `(.*)`", cause):
            return self.error(keys, f"the key `{missing[1]}` is missing")
        if invalid := re.fullmatch(r"Invalid enum value '(.*)'", cause):
            allowed = _CHOICES.get(str(keys[0]), get_args(Field))
            hint = _hint(invalid[1], allowed) or f"; choose from {', '.join(allowed)}"
            return self.error(self._path_to(keys, invalid[1]), f"`{invalid[1]}` is not allowed in `{keys[0]}`{hint}")
        return self.error(keys, f"`{'.'.join(map(str, keys))}`: {cause[0].lower()}{cause[1:]}")

    def _path_to(self, parents: list[str | int], key: str) -> KeyPath:
        """msgspec leaves the keys of a dict out of its paths, so `key` may lie further down."""
        return next(
            (keys for keys in self._lines if keys[-1:] == (key,) and [*keys[: len(parents)]] == parents), parents
        )


def _refusal(problem: str, event: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=event.start_mark)


def _hint(word: str, known: Sequence[str]) -> str:
    import difflib

    return "".join(f"; the nearest is `{near}`" for near in difflib.get_close_matches(word, set(known) - {word}, 1))
