"""The report for a terminal: quiet by default, and it counts what it leaves out."""

from bundlescan.model.report import PackageReport, Report
from bundlescan.report import View
from bundlescan.report.digest import Change, changes_of, hazards_of, is_of_project, latest_version, noteworthy, tallies
from bundlescan.report.matrix import Matrix
from bundlescan.report.table.explanation import draw_explanation
from bundlescan.report.table.grid import draw_matrix
from bundlescan.report.table.page import Page
from bundlescan.report.table.sections import (
    draw_change,
    draw_cleared,
    draw_gaps,
    draw_hazards,
    draw_loops,
    draw_verdict,
)
from bundlescan.report.text import count, some
from bundlescan.report.wording import title_of

_HARMLESS_CHANGES = 5


def render(report: Report, view: View) -> str:
    page = Page(view)
    for package in noteworthy(report, view.show_all):
        page.heading(title_of(package) + (f" (through {some(package.via, page.limit(2))})" if package.via else ""))
        if package.not_scanned:
            page.text(f"Not scanned: {package.not_scanned}", 2)
        for note in package.notes:
            page.text(note, 2, style="dim", most=3)
        for failure in package.failures:
            page.text(failure, 2, lead=("!", "red"))
        if is_of_project(report):
            _draw_for_project(page, report, package)
        elif report.command == "explain":
            draw_explanation(page, report, package)
        elif latest_version(package) and not package.not_scanned:
            (_draw_release if len(package.versions) == 1 else _draw_range)(page, report, package)
    draw_gaps(page, report)
    page.gap()
    for heading, items in tallies(report, view.show_all):
        page.text(f"{heading}: {some(items, page.limit(2))}", style="dim", most=2)
    for note in report.notes:
        page.text(note, 6, lead=("Note:", "yellow"))
    draw_verdict(page, report)
    return str(page)


def _draw_release(page: Page, report: Report, package: PackageReport) -> None:
    matrix = Matrix(package, fold=not page.show_all)
    if hazards := hazards_of(report, package, page.show_all):
        page.heading("Hazards, worst first")
        draw_hazards(page, package, hazards)
    draw_loops(page, package, matrix)
    draw_matrix(page, matrix, crowded=any(not group.first.advisory for group in hazards))


def _draw_range(page: Page, report: Report, package: PackageReport) -> None:
    matrix = Matrix(package, fold=not page.show_all)
    draw_matrix(page, matrix, crowded=False)
    if changes := changes_of(package, page.show_all):
        page.heading("Changes")
        _draw_changes(page, changes, _HARMLESS_CHANGES)
    draw_loops(page, package, matrix)
    hazards = hazards_of(report, package, page.show_all)
    start = package.versions[0]
    news = [g for g in hazards if page.show_all or g.fails or all(hazard.first != start for hazard in g.hazards)]
    if news:
        page.heading("Hazards, worst first")
        draw_hazards(page, package, news)
    if standing := [group.first.rule for group in hazards if group not in news]:
        page.gap()
        page.text(f"Hazards since {start} (--all has the details): {', '.join(standing)}")


def _draw_for_project(page: Page, report: Report, package: PackageReport) -> None:
    _draw_changes(page, changes_of(package, page.show_all), 0)
    draw_hazards(page, package, hazards_of(report, package, page.show_all), 50 if report.command == "audit" else 5)


def _draw_changes(page: Page, changes: list[Change], most_harmless: int) -> None:
    cleared = [change for change in changes if change.status == "cleared" and not page.show_all]
    others = [change for change in changes if change.status != "cleared" or page.show_all]
    shown = others[: page.limit(sum(change.is_judged for change in others) + most_harmless)]
    for change in shown:
        draw_change(page, change)
    draw_cleared(page, cleared)
    if hidden := len(others) - len(shown):
        page.text(f"{count(hidden, 'more change')} with --all, none of which fails", 2, style="dim")
