"""The parts of the terminal report that several commands share."""

from collections import defaultdict

from msgspec.structs import astuple

from bundlescan.model.report import PackageReport, Report, Usage
from bundlescan.report.digest import MARKS, Change, HazardGroup, hazards_of, is_of_project, latest_version, verdict
from bundlescan.report.matrix import Matrix
from bundlescan.report.table.grid import STYLES, label_of
from bundlescan.report.table.page import Page
from bundlescan.report.text import clip, clip_apart, contrast, count, printable, some, width_of
from bundlescan.report.wording import calls_in_brief, gap_in_words, place, span, typed_name, usage_in_words


def draw_change(page: Page, change: Change) -> None:
    """A change that the gate judged is told in full, a harmless one in two lines or so."""
    drift, (name, *others) = change.drift, change.names
    mark = (MARKS[change.status], STYLES[change.status])
    lines = 3 if change.needs_action else 1
    old, new = contrast(*change.sides, (page.width - 8) * lines - 16 * (lines - 1))
    title = printable(name if change.is_judged or not others else f"{name} +{len(others)} more")
    if width_of(f"  {title}: {old} -> {new}") <= page.width:
        page.line(mark, " ", (title, "bold"), f": {old} -> {new}")
    else:
        page.text(title, 2, style="bold", lead=mark, most=2)
        if width_of(f"    {old} -> {new}") <= page.width:
            page.line(f"    {old} -> {new}")
        else:
            page.text(old, 8, lead=("    was", "dim"), most=lines)
            page.text(new, 8, lead=("    now", "dim"), most=lines)
    where = f", {place(change.location)}" if change.location else ""
    if where and drift.new is None:
        where = f", was at{where[1:]}"
    page.text(f"in {change.release}{where}: {drift.reason}", 4, style="" if change.is_judged else "dim", most=3)
    if others and (change.is_judged or page.show_all):
        page.text(f"also {some(others, page.limit(3))}", 4)
    if change.quote and (change.needs_action or page.show_all):
        page.text(f'changelog: "{change.quote}"', 4, style="dim", most=2)
    if change.needs_action or page.show_all:
        draw_usages(page, change.usages)


def draw_cleared(page: Page, changes: list[Change]) -> None:
    """A major bump clears dozens, so only the first few say why."""
    for change in changes[:3]:
        name = change.names[0] + f" +{len(change.names) - 1} more" * (len(change.names) > 1)
        page.text(f"{name} changed in {change.release}, but {change.drift.reason}", 2, lead="~", style="dim", most=2)
    if rest := changes[3:]:
        page.text(f"{count(len(rest), 'more change')} cannot reach the project: --all says why", 2, style="dim")


def draw_usages(page: Page, usages: list[Usage], most: int = 5) -> None:
    shown = usages[: page.limit(most)]
    for usage in shown:
        lead = ("  >" if usage.relies else "", "cyan")
        page.text(f"{place(usage)} {usage_in_words(usage)}", 4, lead=lead, style="cyan" if usage.relies else "dim")
    if rest := usages[len(shown) :]:
        relying = sum(usage.relies for usage in rest)
        page.text(f"and {count(len(rest), 'more call')} with --all ({relying} affected)", 4, style="dim")


def draw_hazards(page: Page, package: PackageReport, groups: list[HazardGroup], most_usages: int = 5) -> None:
    """Advisory hazards get their message only, which leaves the screen to the ones that bite."""
    for group in groups:
        first = group.first
        brief = group.is_minor and not page.show_all
        mark = ("!", "red") if group.fails else ("-", "dim") if first.advisory else ("*", "yellow")
        shown = group.hazards[: None if group.usages else page.limit(1 if brief else 2)]
        more = f" (+{len(group.hazards) - len(shown)} more)" * (len(shown) < len(group.hazards))
        if brief:
            page.text(f"{first.rule}{more}: {first.message}", 2, lead=mark, most=3)
            continue
        evidence = dict.fromkeys(place(location) for hazard in shown for location in hazard.evidence[:1])
        page.line(mark, " ", (first.rule, "bold"), (f"{more}  {', '.join(evidence)}", "dim"))
        for hazard in shown:
            throughout = [hazard.first, hazard.last] == [package.versions[0], package.versions[-1]]
            when = "" if throughout else f" ({span(hazard.first, hazard.last)})"
            page.text(hazard.message + when, 4, most=4)
        if page.show_all and len(first.evidence) > 1:
            page.text(f"Evidence: {', '.join(map(place, first.evidence))}", 4, style="dim")
        draw_usages(page, group.usages, most_usages)
        if first.advice:
            page.text(f"Fix: {first.advice}", 4)


def draw_loops(page: Page, package: PackageReport, matrix: Matrix) -> None:
    """What each loop of the last version does with a model that never stops asking for tools."""
    latest = latest_version(package)
    current = [row for row in matrix.rows if row.fact.runs[-1].last == latest and (row.fact.public or page.show_all)]
    history = {f.owner: f.runs[-1].finding.value for row in current for f in row.facts if f.kind == "history"}
    loops = [(row, loop) for row in current if (loop := row.fact.runs[-1].finding.loop)]
    names = clip_apart([label_of(row, typed_name(row.fact)) for row, _ in loops], max(page.width - 42, 20))
    lines = []
    for name, (row, loop) in zip(names, loops, strict=True):
        default, *settings = map(calls_in_brief, astuple(loop.max_calls))
        lines.append((name, default, *(settings if row.fact.option else "--"), history.get(row.fact.owner, "unknown")))
    if lines:
        page.heading(f"Agent loops{f' in {latest}' * (len(package.versions) > 1)}: the most model calls")
        shown = lines[: page.limit(8)]
        page.columns([("with this cap", "left out", "at 0", "at null", "history"), *shown], header=True)
        page.more(len(lines) - len(shown), "loop")


def draw_gaps(page: Page, report: Report) -> None:
    """Gaps with one reason share a line: an outage is one fault, not a hundred."""
    alike: dict[str, list[str]] = defaultdict(list)
    for package in report.packages:
        for gap in package.gaps:
            reason = gap.reason.replace(package.name, "").replace(gap.version or package.name, "")
            alike[reason].append(gap_in_words(package, gap))
    if not alike:
        return
    page.heading("Not read")
    groups = [[gap] for gaps in alike.values() for gap in gaps] if page.show_all else list(alike.values())
    shown = groups[: page.limit(8)]
    for first, *others in shown:
        like = f" (and {len(others)} more like it)" if others else ""
        page.text(clip(first, 2000) + like, 2, lead=("?", "yellow"))
    page.more(sum(map(len, groups[len(shown) :])), "gap")


def _has_serious_hazard(report: Report) -> bool:
    return any(not group.first.advisory for package in report.packages for group in hazards_of(report, package))


def draw_verdict(page: Page, report: Report) -> None:
    word, sentence = verdict(report)
    if report.command == "check" and any(drift.fails for package in report.packages for drift in package.drift):
        sentence += " Adapt your code, or run `bundlescan accept`."
    elif word == "PASS" and not is_of_project(report) and _has_serious_hazard(report):
        sentence += " Add --fail-on hazard to fail on hazards."
    page.gap()
    page.text(sentence, len(word) + 2, lead=(f"{word}:", {"PASS": "green", "FAIL": "red"}.get(word, "yellow")))
