"""What `explain` tells, in the terminal."""

from bundlescan.report.digest.explanation import Details, Explanation, FactHistory
from bundlescan.report.table.changes import draw_source
from bundlescan.report.table.page import Page
from bundlescan.report.text import some

_LABEL = 16


def draw_explanation(page: Page, explanation: Explanation) -> None:
    shown = explanation.histories[: page.limit(6)]
    for history in shown:
        _draw_history(page, history)
    if others := [history.name for history in explanation.histories[len(shown) :]]:
        page.gap()
        page.text(f"With --all, or by name: {some(others, 20)}", style="dim")
    if shown:
        page.heading(explanation.docs_heading)
        quotes = explanation.quotes[: page.limit(4)]
        for caption, text in quotes:
            page.text(caption, 2, style="dim")
            page.text(text, 4, most=3)
        page.more(len(explanation.quotes) - len(quotes), "mention")
        if not quotes:
            page.text(explanation.no_quotes, 2)
    if explanation.passings:
        page.heading(explanation.passings_heading)
        calls = [(call, some(places, page.limit(2))) for call, places in explanation.passings[: page.limit(10)]]
        page.columns(calls)
        page.more(len(explanation.passings) - len(calls), "call")


def _draw_history(page: Page, history: FactHistory) -> None:
    page.heading(history.name)
    _draw_details(page, history.details)
    for period in history.periods:
        lead = f"  {period.versions}:"
        page.text(period.value, min(len(lead) + 1, page.width // 2), lead=lead, style="cyan", most=8)
        _draw_details(page, period.details)
        for source in period.sources:
            draw_source(page, source)


def _draw_details(page: Page, details: Details) -> None:
    for label, text in details:
        page.text(text, _LABEL, lead=(f"    {label}", "dim"), most=4)
