"""A real package that is only built anew has not drifted. One default changed before that is all that has."""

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
    edit: tuple[str, str]
    """A text in its code, and what replaces it."""
    drift: set[tuple[str, str, str]]


COMMON = ("esbuild-es2015", "esbuild-cjs", "esbuild-es2015-cjs-minified", "terser", "swc-minified", "tsc-es5-cjs")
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
            edited = shutil.copytree(original, folder / "edited")
            for script in (*edited.rglob("*.js"), *edited.rglob("*.cjs")):
                script.write_text(script.read_text("utf-8").replace(*package.edit), "utf-8")
            builds = rebuild(compilers, original, package.builds, folder / "builds")
            done[package.spec] = original, builds, rebuild(compilers, edited, EDITED_BUILDS, folder / "edited-builds")
        return done[package.spec]

    return prepared


def _unpacked(spec, folder):
    packed = subprocess.run([shutil.which("npm"), "pack", spec], cwd=folder, capture_output=True, text=True)
    assert packed.returncode == 0, packed.stderr
    with tarfile.open(next(folder.glob("*.tgz"))) as tarball:
        for entry in filter(tarfile.TarInfo.isfile, tarball):
            if entry.name.endswith((".js", ".cjs", ".json", ".d.ts")) and "/test/" not in entry.name:
                (folder / entry.name).parent.mkdir(parents=True, exist_ok=True)
                (folder / entry.name).write_bytes(tarball.extractfile(entry).read())
    return folder / "package"


def _cases(builds_of):
    return [pytest.param(each, build, id=f"{each.spec}-{build}") for each in PACKAGES for build in builds_of(each)]


def _failing(report):
    return {(d.fact, d.old and d.old.value, d.new and d.new.value) for d in report.drift if d.fails}


@pytest.mark.parametrize(("package", "build"), _cases(lambda package: package.builds))
def test_a_rebuild_is_no_drift(diff, workshop, package, build):
    original, builds, _ = workshop(package)
    report = diff(original, builds[build])
    assert not report.gaps
    assert not _failing(report)
    known = [fact for fact in report.facts if fact.runs[0].first == report.versions[0] and fact.runs[0].finding.public]
    lost = {fact.id for fact in known if fact.runs[-1].last != report.versions[-1]}
    defaults = {fact.id for fact in known if fact.id.startswith("default:")}
    assert len(defaults) >= package.least_defaults
    assert lost <= defaults, "a loop or its history is gone"
    assert len(lost) <= 0.02 * len(defaults), lost


@pytest.mark.parametrize(("package", "build"), _cases(lambda _: EDITED_BUILDS))
def test_a_changed_default_is_the_only_drift(diff, workshop, package, build):
    original, _, edited = workshop(package)
    assert _failing(diff(original, edited[build])) == package.drift
