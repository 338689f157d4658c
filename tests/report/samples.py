"""Reports made by hand, with every part that a format can show."""

import shlex
from itertools import pairwise

from bundlescan.model.facts import Finding, Gap, Location, Loop, MaxCalls, Mention, Passing, Row, Variant
from bundlescan.model.report import (
    Drift,
    Edit,
    Excerpt,
    ExcusedGap,
    Fact,
    Hazard,
    NextStep,
    PackageReport,
    Passage,
    Report,
    RowChange,
    Run,
    Upgrade,
    Usage,
    Verdict,
)
from tests.changes.made import default, report

COMMANDS = ("scan", "diff", "check", "audit", "explain", "outdated")


def filled_with(text, command="check"):
    """A report in which every string that a package, a lockfile or a rule supplies holds `text`."""
    old, new, lost = (f"{text}{number}" for number in (1, 2, 3))
    place = Location(text, 7)
    extras = {"spellings": (text,), "meaning": text, "needs": (text,), "via": (text,), "borrowed_from": text}
    before = Finding("default", text, text, text, (place, place), variants=(Variant(text, place),), **extras)
    after = Finding("default", text, text, f"{text} + 1", (place,), computed=True, rule=text)
    table = Finding("default", text, text, text, (place,), rows=(Row(text, text), Row("otherwise", "1")))
    loop = Finding("loop", text, text, text, (place,), loop=Loop(MaxCalls(1, "unlimited", "unknown"), True, True))
    default_id, loop_id = f"default:{text}", f"loop:{text}"
    usages = [Usage(text, 12, True, text), Usage(text, 13, False, text, False, text)]
    step = NextStep(text, f"bundlescan accept {shlex.quote(text)}")
    passages = Passage(text, 3, f"f({text})\n{text}"), Passage(text, 3, f"g({text}, 1)\n{text}")
    failing = Verdict("default-changed", "fail", text)
    package = PackageReport(
        text,
        [old, new, lost],
        facts=[
            Fact(default_id, "default", text, text, [text], True, [Run(old, old, before), Run(new, new, after)], text),
            Fact(loop_id, "loop", text, text, [], True, [Run(new, new, loop)], "loop-caps", text),
        ],
        drift=[
            Drift(default_id, old, new, before, after, text, text, text, own=failing, usages=usages, next_step=step),
            Drift(
                default_id,
                old,
                new,
                after,
                table,
                rows=[RowChange(text, text, None)],
                own=Verdict("row-changed", "review", text),
            ),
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
        edits=[
            Edit(old, new, "request", text, *passages, [text], text, text, own=failing, usages=usages, next_step=step),
            Edit(old, new, "other", text, None, passages[1], own=Verdict("other-code", "quiet", text)),
        ],
        changed_functions=2,
        excused_gaps=[ExcusedGap(Gap(new, text, text), Verdict("accepted", "quiet", text))],
        unjudged=[Usage(text, 14, False, text, False)],
        upgrade=Upgrade(old, old, lost, new) if command == "outdated" else None,
    )
    unscanned = PackageReport(text, [old], not_scanned=text)
    lists = {name: [text] for name in ("added", "removed", "skipped", "notes", "accept_options")}
    return Report(command, [package, unscanned, PackageReport(text, [old, new])], project=text, **lists)


def edit(function, old, new, level="review", kind="constant", **fields):
    sides = (text and Passage("index.js", 9, text) for text in (old, new))
    step = NextStep(accept=f"bundlescan accept {function}")
    verdict = Verdict(f"{kind}-changed", level, f"its {kind} changed")
    return Edit("1.0.0", "2.0.0", kind, function, *sides, own=verdict, next_step=step, **fields)


def bump(name="pkg", edits=(), calls=()):
    """`ask.depth` goes from `Infinity` to 32, which fails."""
    package = report(*([default("ask:depth", value, line=3)] for value in ("Infinity", "32")))
    package.name, package.edits, package.changed_functions = name, list(edits), len(edits) + 1
    package.drift[0].usages = list(calls)
    return package


def edited(*edits, name="pkg"):
    """Its defaults stay the same."""
    package = report(*[[default("ask:depth", "5")]] * 2)
    package.name, package.edits, package.changed_functions = name, list(edits), len(edits)
    return package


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
