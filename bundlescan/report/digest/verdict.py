"""The verdict line: what the run found, and how much it covered."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from bundlescan.model.report import Report
from bundlescan.report.text import count
lazy from bundlescan.report.digest.package import PackageDigest

type Tone = Literal["good", "mixed", "bad"]
type Packages = Sequence[PackageDigest]


class VerdictLine(NamedTuple):
    word: str
    """It starts with `PASS`, `FAIL` or `INCOMPLETE`, as the exit code is 0, 1 or 3. A complete `outdated` is `DONE`."""
    tone: Tone
    summary: str

    def __str__(self) -> str:
        return f"{self.word}: {self.summary}"


def verdict_line_of(report: Report, packages: Packages, show_all: bool) -> VerdictLine:
    if report.command == "outdated":
        found = [*_upgrades(packages)]
    else:
        found = [*_failures(packages), *_coverage(report, packages, show_all), *_hazards(report, packages)]
    summary = "; ".join([*found, *_limits(report, packages)]) or "nothing fails"
    if report.exit_code:
        return (
            VerdictLine("FAIL", "bad", summary)
            if report.exit_code == 1
            else VerdictLine("INCOMPLETE", "mixed", summary)
        )
    if report.command == "outdated":
        return VerdictLine("DONE", "good", summary)
    # In a project, a package with no code, such as one of types, leaves nothing to check.
    unchecked = [p for p in packages if p.is_unchecked or (p.report.not_scanned and not report.is_of_project)]
    if unchecked:
        return VerdictLine(
            f"PASS, {'BUT' if len(unchecked) == len(packages) else 'PARTLY'} UNCHECKED", "mixed", summary
        )
    if any(_serious_hazards(package) for package in packages):
        return VerdictLine("PASS WITH HAZARDS", "mixed", summary)
    return VerdictLine(
        "PASS", "mixed" if any(p.all_to_review or p.waived or p.report.unjudged for p in packages) else "good", summary
    )


def _failures(packages: Packages) -> Iterator[str]:
    failing = [change for package in packages for change in package.failing]
    counts = {
        "change": sum(not change.is_edit for change in failing) + sum(len(p.report.failures) for p in packages),
        "code edit": sum(change.is_edit for change in failing),
        "hazard": sum(len(package.failing_hazards) for package in packages),
    }
    if parts := [count(number, noun) for noun, number in counts.items() if number]:
        what = " and ".join(filter(None, (", ".join(parts[:-1]), parts[-1])))
        where = f" in {count(sum(p.report.fails for p in packages), 'package')}" if len(packages) > 1 else ""
        yield f"{what}{where} {'fails' if sum(counts.values()) == 1 else 'fail'}"
    if waived := sum(len(package.waived) for package in packages):
        yield f"{count(waived, 'change')} would fail but for --fail-on"


def _coverage(report: Report, packages: Packages, show_all: bool) -> Iterator[str]:
    if report.command == "check" and not packages:
        yield "no version was changed"
    compared = [p.report.changed_functions for p in packages if not p.is_unchecked]
    if (changed := [number for number in compared if number is not None]) and report.command != "explain":
        where = f" in {count(len(changed), 'package')}" if len(packages) > 1 else ""
        yield f"{count(sum(changed), 'function') if any(changed) else 'no function'} changed{where}"
    elif report.command in ("scan", "diff"):
        yield from _contents(packages)
    review = sum(len(package.all_to_review) for package in packages)
    accepted = sum(len(package.accepted) for package in packages)
    others = sum(len(package.quiet) for package in packages)
    noun = "other" if changed or review else "other change" if report.exit_code == 1 else "quiet change"
    parts = [f"{review} to review"] * bool(review) + [f"{accepted} accepted"] * bool(accepted)
    parts += [count(others, noun) + " (--all)" * (not show_all and report.command != "explain")] * bool(others)
    if parts:
        yield ", ".join(parts)


def _contents(packages: Packages) -> Iterator[str]:
    kinds = [fact.kind for package in packages for fact in package.report.facts if fact.public]
    if kinds:
        found = [count(kinds.count("default"), "default")]
        if "loop" in kinds:
            found.append(count(kinds.count("loop"), "agent loop"))
        elif not any(package.loops_not_understood for package in packages):
            found.append("no agent loop")
        yield f"found {' and '.join(found)}"


def _serious_hazards(package: PackageDigest) -> int:
    """Between versions, a hazard that was there all along says nothing about the bump."""
    return sum(group.status == "hazard" and not group.is_standing for group in package.hazards)


def _hazards(report: Report, packages: Packages) -> Iterator[str]:
    if serious := sum(_serious_hazards(package) for package in packages):
        hint = "" if report.is_of_project or report.exit_code == 1 else " (see --fail-on hazard)"
        yield count(serious, "serious hazard") + hint
    elif report.command == "audit" and report.exit_code != 1:
        yield "no call relies on a serious hazard"


def _upgrades(packages: Packages) -> Iterator[str]:
    upgrades = [package.report.upgrade for package in packages if package.report.upgrade]
    behind = [upgrade for upgrade in upgrades if upgrade.locked != upgrade.latest]
    yield f"{len(behind)} of {count(len(packages), 'dependency', 'dependencies')} behind"
    if free := sum(upgrade.safe == upgrade.latest for upgrade in behind):
        doubtful = sum(bool(package.all_to_review) and not package.report.fails for package in packages)
        yield f"{free} can go to the latest" + f" ({doubtful} with changes to review: --all)" * bool(doubtful)
    if blocked := sum(upgrade.blocked_at is not None for upgrade in behind):
        yield f"{blocked} {'has' if blocked == 1 else 'have'} a change in the way"


def _limits(report: Report, packages: Packages) -> Iterator[str]:
    if not report.is_of_project and (loops := sum(package.loops_not_understood for package in packages)):
        yield f"{count(loops, 'agent loop')} not understood"
    if unjudged := sum(len(package.report.unjudged) for package in packages):
        yield f"{count(unjudged, 'agent call')} could not be judged"
    if unchecked := [package.report.name for package in packages if package.is_unchecked]:
        yield f"nothing was understood in {unchecked[0] if len(unchecked) == 1 else count(len(unchecked), 'package')}"
    if unscanned := sum(bool(package.report.not_scanned) for package in packages):
        yield f"{count(unscanned, 'package')} not scanned"
    if gaps := sum(len(package.gaps) for package in packages):
        yield f"{count(gaps, 'thing')} could not be read"
