"""Which drifts one change in shared code brought about."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Literal

from bundlescan.model.report import Drift

type Grouping = Literal["value", "name", "place"]
"""What the drifts of one cause share: a place and their values, a name and their values, or only a place."""
_LONG_TEXT = re.compile(r'"[^"]{10,}"')


def causes_of(drifts: Sequence[Drift], groupings: Sequence[Grouping]) -> list[str]:
    """A text for each drift, equal for those with one cause."""
    causes = [*map(_cause, drifts, groupings, strict=True)]
    keys: dict[tuple[str, str], set[str]] = defaultdict(set)
    for drift, cause, grouping in zip(drifts, causes, groupings, strict=True):
        if grouping == "value":
            keys[cause, drift.finding.owner].add(_key(drift))
    # The options of one object of defaults share a place. Two of them on one owner are two changes.
    crowded = {cause for (cause, _), found in keys.items() if len(found) > 1}
    causes = [f"{each} {_key(drift)}" if each in crowded else each for drift, each in zip(drifts, causes, strict=True)]
    causes = _joined_across_bundles(drifts, causes)
    causes = [_replaced_text(drift) or each for drift, each in zip(drifts, causes, strict=True)]
    # An internal function that gives an option the same new value as an export is that change, seen from inside.
    pairs = [*zip(drifts, causes, strict=True)]
    public = {_gist(drift): each for drift, each in pairs if drift.finding.public and drift.level != "quiet"}
    return [each if drift.finding.public else public.get(_gist(drift), each) for drift, each in pairs]


def _replaced_text(drift: Drift) -> str | None:
    """One long text in the place of another, such as a model's name, is one change wherever it stands."""
    values = [side.value for side in (drift.old, drift.new) if side and _LONG_TEXT.fullmatch(side.value)]
    return " ".join([drift.from_version, drift.to_version, *values]) if len(values) == 2 else None


def _joined_across_bundles(drifts: Sequence[Drift], causes: list[str]) -> list[str]:
    """A subpath such as `./browser` may be a bundle of its own that repeats the main one, changes included."""
    pairs = sorted(zip(drifts, causes, strict=True), key=lambda pair: pair[0].finding.subpath)
    first: dict[Hashable, tuple[str, str]] = {}
    repeated: dict[str, str] = {}
    for drift, cause in pairs:
        finding, values = drift.finding, (drift.old and drift.old.value, drift.new and drift.new.value)
        for name in (finding.owner, *finding.aliases) if finding.public else ():
            function = finding.via if name == "default" else name
            key = drift.from_version, drift.to_version, finding.kind, function, finding.option, values
            subpath, original = first.setdefault(key, (finding.subpath, cause))
            if subpath != finding.subpath:
                repeated.setdefault(cause, repeated.get(original, original))
    return [repeated.get(cause, cause) for cause in causes]


def _gist(drift: Drift) -> Hashable:
    return drift.to_version, drift.finding.kind, _key(drift), drift.finding.value, drift.new is None


def _cause(drift: Drift, grouping: Grouping) -> str:
    finding = drift.finding
    at = (grouping == "value" and finding.defined_at) or finding.locations[0]
    where = _key(drift) if grouping == "name" else f"{at.file}:{at.line}:{at.column}"
    values = [] if grouping == "place" else [side.value if side else "None" for side in (drift.old, drift.new)]
    return " ".join([finding.kind, drift.from_version, drift.to_version, where, *values])


def _key(drift: Drift) -> str:
    return (drift.finding.option or drift.finding.owner).rpartition(".")[2]
