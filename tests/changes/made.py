"""Releases made by hand, as the analyzer would give them."""

from functools import cache
from itertools import pairwise

from bundlescan.model.code import CodeChanges, OneSidedDefault, Precedent
from bundlescan.model.facts import EntryPoint, Finding, Gap, Location, Loop, MaxCalls, ReleaseFacts
from bundlescan.policy.package import judge
from bundlescan.rulebook import load_rules

rules = cache(load_rules)


def default(name, value, *, file="index.js", line=None, **fields):
    """`name` is `owner:option`, or a constant."""
    owner, _, option = name.partition(":")
    place = Location(file, line or sum(name.encode()))
    return Finding(fields.pop("kind", "default"), owner, option or None, value, (place,), **fields)


def loop(name, calls=(10, 0, 10), predicate="step < cap", exact_count=False, last_step=False, **fields):
    return default(name, predicate, kind="loop", loop=Loop(MaxCalls(*calls), exact_count, last_step), **fields)


def history(name, value):
    return default(name, value, kind="history")


def entry(owner, options="", **fields):
    return EntryPoint(owner, options=options, **fields)


def broken(file=None):
    return Gap(None, file, "unreadable")


def release(version, parts, **fields):
    """Each public finding implies an entry point that reads its option, unless one is given."""
    findings = tuple(part for part in parts if isinstance(part, Finding))
    keys = {}
    for finding in findings:
        if finding.public and finding.option:
            holder = keys.setdefault((finding.owner, finding.aliases, finding.subpath), set())
            holder.update(finding.option.split("."), finding.needs)
    given = [part for part in parts if isinstance(part, EntryPoint)]
    implied = [EntryPoint(*holder, " ".join(sorted(options))) for holder, options in keys.items()]
    gaps = tuple(Gap(version, part.file, part.reason) for part in parts if isinstance(part, Gap))
    return ReleaseFacts("pkg", version, findings=findings, entry_points=(*given, *implied), gaps=gaps, **fields)


def report(*contents, **options):
    """The releases are numbered 1.0.0, 2.0.0 and so on."""
    releases = [
        parts if isinstance(parts, ReleaseFacts) else release(f"{number}.0.0", parts)
        for number, parts in enumerate(contents, 1)
    ]
    code = {(old.version, new.version): code_changes(old, new) for old, new in pairwise(releases)}
    return judge("pkg", releases, rules(), **{"code": code} | options)


def code_changes(old, new):
    """An owner that only one release names is a function that only that one has."""
    defaults = [
        OneSidedDefault(home is new, each.option, each.locations[0], Precedent("new-function"))
        for home, other in ((old, new), (new, old))
        for each in home.findings
        if not any((x.owner, x.subpath) == (each.owner, each.subpath) for x in (*other.findings, *other.entry_points))
    ]
    return CodeChanges(defaults=tuple(defaults))


def changes(package):
    return [(drift.old and drift.old.value, drift.new and drift.new.value, drift.fails) for drift in package.drift]
