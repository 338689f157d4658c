"""The report for a terminal: the answer first, and a count of whatever it leaves out."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from bundlescan.model.report import Report
from bundlescan.report import View
from bundlescan.report.digest import Digest
from bundlescan.report.digest.changes import ShownChange
from bundlescan.report.table.changes import Verbosity, draw_change
from bundlescan.report.table.page import Page
from bundlescan.report.table.sections import (
    draw_gaps,
    draw_hazards,
    draw_headline,
    draw_listings,
    draw_loops,
    draw_upgrades,
    draw_verdict,
)
lazy from bundlescan.report.digest.package import PackageDigest
lazy from bundlescan.report.table.explanation import draw_explanation
lazy from bundlescan.report.table.grid import draw_defaults, draw_matrix

_LINES = 70
"""A scan of more than two versions gives up detail until it fits. It never leaves a failure out."""
_FRAME = 5
"""The lines of the title and the verdict."""


class Room(NamedTuple):
    worst: Verbosity
    """For the first failure."""
    failures: Verbosity
    review: Verbosity
    rows: int
    """Of the matrix."""
    most_to_review: int | None = None


_AMPLE = Room(Verbosity.FULL, Verbosity.FULL, Verbosity.FULL, 16)
_LEAST = Room(Verbosity.VALUES, Verbosity.LINE, Verbosity.LINE, 6, 2)
_WISHES: tuple[Callable[[Room], Room], ...] = (
    lambda room: room._replace(worst=Verbosity.REASON),
    lambda room: room._replace(failures=Verbosity.VALUES),
    lambda room: room._replace(most_to_review=None),
    lambda room: room._replace(worst=Verbosity.FULL),
    lambda room: room._replace(review=Verbosity.VALUES),
    lambda room: room._replace(rows=10),
    lambda room: room._replace(worst=Verbosity.FULL, failures=Verbosity.FULL),
    lambda room: room._replace(review=Verbosity.REASON),
    lambda room: room._replace(review=Verbosity.FULL),
    lambda room: room._replace(rows=_AMPLE.rows),
)
"""What to spend lines on, the most useful first."""
_EXPLAINING = Room(Verbosity.SOURCE, Verbosity.SOURCE, Verbosity.SOURCE, 0)


def render(report: Report, view: View) -> str:
    page, digest = Page(view), Digest(report, view.show_all)
    alone = len(digest.packages) == 1 and not report.is_of_project
    if digest.sections or digest.upgrades:
        draw_verdict(page, digest, digest.subject, "bold")
    title = page.lines.copy()
    if report.command == "outdated":
        draw_upgrades(page, digest)
    elif len(digest.sections) > 1:
        for package in (package for package in digest.sections if package.report.fails):
            draw_headline(page, package)
    for package in digest.sections:
        _draw_package(body := Page(view), report, package)
        if any(body.lines):
            page.gap()
            if not alone:
                page.heading(package.heading)
            page.lines += body.lines
    draw_gaps(page, digest)
    draw_listings(page, digest)
    if [line for line in page.lines if line] == title:  # with nothing in between, one line tells it all
        page.lines.clear()
        draw_verdict(page, digest, f"{digest.subject}: " * bool(title) + digest.verdict.summary)
    else:
        draw_verdict(page, digest, digest.verdict.summary)
    return str(page)


def _draw_package(page: Page, report: Report, package: PackageDigest) -> None:
    if report.command == "outdated" and not page.show_all:
        _draw_obstacle(page, package)
    elif report.is_of_project:
        _draw_findings(page, package, _AMPLE, 50 if report.command == "audit" else 5)
        _draw_quiet(page, package)
        draw_hazards(page, package.other_hazards, 50 if report.command == "audit" else 5)
    elif report.command == "explain":
        _draw_findings(page, package, _EXPLAINING)
        _draw_changes(page, package.quiet, Verbosity.SOURCE)
        draw_explanation(page, package.explanation)
        _draw_hazards(page, package, True)
    elif len(package.report.versions) == 1:
        _draw_findings(page, package, _AMPLE)
        _draw_hazards(page, package, True)
        draw_loops(page, package)
        draw_defaults(page, package.matrix, 6 if package.has_serious_hazard else 20)
    else:
        page.lines += _fitting_draft(page.view, package).lines


def _fitting_draft(view: View, package: PackageDigest) -> Page:
    @cache
    def overview(rows: int) -> list[str]:
        draw_matrix(page := Page(view), package.matrix, rows)
        draw_loops(page, package, rows // 2)
        _draw_hazards(page, package, page.show_all)
        return page.lines

    def draft(room: Room) -> Page:
        _draw_findings(page := Page(view), package, room)
        _draw_quiet(page, package)
        if overview(room.rows):
            page.gap()
        page.lines += overview(room.rows)
        return page

    def fits(page: Page) -> bool:
        return len(page.lines) <= _LINES - _FRAME

    if fits(best := draft(_AMPLE)) or view.show_all or len(package.report.versions) == 2:
        return best
    room, best = _LEAST, draft(_LEAST)
    for wish in _WISHES:
        if fits(wished := draft(wish(room))):
            room, best = wish(room), wished
    return best


def _draw_findings(page: Page, package: PackageDigest, room: Room, most_calls: int = 5) -> None:
    """What fails, then what needs a look."""
    for note in package.notes:
        page.text(note, 2, most=3)
    for failure in package.report.failures:
        page.text(failure, 2, lead=("!", "red"))
    _draw_changes(page, package.failing[:1], room.worst)
    _draw_changes(page, package.failing[1:], room.failures)
    draw_hazards(page, package.failing_hazards, most_calls)
    is_cut = min((room.worst, room.failures)[: len(package.failing)], default=Verbosity.FULL) < Verbosity.FULL
    if is_cut:
        page.text("--all gives each in full, with its next step.", 2, style="dim")
    if (is_cut or package.failing[1:]) and package.accept_all:
        page.command("Accept all of these", package.accept_all, 2)
    _draw_group(page, "Would fail but for --fail-on", package.waived, room.failures)
    to_review = package.to_review[: room.most_to_review]
    _draw_group(page, "To review", to_review, room.review)
    page.more(len(package.all_to_review) - len(to_review), "change", " to review")
    accepted = package.accepted[: page.limit(5)]
    _draw_group(page, "Accepted", accepted, room.review if page.show_all or room is _EXPLAINING else Verbosity.LINE)
    page.more(len(package.accepted) - len(accepted), "accepted change")


def _draw_group(page: Page, heading: str, changes: list[ShownChange], detail: Verbosity) -> None:
    if changes:
        page.text(f"{heading}:", 2, style="yellow")
    _draw_changes(page, changes, detail)


def _draw_changes(page: Page, changes: list[ShownChange], detail: Verbosity) -> None:
    for change in changes:
        own = min(detail, Verbosity.VALUES) if change.is_remote and not page.show_all else detail
        page.lines += _lines_of(change, own, page.view)
        if own >= Verbosity.FULL:
            page.gap()


@lru_cache
def _lines_of(change: ShownChange, detail: Verbosity, view: View) -> list[str]:
    """The drafts of one report show mostly the same changes."""
    draw_change(page := Page(view), change, detail)
    return page.lines


def _draw_quiet(page: Page, package: PackageDigest) -> None:
    """A major bump clears dozens of changes, so only the first few say why."""
    if page.show_all:
        _draw_group(page, "Other changes", package.quiet, Verbosity.FULL)
        return
    cleared = package.having("cleared")
    for change in cleared[:3]:
        page.text(
            f"{change.name}, {change.when} {change.release}: {change.lead.reason}", 2, lead="~", style="dim", most=2
        )
    page.more(len(cleared) - 3, "change", " that cannot reach the project")


def _draw_hazards(page: Page, package: PackageDigest, standing_too: bool) -> None:
    if news := [group for group in package.other_hazards if standing_too or not group.is_standing]:
        page.heading("Hazards, worst first")
        draw_hazards(page, news)
    if standing := [group.lead.rule for group in package.other_hazards if group not in news]:
        page.gap()
        page.text(f"Hazards since {package.report.versions[0]} (--all): {', '.join(standing)}")


def _draw_obstacle(page: Page, package: PackageDigest) -> None:
    """For `outdated`: the first change in the way."""
    if package.failing:
        draw_change(page, package.failing[0], Verbosity.FULL)
    else:
        draw_hazards(page, package.failing_hazards[:1])
    page.more(package.failure_count - 1, "failure", " in that release")
