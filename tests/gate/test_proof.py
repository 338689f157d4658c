"""A change is cleared only on proof. The cases are in fixtures/gate/proof.toml."""

import re
import tomllib
from pathlib import Path

import pytest

import bundlescan
from tests.gate.repository import lock

PROOF = tomllib.loads((Path(__file__).parents[2] / "fixtures" / "gate" / "proof.toml").read_text())


def publish(registry, case):
    files = PROOF["packages"][case["sdk"]] if isinstance(case["sdk"], str) else case["sdk"]
    files = files | {f"unused{n}.mjs": "export const a = 1;" for n in range(case.get("subpaths", 0))}
    exports = {"." if path == "index.mjs" else "./" + path.removesuffix(".mjs"): f"./{path}" for path in files}
    manifest = {"exports": {key: path for key, path in exports.items() if key != "./c"}} if "subpaths" in case else {}
    for version, side in ("1.0.0", r"\1"), ("1.0.1", r"\2"):
        registry.publish("sdk", version, {k: re.sub(r"«(.*?)\|(.*?)»", side, v) for k, v in files.items()}, **manifest)
    locked = {}
    for name, code in case.get("others", {}).items():
        dependencies = dict.fromkeys(re.findall(r'require\("(\w+)', code), "*")
        registry.publish(name, "1.0.0", {"index.js": code}, dependencies=dependencies)
        locked[name] = {"version": "1.0.0", "dependencies": dependencies}
    return locked


@pytest.fixture(scope="module")
def cache_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("proof-cache")


@pytest.mark.parametrize("name", PROOF["cases"])
def test_case(name, repo, registry, cache_dir):
    case = PROOF["cases"][name]
    others = publish(registry, case)
    own = {"case.js": f"// {name}"}  # The cache is shared, and knows a project by its source.
    repo.commit(case["app"] | own | {"package-lock.json": lock(others | {"sdk": "1.0.0"})})
    repo.write({"package-lock.json": lock(others | {"sdk": "1.0.1"})})
    report = bundlescan.check(repo.path, base="main", jobs=1, cache_dir=cache_dir)
    levels = {change.level for package in report.packages for change in package.judged}
    worst = "fail" if report.exit_code else "review" if "review" in levels else "pass"
    shown = bundlescan.render(report, show_all=True)
    assert worst == case["expect"], shown
    assert "a bug in bundlescan" not in shown
