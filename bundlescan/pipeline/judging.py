"""Compares releases, and looks again at the failures that their facts alone cannot prove."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial

from bundlescan.errors import UnavailableError
from bundlescan.model.report import Drift, PackageReport, Verdict
from bundlescan.pipeline.following import follow
from bundlescan.pipeline.library import Comparison, Library, Task
from bundlescan.pipeline.sources import Source, fetch
from bundlescan.runtime.threads import in_parallel


def judged(library: Library, comparisons: Sequence[Comparison]) -> list[PackageReport]:
    reports = follow(library, comparisons, library.reports(comparisons))
    for comparison, report in zip(comparisons, reports, strict=True):
        _clear_precedented(library, comparison, report)
    return reports


def _clear_precedented(library: Library, comparison: Comparison, report: PackageReport) -> None:
    """A default that appeared goes on failing where its two releases cannot be read again."""
    sources = {source.shown: source for source in comparison.sources}
    steps: dict[tuple[Source, ...], list[Drift]] = defaultdict(list)
    for drift in report.drift:
        if drift.fails and drift.old is None and drift.new and drift.new.kind == "default" and drift.new.option:
            steps[sources[drift.from_version], sources[drift.to_version]].append(drift)
    for pair, drifts in steps.items():
        task = Task(repr([drift.fact for drift in drifts]), pair, partial(_precedented, library, pair, drifts, report))
        with suppress(UnavailableError):
            (cleared,) = library.work_out("precedented", list[str], [task])
            for drift in (drift for drift in drifts if drift.fact in cleared):
                drift.own = Verdict("drift", "quiet", "a new default that is what the old code did")


def _precedented(library: Library, pair: Sequence[Source], drifts: list[Drift], report: PackageReport) -> list[str]:
    from bundlescan.changes.precedent import Edits, Precedent
    from bundlescan.changes.verdict import NEW_OPTION

    edits = Edits(*in_parallel(lambda source: fetch(library.registry, source).open().files, pair))
    watched = {fact.id for fact in report.facts if fact.topic}

    @cache  # One default often shows under many entry points.
    def exists(option: str, value: str, is_new: bool, is_watched: bool) -> bool:
        return Precedent(option, edits).exists(value, is_new, is_watched)

    return [
        drift.fact
        for drift in drifts
        if drift.new and exists(drift.new.option, drift.new.value, drift.reason == NEW_OPTION, drift.fact in watched)
    ]
