"""Reports made by hand, with every part that a format can show."""

from itertools import pairwise

from bundlescan.model.facts import Finding, Gap, Location, Loop, MaxCalls, Mention, Passing, Variant
from bundlescan.model.report import Drift, Excerpt, Fact, Hazard, PackageReport, Report, Run, Usage, Verdict

COMMANDS = ("scan", "diff", "check", "audit", "explain")


def filled_with(text, command="check"):
    """A report in which every string that a package, a lockfile or a rule supplies holds `text`."""
    old, new, lost = (f"{text}{number}" for number in (1, 2, 3))
    place = Location(text, 7)
    extras = {"spellings": (text,), "meaning": text, "needs": (text,), "via": (text,), "borrowed_from": text}
    before = Finding("default", text, text, text, (place, place), variants=(Variant(text, place),), **extras)
    after = Finding("default", text, text, f"{text} + 1", (place,), computed=True, rule=text)
    loop = Finding("loop", text, text, text, (place,), loop=Loop(MaxCalls(1, "unlimited", "unknown"), True, True))
    default_id, loop_id = f"default:{text}", f"loop:{text}"
    usages = [Usage(text, 12, True, text), Usage(text, 13, False, text)]
    failing = Verdict("default-changed", "fail", text)
    package = PackageReport(
        text,
        [old, new, lost],
        facts=[
            Fact(default_id, "default", text, text, [text], True, [Run(old, old, before), Run(new, new, after)], text),
            Fact(loop_id, "loop", text, text, [], True, [Run(new, new, loop)], "loop-caps", text),
        ],
        drift=[
            Drift(default_id, old, new, before, after, text, text, text, own=failing, usages=usages),
            Drift(loop_id, old, new, None, loop, own=failing, reach=Verdict("out-of-reach", "quiet", text)),
        ],
        hazards=[Hazard("a-rule", [loop_id], new, new, text, text, 1, False, [place], own=failing, usages=usages)],
        gaps=[Gap(lost, None, text), Gap(new, text, text)],
        failures=[text],
        via=[text],
        notes=[text],
        mentions=[Mention(text, text, place, text, text)],
        passings=[Passing(text, text, text, place)],
        excerpts=[Excerpt(version, place, 6, [text, text]) for version in (old, new)],
        locked_at=place,
    )
    unscanned = PackageReport(text, [old], not_scanned=text)
    return Report(command, [package, unscanned], added=[text], removed=[text], skipped=[text], notes=[text])


def wide(size, command="scan"):
    """One package with `size` versions. Each changes a fact of its own and one that they share, and has a call."""
    versions = [f"1.0.{number}" for number in range(size)]

    def run(owner, first, last):
        return Run(versions[first], versions[last], Finding("default", owner, "n", str(first), (Location("a.js", 1),)))

    histories = {"shared": [run("shared", n, n) for n in range(size)]}
    histories |= {f"f{n}": [run(f"f{n}", 0, n - 1), run(f"f{n}", n, size - 1)] for n in range(1, size)}
    changed, standing = Verdict("default-changed", "fail", "it changed"), Verdict("hazard", "quiet", "it is old")
    package = PackageReport("sdk", versions)
    for owner, runs in histories.items():
        fact = Fact(f"default:{owner}.n", "default", owner, "n", [], True, runs, "limits")
        calls = [Usage(f"src/{owner}.ts", 1, True)]
        package.facts.append(fact)
        package.hazards.append(
            Hazard("a-rule", [fact.id], versions[0], versions[-1], "Bad.", "", 1, own=standing, usages=calls)
        )
        package.drift += [
            Drift(fact.id, a.last, b.first, a.finding, b.finding, own=changed, usages=calls) for a, b in pairwise(runs)
        ]
    return Report(command, [package])


def long(size, command="check"):
    """`size` packages that all fail."""
    return Report(command, [package for n in range(size) for package in filled_with(f"package-{n}").packages])
