"""What a package's own types, README, shipped docs and changelog say."""

from msgspec.structs import replace

from bundlescan.model.facts import ReleaseFacts
from bundlescan.model.release import Release
from bundlescan.prose.changelog import entry_of
from bundlescan.prose.mentions import find_mentions
from bundlescan.rulebook import Rulebook

__all__ = ["annotate"]


def annotate(facts: ReleaseFacts, release: Release, rules: Rulebook) -> ReleaseFacts:
    """Adds the mentions of the watched options among the findings, and the release's own changelog entry."""
    options = {finding.option for finding in facts.findings if finding.public and finding.position is None}
    watched = frozenset(option.rpartition(".")[2] for option in options if option and rules.topic_of(option))
    return replace(facts, mentions=find_mentions(release.files, watched), changelog=entry_of(release))
