"""Compares releases, and looks again at the failures that their facts alone cannot prove."""

from collections.abc import Sequence

from bundlescan.model.report import PackageReport
from bundlescan.pipeline.following import follow
from bundlescan.pipeline.library import Comparison, Library
from bundlescan.pipeline.precedents import clear_precedented


def judged(library: Library, comparisons: Sequence[Comparison]) -> list[PackageReport]:
    reports = follow(library, comparisons, library.reports(comparisons))
    clear_precedented(library, comparisons, reports)
    return reports
