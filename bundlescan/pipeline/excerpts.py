"""The source lines around a location."""

import re
from collections.abc import Iterable, Iterator, Mapping

from bundlescan.errors import UnavailableError
from bundlescan.model.facts import Location
from bundlescan.model.report import Excerpt, PackageReport

LINES_AROUND = 3
WIDTH = 400
_BEFORE = 60
"""Bytes kept before the column of a line that is cut."""
_LONGEST_EXPRESSION = 16
_STRING_OR_COMMENT = re.compile(rb"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|//.*""")
_OPERATORS = (b"&&", b"||", b"?", b"=")


def places_to_show(report: PackageReport) -> Iterator[tuple[str, Location]]:
    for drift in report.drift:
        for version, finding in ((drift.from_version, drift.old), (drift.to_version, drift.new)):
            yield from ((version, place) for place in (finding.sources if finding else ()))
    for hazard in report.hazards:
        yield from ((hazard.last, location) for location in hazard.evidence)


def excerpts_from(files: Mapping[str, bytes], version: str, locations: Iterable[Location]) -> Iterator[Excerpt]:
    """Leaves out a location that is not in these files."""
    path, lines = None, []
    for location in sorted(locations, key=lambda location: (location.file, location.line, location.column)):
        if location.file != path:
            path = location.file
            try:
                lines = files[path].removesuffix(b"\n").split(b"\n")
            except KeyError, UnavailableError:
                lines = []
        if 0 < location.line <= len(lines):
            yield _excerpt(lines, version, location)


def _excerpt(lines: list[bytes], version: str, location: Location) -> Excerpt:
    line = lines[location.line - 1]
    if len(line) > 2 * WIDTH:  # minified: its neighbours have nothing to do with it
        return Excerpt(version, location, location.line, [_cut(line, location.column)])
    length = _length_of_expression(lines[location.line - 1 : location.line - 1 + _LONGEST_EXPRESSION])
    first = max(location.line - LINES_AROUND, 1)
    around = enumerate(lines[first - 1 : location.line - 1 + length + LINES_AROUND], first)
    texts = [_cut(text, location.column if number == location.line else 0) for number, text in around]
    return Excerpt(version, location, first, texts, length)


def _length_of_expression(lines: list[bytes]) -> int:
    """How many lines the expression on the first one takes. Brackets tell well enough for a display."""
    depth = 0
    for number, line in enumerate(lines, 1):
        code = _STRING_OR_COMMENT.sub(lambda match: b'""' if match[1] else b"", line[: 2 * WIDTH]).strip()
        depth += code.count(b"(") + code.count(b"[") - code.count(b")") - code.count(b"]")
        if depth <= 0 and code and not code.endswith(_OPERATORS):
            return number
    return 1


def _cut(line: bytes, column: int) -> str:
    start = max(min(column - _BEFORE, len(line) - WIDTH), 0)
    text = line[start : start + WIDTH].decode(errors="ignore").removeprefix("\ufeff").rstrip("\r")
    return "…" * (start > 0) + text + "…" * (start + WIDTH < len(line))
