"""Rule files, loaded and validated."""

from bundlescan.rulebook.book import LOOP_CAPS, OWN_VERSIONS, RETRIES, SAFETY, Rulebook
from bundlescan.rulebook.loading import load_rules

__all__ = ["LOOP_CAPS", "OWN_VERSIONS", "RETRIES", "SAFETY", "Rulebook", "load_rules"]
