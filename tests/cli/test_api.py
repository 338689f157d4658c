import json

import pytest

import bundlescan
from bundlescan.errors import UsageError
from tests.gate.repository import Repo, lock


def test_a_scan_gives_typed_values_and_the_report_of_the_command_line(sdk, call):
    steps = []
    report = bundlescan.scan("sdk@1", jobs=1, progress=lambda done, total, _: steps.append((done, total)))
    drift = next(drift for drift in report.packages[0].drift if drift.fact == "default:ask.maxRetries")
    assert (report.exit_code, drift.old.value, drift.new.value, drift.to_version) == (1, "2", "5", "1.1.0")
    assert steps[-1] == (3, 3)
    assert bundlescan.render(report, "json") == call("sdk@1", "-f", "json").stdout


def test_a_check_passes_once_its_drift_is_accepted(sdk, tmp_path):
    Repo(tmp_path).write({"old/package-lock.json": lock({"sdk": "1.0.0"}), "package-lock.json": lock({"sdk": "1.1.0"})})
    lockfiles = {"old": tmp_path / "old/package-lock.json", "new": str(tmp_path / "package-lock.json")}
    report = bundlescan.check(tmp_path, **lockfiles)
    assert report.exit_code == 1
    assert bundlescan.accept(report, reason="more retries are fine", root=tmp_path)
    document = json.loads(bundlescan.render(bundlescan.check(tmp_path, **lockfiles), "json"))
    assert (document["exit_code"], document["packages"][0]["drift"][0]["accepted"]) == (0, True)


def test_one_folder_of_rules_may_be_given_as_a_string(registry):
    with pytest.raises(UsageError, match="folder my-rules "):
        bundlescan.load_rules(rules="my-rules")


@pytest.mark.parametrize(
    ("specs", "options", "error", "message"),
    [
        ((), {}, UsageError, "name a package"),
        (("sdk", "no name"), {}, UsageError, "no name"),
        (("sdk",), {"fail_on": "all"}, UsageError, "Choose from"),
        (("sdk",), {"jobs": 0}, UsageError, "at least 1"),
        (("sdk",), {"ofline": True}, TypeError, "ofline"),
    ],
)
def test_wrong_input_is_refused_before_any_request(registry, specs, options, error, message):
    with pytest.raises(error, match=message):
        bundlescan.scan(*specs, **options)
    assert registry.requests == []
