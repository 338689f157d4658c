"""Which drifts one change in shared code brought about."""

from collections import defaultdict
from collections.abc import Sequence

from bundlescan.model.report import Drift


def causes_of(drifts: Sequence[Drift], stamps: Sequence[bool]) -> list[str]:
    """A text for each drift, equal for those with one cause. The copies of a stamp have one cause wherever they are."""
    places = [_place(drift, is_stamp) for drift, is_stamp in zip(drifts, stamps, strict=True)]
    keys: dict[tuple[str, str], set[str]] = defaultdict(set)
    for drift, place in zip(drifts, places, strict=True):
        keys[place, drift.finding.owner].add(_key(drift))
    # The options of one object of defaults share a place. Two of them on one owner are two changes.
    crowded = {place for (place, _), found in keys.items() if len(found) > 1}
    return [
        f"{place} {_key(drift)}" if place in crowded else place for drift, place in zip(drifts, places, strict=True)
    ]


def _place(drift: Drift, is_stamp: bool) -> str:
    finding = drift.finding
    at = finding.defined_at or finding.locations[0]
    where = _key(drift) if is_stamp else f"{at.file}:{at.line}:{at.column}"
    values = " ".join(side.value if side else "None" for side in (drift.old, drift.new))
    return f"{finding.kind} {drift.from_version} {drift.to_version} {where} {values}"


def _key(drift: Drift) -> str:
    return (drift.finding.option or drift.finding.owner).rpartition(".")[2]
