"""From a spec to a package's report: fetch, verify, analyse and compare, in parallel and cached."""

from bundlescan.pipeline.scanner import Scanner
from bundlescan.pipeline.settings import Bump, Pin, Progress, Settings

__all__ = ["Bump", "Pin", "Progress", "Scanner", "Settings"]
