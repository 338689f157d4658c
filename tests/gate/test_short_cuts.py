"""The cache, the workers and each way of doing less leave the verdicts as they are."""

import json
import shutil

import pytest

from bundlescan import gate
from bundlescan.analyses import Analyzer
from bundlescan.gate import judging
from bundlescan.inputs.config import load_config
from bundlescan.modules import reach
from bundlescan.pipeline import Scanner, Settings
from tests.gate.repository import lock

EXPORTS = {".": {"import": "./index.mjs", "require": "./index.cjs"}, "./admin": "./admin.mjs"}
CODE = """\
const settings = { retries: %(retries)d };
function ask(prompt, { timeout = %(timeout)d } = {}) {
  return fetch(prompt, { timeout, retries: settings.retries });
}
function askTwice(prompt) {
  return [ask(prompt, {}), ask(prompt, {})];
}
function unused({ maxSteps = %(steps)d }) {
  return maxSteps;
}
"""
ADMIN = "export function purge({ maxRetries = %(purges)d }) { return maxRetries }\n"
BEFORE = {"retries": 2, "timeout": 1000, "steps": 5, "purges": 1}
LARGE = f"export const table = {json.dumps('x ' * reach.LARGE)};\n"
NAMES = ("ask", "askTwice", "unused")


def files(values, cjs_values=None):
    return {
        "index.mjs": CODE % values + f"export {{ {', '.join(NAMES)} }};\n",
        "index.cjs": CODE % (cjs_values or values) + "".join(f"exports.{name} = {name};\n" for name in NAMES),
        "admin.mjs": ADMIN % values + 'export * from "./table.mjs";',
        "table.mjs": LARGE,
    }


@pytest.fixture
def check(repo, registry):
    def run(changes, **settings):
        if not registry.packuments:
            for name, after in changes.items():
                registry.publish(name, "1.0.0", files(BEFORE), exports=EXPORTS)
                registry.publish(name, "1.0.1", after, exports=EXPORTS)
            calls = {f"{name}.mjs": f'import {{ askTwice }} from "{name}";\naskTwice("hi");\n' for name in changes}
            repo.commit(calls | {"package-lock.json": lock(dict.fromkeys(changes, "1.0.0"))})
            repo.write({"package-lock.json": lock(dict.fromkeys(changes, "1.0.1"))})
        scanner = Scanner(Settings(project_dir=repo.path, **settings))
        return gate.check(scanner, load_config(start=repo.path), root=repo.path, base="HEAD")

    return run


def verdicts(report):
    return {
        package.name: sorted(
            (each.level, each.verdict.id, getattr(each, "fact", None) or each.function)
            for each in package.judged
            if each.level != "quiet"
        )
        for package in report.packages
    }


def test_cold_warm_one_job_and_everything_agree(check, isolated):
    changes = {
        "reached": files(BEFORE | {"timeout": 5, "steps": 6}),
        "shared-state": files(BEFORE | {"retries": 9}),
        "second-build": files(BEFORE, BEFORE | {"timeout": 5}),
        "out-of-reach": files(BEFORE | {"steps": 6, "purges": 2}),
        "same-code": files(BEFORE) | {"README.md": "`timeout` defaults to 7."},
    }
    cold = verdicts(check(changes, jobs=2))
    assert [name for name in changes if cold[name]] == ["reached", "shared-state", "second-build"]
    assert verdicts(check(changes, jobs=2)) == cold
    shutil.rmtree(isolated / "cache")
    assert verdicts(check(changes, jobs=1)) == cold
    assert verdicts(check(changes, jobs=1, cut=False)) == cold


@pytest.fixture
def linked(monkeypatch):
    """The entry points of each release that gets linked."""
    found, analyze = [], Analyzer.analyze

    def spy(*arguments):
        facts = analyze(*arguments)
        found.append({entry.owner for entry in facts.entry_points})
        return facts

    monkeypatch.setattr(Analyzer, "analyze", spy)
    return found


def test_a_bump_whose_reachable_code_is_the_same_is_not_linked(check, linked):
    report = check({"sdk": files(BEFORE | {"steps": 6, "purges": 2})}, jobs=1)
    assert (report.exit_code, linked) == (0, [])


def test_only_the_exports_that_the_project_reaches_are_linked(check, linked):
    check({"sdk": files(BEFORE | {"timeout": 5, "steps": 6})}, jobs=1)
    assert [owners & {*NAMES, "purge"} for owners in linked] == [{"ask", "askTwice"}] * 2


def test_in_a_huge_package_only_what_can_fail_is_followed(check, monkeypatch):
    monkeypatch.setattr(judging, "HUGE", 0)
    changed = files(BEFORE | {"timeout": 5})
    changes = {"sdk": {path: text.replace("ask(prompt, {})]", "ask(prompt, {}), 7]") for path, text in changed.items()}}
    found = verdicts(check(changes, jobs=1))["sdk"]
    assert {level for level, _, _ in found} == {"fail", "review"}
    assert [change.reach.id for change in check(changes, jobs=1).packages[0].edits if change.level == "review"] == [
        "not-followed"
    ]
