"""Follows each fact through the releases."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from operator import attrgetter

from msgspec import Struct

from bundlescan.changes.identity import CLOSENESSES, Clue, clues, plain_id
from bundlescan.changes.surface import ReleaseIndex
from bundlescan.model.facts import Finding, ReleaseFacts

type State = tuple[Hashable, ...]
# All of a finding that matters but its place, which moves in every release.
_state_of = attrgetter(
    "kind", "owner", "option", "subpath", "aliases", "position", "public",
    "value", "meaning", "spellings", "computed", "needs", "loop", "variants", "rows",
)  # fmt: skip
_PLACEHOLDER = re.compile(r"(arg\d+|[\w$]{1,2})(\.|$)")


class Stint(Struct, eq=False):
    """Neighbouring releases, by index, in which a finding only moved."""

    state: State
    first: int
    last: int


class Track(Struct, eq=False):
    """One fact through all releases."""

    spans: list[Stint]
    id: str = ""
    option: str | None = None


class Timeline:
    def __init__(self, releases: Sequence[ReleaseFacts]) -> None:
        self.surfaces = [ReleaseIndex(release) for release in releases]
        self.end = len(releases) - 1
        self.tracks: list[Track] = []
        self._places: list[dict[State, int]] = []
        """For each release, where in its findings each state stands."""
        self._live: dict[State, Track] = {}
        self._known_as: dict[Clue, dict[Track, None]] = defaultdict(dict)

        states: list[State] = []
        places: dict[State, int] = {}
        for index, release in enumerate(releases):
            before, states = states, list(map(_state_of, release.findings))
            if states != before:
                places = dict(zip(states, range(len(states)), strict=True))
                self._advance(index, places)
            self._places.append(places)
        self._name_tracks()

    def finding(self, span: Stint, index: int) -> Finding:
        return self.surfaces[index].release.findings[self._places[index][span.state]]

    def latest(self, track: Track) -> Finding:
        return self.finding(track.spans[-1], track.spans[-1].last)

    def _advance(self, index: int, places: dict[State, int]) -> None:
        """Only what changed is matched by name, so a release costs little more than its changes."""
        for state in self._live.keys() - places.keys():
            self._live.pop(state).spans[-1].last = index - 1
        findings = self.surfaces[index].release.findings
        fresh = sorted(places.keys() - self._live.keys(), key=places.__getitem__)
        known_as = {state: clues(findings[places[state]]) for state in fresh}
        # Every finding gets its closest match before any other may take that track by a looser one.
        for closeness in range(CLOSENESSES if index else 0):
            for state in fresh:
                if state not in self._live and (
                    track := self._idle_track(findings[places[state]], known_as[state][closeness], index)
                ):
                    track.spans.append(Stint(state, index, self.end))
                    self._live[state] = track
        for state in fresh:
            if state not in self._live:
                self._live[state] = Track([Stint(state, index, self.end)])
                self.tracks.append(self._live[state])
            if index < self.end:
                for level in known_as[state]:
                    for clue in level:
                        self._known_as[clue][self._live[state]] = None

    def _idle_track(self, finding: Finding, keys: list[Clue], index: int) -> Track | None:
        idle = (track for clue in keys for track in self._known_as.get(clue, ()) if track.spans[-1].last < index)
        alike = (track for track in idle if not self._are_apart(track, finding, index))
        return max(alike, key=lambda track: track.spans[-1].last, default=None)

    def _are_apart(self, track: Track, finding: Finding, index: int) -> bool:
        """Two owners that both releases have side by side are not one, though each is the `default` of its file."""
        owners = {self.latest(track).owner, finding.owner}
        releases = self.surfaces[track.spans[-1].last], self.surfaces[index]
        return len(owners) == 2 and all(release.has_owner(owner) for release in releases for owner in owners)

    def _name_tracks(self) -> None:
        rivals = defaultdict(list)
        for track in self.tracks:
            latest = self.latest(track)
            track.option = latest.option if latest.position is None else self._parameter_name(track)
            rivals[plain_id(latest.kind, latest.owner, track.option)].append(track)
        for name, tracks in rivals.items():
            if len(tracks) == 1:
                tracks[0].id = name
            else:
                self._tell_apart(name, tracks)

    def _parameter_name(self, track: Track) -> str | None:
        """The newest name that no compiler made up."""
        names = [self.finding(span, span.last).option for span in reversed(track.spans)]
        return next((name for name in names if not _PLACEHOLDER.match(name or "")), names[0])

    def _tell_apart(self, name: str, tracks: list[Track]) -> None:
        """The public, current fact of the main entry keeps the plain id."""
        taken: dict[str, int] = defaultdict(int)
        for track in sorted(tracks, key=lambda track: (not self.latest(track).public, -track.spans[-1].last)):
            subpath = self.latest(track).subpath
            base = name if subpath == "." else f"{name}@{subpath}"
            taken[base] += 1
            track.id = base if taken[base] == 1 else f"{base}#{taken[base]}"

    def spans(self) -> Iterator[tuple[Track, Stint]]:
        return ((track, span) for track in self.tracks for span in track.spans)
