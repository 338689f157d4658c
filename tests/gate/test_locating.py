"""`check` and a range scan name the same release for a change."""

import json

import pytest

import bundlescan
from tests.gate.repository import lock

SDK = """
export const PROTOCOL_VERSION = "%s";
export function ask({ text, maxRetries = %d }) {
  return fetch("/v1", { body: JSON.stringify({ text%s }) }).catch(() => again(maxRetries));
}
"""
RELEASES = [
    ("a", 2, ""),
    ("a", 3, ""),
    ("b", 3, ""),
    ("b", 4, ""),
    ("b", 4, ", store: true"),
    ("b", 4, ", store: true"),
    ("b", 4, ", store: true"),
]


def test_check_names_the_release_that_a_range_scan_names(repo, registry):
    for minor, parts in enumerate(RELEASES):
        files = {"index.js": SDK % parts, "draft.js": f'export const PROTOCOL_VERSION = "draft-{minor}"'}
        exports = {".": "./index.js", "./draft": "./draft.js"}
        registry.publish("sdk", f"1.{minor}.0", files, type="module", exports=exports)
    repo.commit({"package-lock.json": lock({"sdk": "1.0.0"}), "app.js": 'import * as sdk from "sdk"; use(sdk)'})
    repo.write({"package-lock.json": lock({"sdk": "1.6.0"})})
    (checked,), (scanned,) = bundlescan.check(repo.path, jobs=1).packages, bundlescan.scan("sdk@1", jobs=1).packages
    last = {drift.fact: drift.to_version for drift in scanned.drift}
    assert (last["default:PROTOCOL_VERSION"], last["default:ask.maxRetries"]) == ("1.2.0", "1.3.0")
    located = {drift.fact: drift.introduced_in for drift in checked.drift if drift.fails}
    assert located.items() <= last.items() and len(located) >= 2
    assert [edit.introduced_in for edit in checked.edits if edit.fails] == ["1.4.0"]
    assert [edit.to_version for edit in scanned.edits if edit.fails] == ["1.4.0"]


@pytest.mark.real
def test_on_a_real_package(tmp_path, real_cache):
    name = "@modelcontextprotocol/sdk"
    for side, version in ("old", "1.23.0"), ("new", "1.25.1"):
        (tmp_path / side).mkdir()
        (tmp_path / side / "package-lock.json").write_text(json.dumps(lock({name: version})))
    (tmp_path / "new" / "app.js").write_text(
        f'import {{ LATEST_PROTOCOL_VERSION as v }} from "{name}/types.js"; use(v)'
    )
    old, new = (tmp_path / side / "package-lock.json" for side in ("old", "new"))
    (package,) = bundlescan.check(new.parent, old=old, new=new, cache_dir=real_cache).packages
    assert {
        each.introduced_in
        for each in package.drift
        if each.introduced_in and each.new and each.new.value == '"2025-11-25"'
    } == {"1.24.1"}
