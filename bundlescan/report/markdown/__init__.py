"""Markdown for a pull request: the verdict and a table of packages, with the rest folded."""

from collections.abc import Iterator

from bundlescan.model.report import Report
from bundlescan.report import View
from bundlescan.report.digest import Digest
from bundlescan.report.digest.package import UPGRADE_HEADINGS, PackageDigest
from bundlescan.report.markdown.blocks import arrow, change_block, explanation_blocks, hazard_block, matrix_blocks
from bundlescan.report.markdown.inline import code, fold, html_code, prose, size, table, within
from bundlescan.report.text import clip, count, sentence

LIMIT = 65_000
"""In bytes, which keeps it within the 65,536 characters of a GitHub comment."""
_LIST_LIMIT = 8000
_OPEN_LIMIT = 4000
"""The first folds stand open while they come to no more than about a screen."""


def render(report: Report, view: View) -> str:
    digest = Digest(report, view.show_all)
    start = [f"## bundlescan {report.command}: {digest.verdict.word}", prose(sentence(digest.verdict.summary))]
    start.append("\n".join(within(_overview(digest), 2 * _LIST_LIMIT)))
    start.append(_items([f"Note: {prose(note)}" for note in report.notes]))
    if digest.gaps:
        gaps = [prose(first) + f" (and {len(rest)} more like it)" * bool(rest) for first, *rest in digest.gaps]
        start += ["### Not read", _items(gaps)]
    end = [fold(heading, [_items([*map(prose, items)])], _LIST_LIMIT + 500) for heading, items in digest.remarks]
    end += [fold(heading, [", ".join(within([*map(code, items)], 1500))], 2000) for heading, items in digest.listings]
    return "\n\n".join(filter(None, [*start, *_folds(digest, LIMIT - size([*start, *end]) - 200), *end])) + "\n"


def _items(items: list[str]) -> str:
    return "\n".join(within([f"- {item}" for item in items], _LIST_LIMIT))


def _overview(digest: Digest) -> list[str]:
    if digest.upgrades:
        rows = ([*map(code, row[:4]), row.in_the_way and code(row.in_the_way)] for row in digest.upgrades)
        return table([heading.capitalize() for heading in UPGRADE_HEADINGS], rows)
    rows = ([code(package.heading), _result(package), _worst(package)] for package in digest.sections)
    return table(["Package", "Result", "Most serious"], rows) if digest.sections else []


def _result(package: PackageDigest) -> str:
    return f"**{package.tally}**" if package.report.fails else package.tally


def _worst(package: PackageDigest) -> str:
    if not package.headline:
        return ""
    name, news, _, _ = package.headline
    return f"{code(name)}: " * bool(name) + (prose(news, 200) if isinstance(news, str) else arrow(news, 80))


def _folds(digest: Digest, room: int) -> Iterator[str]:
    """Each package gets an equal share of the room, and what one leaves goes to the next."""
    open_room = _OPEN_LIMIT
    for index, package in enumerate(digest.sections):
        left = len(digest.sections) - index
        share = min(max(room // left, _LIST_LIMIT), room)
        if share < 2000:
            yield f"_Cut to fit a comment: {count(left, 'more package')}. The JSON and the HTML have all._"
            return
        if blocks := [block for block in _blocks(digest, package) if block]:
            open_room -= size(blocks)
            is_open = digest.report.command == "explain" or (open_room > 0 and package.result in ("fails", "review"))
            title = html_code(clip(package.heading, 200))
            yield (text := fold(f"{title}: {package.tally}", blocks, share, is_open=is_open))
            room -= size([text])


def _blocks(digest: Digest, package: PackageDigest) -> Iterator[str]:
    explains = digest.report.command == "explain"
    yield from (f"**Fails:** {prose(failure)}" for failure in package.report.failures)
    yield from (change_block(change, explains) for change in package.failing)
    yield from map(hazard_block, package.failing_hazards)
    if len(package.failing) > 1 and package.accept_all:
        yield f"Accept all of these: {code(package.accept_all, 2000)}"
    yield from (change_block(change, explains) for change in (*package.waived, *package.to_review))
    if package.more_to_review:
        yield f"And {count(package.more_to_review, 'more change')} to review, which `--all` lists."
    yield from map(prose, package.notes)
    if digest.show_all:
        yield from (change_block(change, explains) for change in package.accepted)
    else:
        yield _items(
            [
                f"{code(change.name)} in {code(change.release)}: {prose(change.lead.reason)}"
                for change in package.accepted
            ]
        )
    if digest.show_all:
        yield from (change_block(change, explains) for change in package.quiet)
    elif package.quiet:
        yield "\n".join(f"- {code(each.name)}: {prose(each.lead.reason)}" for each in package.having("cleared")[:5])
        yield f"`--all` lists {count(len(package.quiet), 'other change')}."
    if explains:
        yield from explanation_blocks(package.explanation)
    yield from map(hazard_block, package.other_hazards)
    if not explains and (digest.show_all or not digest.report.is_of_project):
        yield from matrix_blocks(package, digest.show_all)
