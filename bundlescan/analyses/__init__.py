"""Links the summaries of one release, from its entry points down, into facts."""

from bundlescan.analyses.analyzer import Analyzer

__all__ = ["Analyzer"]
