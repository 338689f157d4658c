"""A real package that is only built anew has not drifted. One default changed before that is all that has."""

import json
import shutil
import subprocess
import tarfile
from typing import NamedTuple

import pytest

from tests.rebuild.builds import rebuild

pytestmark = [pytest.mark.real, pytest.mark.node]


class Package(NamedTuple):
    spec: str
    least_defaults: int
    builds: tuple[str, ...]
    edit: tuple[str, str] | None = None
    """A text in its code, and what replaces it."""
    drift: set[tuple[str, str, str]] | None = None


MODERN = ("esbuild-es2015", "esbuild-cjs", "esbuild-es2015-cjs-minified", "terser", "swc-minified")
COMMON = (*MODERN, "tsc-es5-cjs")
PACKAGES = [
    Package(
        "@inngest/agent-kit@0.13.2",
        60,
        (*COMMON, "esbuild-minified", "tsc-es2015", "swc-es2019-cjs", "babel-es5"),
        ('this.tool_choice || "auto"', 'this.tool_choice || "any"'),
        {
            (f"default:{owner}.tool_choice", '"auto"', '"any"')
            for owner in ("Agent", "RoutingAgent", "createAgent", "createRoutingAgent")
        },
    ),
    Package(
        "qs@6.12.1",
        25,
        (*COMMON, "rolldown-cjs-minified", "webpack-umd"),
        ("parameterLimit: 1000", "parameterLimit: 500"),
        {("default:parse.parameterLimit", "1000", "500")},
    ),
    Package(
        "engine.io@3.2.0",
        15,
        (*COMMON, "webpack-cjs"),
        ("opts.pingInterval || 25000", "opts.pingInterval || 30000"),
        {(f"default:{owner}.pingInterval", "25000", "30000") for owner in ("Server", "attach", "engineIo", "listen")},
    ),
    Package(
        "ai@7.0.116",
        300,
        (*MODERN, "tsc-es2015", "swc-es2015"),
        ("?? isStepCount(20)", "?? isStepCount(25)"),
        {
            (f"{kind}:ToolLoopAgent{method}.stopWhen", *values)
            for kind, method, values in [
                *(("default", each, ("isStepCount(20)", "isStepCount(25)")) for each in ("", ".generate", ".stream")),
                *(("loop", each, (20, 25)) for each in (".generate", ".stream")),
            ]
        },
    ),
    Package("@ai-sdk/anthropic@2.0.47", 10, (*MODERN, "tsc-es2017-cjs")),
    Package("@anthropic-ai/sdk@0.71.2", 200, ("esbuild-es2015-cjs-minified", "terser", "swc-es2015")),
    Package("@genkit-ai/ai@1.0.5", 50, ("terser", "swc-minified")),
    Package("undici@5.20.0", 300, ("esbuild-cjs", "esbuild-minified")),
    Package("ws@8.17.0", 40, (*MODERN, "tsc-es5-cjs")),
]
EDITED_BUILDS = ("esbuild-es2015-cjs-minified", "terser", "tsc-es5-cjs")


@pytest.fixture(scope="module")
def workshop(compilers, tmp_path_factory):
    """`workshop(package)` gives its folder, its builds, and the builds of its edited copy."""
    done = {}

    def prepared(package):
        if package.spec not in done:
            folder = tmp_path_factory.mktemp("package")
            original = _unpacked(package.spec, folder)
            builds = rebuild(compilers, original, package.builds, folder / "builds")
            edited = shutil.copytree(original, folder / "edited")
            for script in (*edited.rglob("*.js"), *edited.rglob("*.cjs")) if package.edit else ():
                script.write_text(script.read_text("utf-8").replace(*package.edit), "utf-8")
            done[package.spec] = (
                original,
                builds,
                rebuild(compilers, edited, _edited_builds(package), folder / "others"),
            )
        return done[package.spec]

    return prepared


def _edited_builds(package):
    return EDITED_BUILDS if package.edit else ()


def _unpacked(spec, folder):
    packed = subprocess.run([shutil.which("npm"), "pack", spec], cwd=folder, capture_output=True, text=True)
    assert packed.returncode == 0, packed.stderr
    with tarfile.open(next(folder.glob("*.tgz"))) as tarball:
        for entry in filter(tarfile.TarInfo.isfile, tarball):
            if entry.name.endswith((".js", ".mjs", ".cjs", ".json", ".d.ts")) and "/test/" not in entry.name:
                (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / entry.name).write_bytes(tarball.extractfile(entry).read())
    return folder / "package"


def _cases(builds_of):
    return [pytest.param(each, build, id=f"{each.spec}-{build}") for each in PACKAGES for build in builds_of(each)]


def _failing(report):
    def shown(finding):
        return finding and (finding.loop.max_calls.default if finding.loop else finding.value)

    failing = [drift for drift in report.drift if drift.fails]
    public = {drift.cause for drift in failing if drift.finding.public}
    # The table that holds a default is one more member of that default's cause.
    failing = [drift for drift in failing if drift.finding.public or drift.cause not in public]
    return {(drift.fact, shown(drift.old), shown(drift.new)) for drift in failing}


@pytest.mark.parametrize(("package", "build"), _cases(lambda package: package.builds))
def test_a_rebuild_is_no_drift(diff, workshop, package, build):
    original, builds, _ = workshop(package)
    report = diff(original, builds[build])
    assert not report.gaps
    assert not _failing(report)
    shown = [edit for edit in report.edits if edit.level != "quiet"]
    assert [edit.reason for edit in shown if edit.level == "fail"] == []
    causes = {drift.cause for drift in report.drift if drift.level == "review"}
    assert len(shown) + len(causes) <= 2, ([(edit.function, edit.reason) for edit in shown], causes)
    known = [fact for fact in report.facts if fact.runs[0].first == report.versions[0] and fact.runs[0].finding.public]
    if "exports" not in json.loads((original / "package.json").read_text()):
        known = [fact for fact in known if fact.subpath == "."]  # A bundle offers no deep imports.
    lost = {fact.id for fact in known if fact.runs[-1].last != report.versions[-1]}
    defaults = {fact.id for fact in known if fact.id.startswith("default:")}
    assert len(defaults) >= package.least_defaults
    assert lost <= defaults, "a loop or its history is gone"
    assert len(lost) <= 0.02 * len(defaults), lost


@pytest.mark.parametrize(("package", "build"), _cases(_edited_builds))
def test_a_changed_default_is_the_only_drift(diff, workshop, package, build):
    original, _, edited = workshop(package)
    assert _failing(diff(original, edited[build])) == package.drift
