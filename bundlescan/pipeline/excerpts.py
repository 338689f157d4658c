"""The source lines around a location."""

from collections.abc import Iterable, Iterator, Mapping

from bundlescan.errors import UnavailableError
from bundlescan.model.facts import Location
from bundlescan.model.report import Excerpt, PackageReport

LINES_AROUND = 3
WIDTH = 160
_BEFORE = 60
"""Bytes kept before the column of a line that is cut."""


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
    if len(line) > 4 * WIDTH:  # minified: its neighbours have nothing to do with it
        return Excerpt(version, location, location.line, [_cut(line, location.column)])
    first = max(location.line - LINES_AROUND, 1)
    around = enumerate(lines[first - 1 : location.line + LINES_AROUND], first)
    return Excerpt(
        version, location, first, [_cut(text, location.column if n == location.line else 0) for n, text in around]
    )


def _cut(line: bytes, column: int) -> str:
    start = max(min(column - _BEFORE, len(line) - WIDTH), 0)
    text = line[start : start + WIDTH].decode(errors="ignore").removeprefix("\ufeff").rstrip("\r")
    return "…" * (start > 0) + text + "…" * (start + WIDTH < len(line))
