"""One fact's history, with its source and what the package says about it."""

from collections import defaultdict

from bundlescan.model.facts import Finding, Mention
from bundlescan.model.report import Drift, Fact, PackageReport, Report
from bundlescan.report.digest import MARKS, excerpt_index, hazards_of, latest_version, status_of
from bundlescan.report.selection import last_key
from bundlescan.report.table.grid import STYLES
from bundlescan.report.table.page import Page
from bundlescan.report.table.sections import draw_hazards
from bundlescan.report.text import dedent, some
from bundlescan.report.wording import loop_in_words, name_of, names_of, outcomes, place, span, typed_name

_LABEL = 14


def draw_explanation(page: Page, report: Report, package: PackageReport) -> None:
    history = _History(page, package)
    shown = package.facts[: page.limit(6)]
    for fact in shown:
        history.draw(fact)
    if others := [name_of(fact) for fact in package.facts[len(shown) :]]:
        page.gap()
        page.text(f"With --all, or by name: {some(others, 20)}", style="dim")
    if package.facts:
        _draw_mentions(page, package)
    if package.passings:
        page.heading("Where the package passes the option itself")
        places: dict[str, list[str]] = defaultdict(list)
        for passing in package.passings:
            places[f"{passing.callee}({{ {passing.option}: {passing.value} }})"].append(place(passing.location))
        calls = [(call, some(sorted(where), page.limit(2))) for call, where in places.items()][: page.limit(10)]
        page.columns(calls)
        page.more(len(places) - len(calls), "call")
    if hazards := hazards_of(report, package, page.show_all):
        page.heading("Hazards, worst first")
        draw_hazards(page, package, hazards)


class _History:
    def __init__(self, page: Page, package: PackageReport) -> None:
        self.page, self.package = page, package
        self.excerpts = excerpt_index(package)

    def draw(self, fact: Fact) -> None:
        page = self.page
        page.heading(name_of(fact))
        self._detail("watched as", fact.topic if fact.kind == "default" else None)
        self._detail("also named", some(sorted(names_of(fact)[1:], key=len), page.limit(2)))
        self._detail("subpath", None if fact.subpath == "." else fact.subpath)
        self._detail("internal", None if fact.public else "no caller can reach it")
        drifts = {drift.to_version: drift for drift in self.package.drift if drift.fact == fact.id}
        runs = {run.first: run for run in fact.runs}
        for version in self.package.versions:
            if drift := drifts.get(version):
                self._draw_drift(drift)
            if run := runs.get(version):
                lead = f"  {span(run.first, run.last)}:"
                page.text(run.finding.value, min(len(lead) + 1, page.width // 2), lead=lead, style="cyan", most=8)
                self._draw_finding(run.finding)
                if drift and drift.new and run.first != run.last:
                    self._draw_source(run.first, drift.new)
                if not (drift and run.first != run.last) or run.last != latest_version(self.package):
                    self._draw_source(run.last, run.finding)

    def _draw_drift(self, drift: Drift) -> None:
        status = status_of(drift)
        what = "added" if drift.old is None else "removed" if drift.new is None else "changed"
        verdict = "fails the gate" if drift.fails else "does not fail"
        self.page.text(
            f"{what} in {drift.to_version}, {verdict}: {drift.reason}", 2, lead=(MARKS[status], STYLES[status])
        )
        self._detail("changelog", drift.changelog, most=6)

    def _draw_finding(self, finding: Finding) -> None:
        self._detail("makes", loop_in_words(finding))
        self._detail("computed", "its value is known only at run time" if finding.computed else None)
        self._detail("can give", outcomes(finding), most=3)
        self._detail("same as", ", ".join(finding.spellings))
        self._detail("applies if", f"the caller sets {', '.join(finding.needs)}" if finding.needs else None)
        self._detail("resolved", f"through {' > '.join(finding.via)}" if finding.via else None)
        self._detail("comes from", finding.borrowed_from)
        self._detail("found by", finding.rule and f"rule {finding.rule}")
        self._detail("also at", some([place(location) for location in finding.locations[1:]], self.page.limit(3)))
        for variant in finding.variants:
            self._detail("differs in", f"{place(variant.location)}: {variant.value}")

    def _detail(self, label: str, text: str | None, most: int = 4) -> None:
        if text:
            self.page.text(text, _LABEL + 2, lead=(f"    {label}", "dim"), most=most)

    def _draw_source(self, version: str, finding: Finding) -> None:
        for location in finding.sources:
            self.page.text(f"{version} {place(location)}", 4, style="dim")
            if excerpt := self.excerpts.get((version, location)):
                for number, line in enumerate(dedent(excerpt.lines), excerpt.first_line):
                    here = number == location.line
                    gutter = f"    {'>' if here else ' '}{number:>6} | "
                    if here:
                        self.page.text(line, len(gutter), lead=gutter, most=4)
                    else:
                        self.page.line((gutter + line, "dim"))


def _draw_mentions(page: Page, package: PackageReport) -> None:
    page.heading(f"What the types, README and docs in {latest_version(package)} say")
    owners = {part for fact in package.facts for part in fact.owner.split(".")}

    def relevance(mention: Mention) -> tuple[bool, bool]:
        return not any(owner in (mention.owner or "") for owner in owners), mention.stated is None

    mentions = sorted({(m.owner, m.text): m for m in reversed(package.mentions)}.values(), key=relevance)
    shown = mentions[: page.limit(4)]
    for mention in shown:
        subject = f"{mention.owner}: " if mention.owner else ""
        stated = f", states {mention.stated}" if mention.stated else ""
        page.text(f"{subject}{place(mention.location)}{stated}", 2, style="dim")
        page.text(" ".join(mention.text.split()), 4, most=3)
    page.more(len(mentions) - len(shown), "mention")
    if not mentions:
        options = list(dict.fromkeys(last_key(typed_name(fact)) for fact in package.facts))
        page.text(f"Nothing was found about {some(options, 3)}. The package's website is not read.", 2)
