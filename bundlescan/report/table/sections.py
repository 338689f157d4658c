"""The parts of the terminal report that several commands share."""

from bundlescan.report.digest import Digest
from bundlescan.report.table.changes import arrow, draw_calls
from bundlescan.report.table.page import Page, Styled
from bundlescan.report.text import clip, printable, some, width_of
from bundlescan.report.wording import place
lazy from bundlescan.report.digest.hazards import HazardGroup
lazy from bundlescan.report.digest.matrix import LOOP_HEADINGS
lazy from bundlescan.report.digest.package import UPGRADE_HEADINGS, PackageDigest

_TONES = {"good": "green", "mixed": "yellow", "bad": "red"}
_HAZARD_MARKS = {"fails": ("!", "red"), "hazard": ("*", "yellow")}


def draw_verdict(page: Page, digest: Digest, text: str, style: str = "") -> None:
    word, tone, _ = digest.verdict
    page.gap()
    if " " in word:
        page.text([(f"{word}: ", _TONES[tone]), (text, style)])
    else:
        page.text(text, len(word) + 2, lead=(f"{word}:", _TONES[tone]), style=style)


def draw_headline(page: Page, package: PackageDigest) -> None:
    """A failing package and its worst change."""
    page.text(package.heading, 2, lead=("!", "red"), style="bold")
    if headline := package.headline:
        name, news, _, others = headline
        start, end = f"{name}: " * bool(name), f" (and {others} more)" * bool(others)
        room = max(page.width - 8 - width_of(printable(start + end)), 60)
        middle: list[Styled] = [clip(news, 2 * room)] if isinstance(news, str) else arrow(news.bracketed().fitted(room))
        page.text([start, *middle, (end, "dim")], 4)


def draw_hazards(page: Page, groups: list[HazardGroup], most_calls: int = 5) -> None:
    """Advisory hazards get their message only, which leaves the screen to the ones that bite."""
    for group in groups:
        lead, mark = group.lead, _HAZARD_MARKS.get(group.status, ("-", "dim"))
        brief = group.is_minor and not page.show_all
        shown = group.hazards[: None if group.calls else page.limit(1 if brief else 2)]
        more = f" (+{len(group.hazards) - len(shown)} more)" * (len(shown) < len(group.hazards))
        if brief:
            page.text(f"{lead.rule}{more}: {lead.reason if lead.accepted else lead.message}", 2, lead=mark, most=3)
            continue
        evidence = dict.fromkeys(place(location) for hazard in shown for location in hazard.evidence[:1])
        page.text([(lead.rule, "bold"), (f"{more}  {', '.join(evidence)}", "dim")], 2, lead=mark)
        for hazard in shown:
            page.text(group.message_of(hazard), 4, most=4)
        if page.show_all and len(lead.evidence) > 1:
            page.text(f"Evidence: {', '.join(map(place, lead.evidence))}", 4, style="dim")
        if group.why:
            page.text([group.why, (f" [{lead.verdict.id}]", "dim")], 4)
        draw_calls(page, group.calls, most_calls)
        if lead.advice:
            page.text(f"Fix: {lead.advice}", 4)
        if group.accept:
            page.command("Or accept it", group.accept, 4)


def draw_loops(page: Page, package: PackageDigest, most: int = 8) -> None:
    if package.loops:
        page.heading(package.loops_heading)
        shown = package.loops[: page.limit(most)]
        page.columns([LOOP_HEADINGS, *shown], header=True)
        page.more(len(package.loops) - len(shown), "loop")


def draw_upgrades(page: Page, digest: Digest) -> None:
    if digest.upgrades:
        page.gap()
        # A change that is in the way has a block of its own below.
        rows = [(*row[:4], "" if row.anchor else row.in_the_way) for row in digest.upgrades]
        page.columns([(*UPGRADE_HEADINGS[:4], ""), *rows], header=True)


def draw_gaps(page: Page, digest: Digest) -> None:
    if digest.gaps:
        page.heading("Not read")
        shown = digest.gaps[: page.limit(8)]
        for first, *others in shown:
            like = f" (and {len(others)} more like it)" if others else ""
            page.text(clip(first, 2000) + like, 2, lead=("x", "yellow"))
        page.more(sum(map(len, digest.gaps[len(shown) :])), "thing")


def draw_listings(page: Page, digest: Digest) -> None:
    for heading, items in digest.remarks:
        page.heading(heading)
        shown = items[: page.limit(10)]
        for item in shown:
            page.text(item, 2, lead="-", most=4)
        page.more(len(items) - len(shown), "line")
    page.gap()
    for heading, items in digest.listings:
        page.text(f"{heading}: {some(items, page.limit(2))}", style="dim", most=2)
    for note in digest.report.notes:
        page.text(note, 6, lead=("Note:", "yellow"))
