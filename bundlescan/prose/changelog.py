"""Cuts a release's own entry out of the changelog that it ships."""

import re

from bundlescan.model.release import Release

_FILE = re.compile(r"(change(log|s)|history|releases?([-_]notes)?|news)(\.(md|markdown|txt|rst))?", re.I)
_MOST_BYTES = 8000
# A version at the start of a line, after at most a heading's marks and a name.
_HEADING = re.compile(
    rb"^(?:\xef\xbb\xbf)?(?:#{1,4} [^\n\d(]{0,60}?|#{1,4} \S{1,80}@|[\[*]{0,2}(?:[Vv]ersion |v)?)"
    rb"(\d+\.\d+\.\d+(?:-[\w.-]*\w)?)[^\n]*(?:\n[=-]{3,}\r?$)?",
    re.M,
)


def entry_of(release: Release) -> str | None:
    for path in release.files:
        if "/" not in path and _FILE.fullmatch(path) and (entry := _entry(release.files[path], release.version)):
            return entry
    return None


def _entry(changelog: bytes, version: str) -> str | None:
    wanted = version.encode()
    at = changelog.find(wanted)
    while at >= 0:
        heading = _HEADING.match(changelog, changelog.rfind(b"\n", max(at - 200, 0), at) + 1)
        if heading and heading[1] == wanted:
            body = changelog[heading.end() : heading.end() + _MOST_BYTES]
            end = _HEADING.search(body)
            return body[: end.start() if end else None].decode(errors="replace").replace("\r\n", "\n").strip()
        at = changelog.find(wanted, at + len(wanted))
    return None
