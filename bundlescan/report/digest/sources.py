"""Source code as a report shows it: numbered lines, with the tokens that changed marked."""

from typing import NamedTuple

from bundlescan.model.facts import Finding, Location
from bundlescan.model.report import Excerpt, PackageReport, Passage
from bundlescan.report.marking import Fragment, Marked, lines_of, mark, mark_lines
from bundlescan.report.text import dedent
from bundlescan.report.wording import place


class SnippetLine(NamedTuple):
    number: int | None
    """None where only the changed lines were kept, which need not be neighbours."""
    code: Marked
    in_focus: bool = True
    """False for the lines around."""

    @property
    def differs(self) -> bool:
        return any(differs and text for text, differs in self.code)


class Snippet(NamedTuple):
    version: str
    place: str
    lines: list[SnippetLine]

    @property
    def differs(self) -> bool:
        return any(span.differs for line in self.lines for span in line.code)


class BeforeAndAfter(NamedTuple):
    old: Snippet | None
    new: Snippet | None


class Excerpts:
    """The source that a package's report carries. Most formats ask for none."""

    def __init__(self, package: PackageReport) -> None:
        self._excerpts = {(excerpt.version, excerpt.location): excerpt for excerpt in package.excerpts}

    def at(self, version: str, location: Location) -> Snippet | None:
        return _unmarked(self._excerpts.get((version, location)))

    def of(self, version: str, finding: Finding) -> list[Snippet]:
        return [source for location in finding.sources if (source := self.at(version, location))]

    def compare(self, versions: tuple[str, str], old: list[Location], new: list[Location]) -> list[BeforeAndAfter]:
        """Pairs the places in order. Where a default names a constant, only the one of the two that changed is kept."""
        pairs = []
        for index in range(max(len(old), len(new))):
            was, now = (
                self._excerpts.get((version, places[index])) if index < len(places) else None
                for version, places in zip(versions, (old, new), strict=True)
            )
            if was and now:
                before, after = mark(_focus(was), _focus(now))
                pairs.append(BeforeAndAfter(_source(was, before), _source(now, after)))
            elif was or now:
                pairs.append(BeforeAndAfter(_unmarked(was), _unmarked(now)))
        return [pair for pair in pairs if not (pair.old and pair.new) or pair.old.differs] or pairs


def compare_passages(versions: tuple[str, str], old: Passage | None, new: Passage | None) -> BeforeAndAfter:
    before, after = mark_lines(*(dedent(side.text.split("\n")) if side else [] for side in (old, new)))

    def source(version: str, passage: Passage | None, code: list[Marked]) -> Snippet | None:
        return Snippet(version, place(passage), [SnippetLine(None, line) for line in code]) if passage else None

    return BeforeAndAfter(source(versions[0], old, before), source(versions[1], new, after))


def _unmarked(excerpt: Excerpt | None) -> Snippet | None:
    return _source(excerpt, [Fragment(_focus(excerpt))]) if excerpt else None


def _focus_range(excerpt: Excerpt) -> range:
    start = excerpt.location.line - excerpt.first_line
    return range(start, start + excerpt.length)


def _focus(excerpt: Excerpt) -> str:
    """The code to compare. It leaves out comments: a reworded one would draw the eye from what matters."""
    lines = (line for index, line in enumerate(dedent(excerpt.lines)) if index in _focus_range(excerpt))
    return "\n".join("" if _is_comment(line) else line for line in lines)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("//")


def _source(excerpt: Excerpt, focus: Marked) -> Snippet:
    marked = dict(zip(_focus_range(excerpt), lines_of(focus), strict=False))
    lines = []
    for index, text in enumerate(dedent(excerpt.lines)):
        is_code = index in marked and not _is_comment(text)
        lines.append(
            SnippetLine(excerpt.first_line + index, marked[index] if is_code else [Fragment(text)], index in marked)
        )
    return Snippet(excerpt.version, place(excerpt.location), lines)
