"""Analyses a package that is given as text."""

from functools import cache

from msgspec.structs import astuple

from bundlescan.analyses import Analyzer
from bundlescan.model.release import Release
from bundlescan.rulebook import load_rules

rules = cache(load_rules)


def release(code, version="1.0.0", **manifest):
    """`code` is the text of index.js, or a table of files."""
    files = {"index.js": code} if isinstance(code, str) else code
    manifest = {"name": "pkg", "version": version, "main": "index.js", **manifest}
    return Release("pkg", version, manifest, {path: text.encode() for path, text in files.items()})


def findings(code, kind, **manifest):
    """The public ones, by the name that the caller types."""
    facts = Analyzer(rules()).analyze(release(code, **manifest))
    assert not facts.gaps
    public = (each for each in facts.findings if each.public and each.kind == kind)
    return {".".join(filter(None, (each.owner, each.option))): each for each in public}


def values(code, kind="default", **manifest):
    return {name: each.value for name, each in findings(code, kind, **manifest).items()}


def calls(code):
    """Each loop's most model calls, with its cap left out, at 0 and at null."""
    return {name: astuple(each.loop.max_calls) for name, each in findings(code, "loop").items()}
