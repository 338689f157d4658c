"""The parts of the terminal report that several commands share."""

from collections import defaultdict

from bundlescan.model.report import Fact, PackageReport, Report, Usage
from bundlescan.report.digest import MARKS, Change, HazardGroup, latest_version, prominence, verdict
from bundlescan.report.table.grid import STYLES
from bundlescan.report.table.page import Page
from bundlescan.report.text import clip, contrast, count, printable, some, width_of
from bundlescan.report.wording import (
    calls_in_brief,
    calls_in_words,
    gap_in_words,
    place,
    span,
    typed_name,
    usage_in_words,
)


def draw_change(page: Page, change: Change) -> None:
    """A change that the gate judged is told in full, a harmless one in two lines or so."""
    drift, (name, *others) = change.drift, change.names
    mark = (MARKS[change.status], STYLES[change.status])
    old, new = contrast(*change.sides, page.width - 8)
    title = printable(name if change.is_judged or not others else f"{name} +{len(others)} more")
    if width_of(f"  {title}: {old} -> {new}") <= page.width:
        page.line(mark, " ", (title, "bold"), f": {old} -> {new}")
    else:
        page.text(title, 2, style="bold", lead=mark, most=2)
        if width_of(f"    {old} -> {new}") <= page.width:
            page.line(f"    {old} -> {new}")
        else:
            page.line(("    was ", "dim"), old)
            page.line(("    now ", "dim"), new)
    where = f", {place(change.location)}" if change.location else ""
    if where and drift.new is None:
        where = f", was at{where[1:]}"
    page.text(f"in {change.release}{where}: {drift.reason}", 4, style="" if change.is_judged else "dim", most=3)
    if others and (change.is_judged or page.show_all):
        page.text(f"also {some(others, page.limit(3))}", 4)
    if drift.changelog and (drift.fails or page.show_all):
        page.text(f'changelog: "{" ".join(drift.changelog.split())}"', 4, style="dim", most=2)
    if drift.fails or page.show_all:
        draw_usages(page, change.usages)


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
        brief = first.advisory and not (page.show_all or group.usages or group.fails)
        mark = ("!", "red") if group.fails else ("*", "dim" if first.advisory else "yellow")
        shown = group.hazards[: None if group.usages else page.limit(1 if brief else 2)]
        evidence = list(dict.fromkeys(place(location) for hazard in shown for location in hazard.evidence[:1]))
        tags = ["advisory"] * first.advisory + [f"+{len(group.hazards) - len(shown)} more"] * (shown != group.hazards)
        tag = f" ({', '.join(tags)})" if tags else ""
        page.line(mark, " ", (first.rule, "bold"), (f"{tag}  {', '.join(evidence)}", "dim"))
        for hazard in shown:
            throughout = [hazard.first, hazard.last] == [package.versions[0], package.versions[-1]]
            when = "" if throughout else f" ({span(hazard.first, hazard.last)})"
            page.text(hazard.message + when, 4, most=2 if brief else 4)
        if page.show_all and len(first.evidence) > 1:
            page.text(f"Evidence: {', '.join(map(place, first.evidence))}", 4, style="dim")
        draw_usages(page, group.usages, most_usages)
        if first.advice and not brief:
            page.text(f"Fix: {first.advice}", 4)


def draw_loops(page: Page, package: PackageReport) -> None:
    """What each loop of the last version does with a model that never stops asking for tools."""
    latest = latest_version(package)
    current = [fact for fact in package.facts if fact.runs and fact.runs[-1].last == latest]
    history = {fact.owner: fact.runs[-1].finding.value for fact in current if fact.kind == "history"}
    loops = [fact for fact in current if fact.kind == "loop" and (fact.public or page.show_all)]
    rows = [row for fact in sorted(loops, key=prominence) if (row := _loop_row(fact, history.get(fact.owner, "")))]
    if rows:
        page.heading("Agent loops" + (f" in {latest}" if len(package.versions) > 1 else ""))
        shown = rows[: page.limit(8)]
        page.columns([("cap", "left out", "set to 0", "null", "history"), *shown], header=True)
        if len(rows) > len(shown):
            page.text(f"{count(len(rows) - len(shown), 'more loop')} with --all", 2, style="dim")


def _loop_row(fact: Fact, history: str) -> tuple[str, ...]:
    if (loop := fact.runs[-1].finding.loop) is None:
        return ()
    calls = loop.max_calls
    settings = (calls_in_brief(calls.zero), calls_in_brief(calls.null)) if fact.option else ("", "")
    return typed_name(fact), calls_in_words(calls.default), *settings, history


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
    if hidden := sum(map(len, groups[len(shown) :])):
        page.text(f"{count(hidden, 'more gap')} with --all", 2, style="dim")


def draw_verdict(page: Page, report: Report) -> None:
    word, sentence = verdict(report)
    if report.command == "check" and any(drift.fails for package in report.packages for drift in package.drift):
        sentence += " Adapt your code, or run `bundlescan accept`."
    page.gap()
    page.text(sentence, len(word) + 2, lead=(f"{word}:", {"PASS": "green", "FAIL": "red"}.get(word, "yellow")))
