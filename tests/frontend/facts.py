"""Analyses a package of one or more made-up files."""

from bundlescan.analyses import Analyzer
from bundlescan.model.release import Release
from bundlescan.rulebook import load_rules

RULES = load_rules()


def analyse(code, cut=True, **others):
    """`code` is index.js, and each keyword is another file's name without `.js`."""
    texts = {"index": code, **others}
    files = {f"{name}.js": text if isinstance(text, bytes) else text.encode() for name, text in texts.items()}
    return Analyzer(RULES, cut=cut).analyze(Release("made-up", "1.0.0", {"main": "index.js"}, files))


def values(facts):
    return {f"{each.owner}.{each.option}": each.value for each in facts.findings if each.kind == "default"}


def defaults(code, **others):
    facts = analyse(code, **others)
    assert not facts.gaps
    return values(facts)
