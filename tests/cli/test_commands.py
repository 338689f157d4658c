import json
import re
import shlex
from pathlib import Path

import jsonschema
import pytest

from bundlescan.report import FORMATS
from tests.gate.repository import Repo, lock
from tests.gate.sdks import client, looping
from tests.support.registry import corrupt
from tests.support.tarballs import tarball


@pytest.mark.parametrize("format", FORMATS)
def test_the_exit_code_is_the_same_in_every_format(sdk, call, format):
    sdk.publish("sdk", "1.1.1", client(5), type="module")
    sdk.fail("sdk-1.1.1.tgz", corrupt)
    codes = {"1.0.0,1.0.1": 0, "1.0.0..1.1.0": 1, "1.1.0,1.1.1": 3, "1.0.0..1.1.1": 1}
    assert {versions: call(f"sdk@{versions}", "-f", format, "-j1").code for versions in codes} == codes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing-here"], "nothing-here"),
        (["sdk@1.0.2"], "sdk@1.0.2 does not exist (nearest: 1.0.1 and 1.1.0)"),
        (["sdk@1.1.0..1.0.0"], "1.0.0..1.1.0"),
        (["sdk", "--formt", "json"], "--format"),
        (["sdk", "--format", "xml"], "'sarif'"),
        (["sdk", "--fail-on", "drfit"], "Choose from drift"),
        (["sdk", "--jobs", "0"], "--jobs"),
        (["sdk", "--rules", "missing"], "missing"),
        (["sdk", "--config", "missing.toml"], "missing.toml"),
        (["sdk", "-o", "missing/report.json"], "there is no folder missing"),
        (["sdk", "-f", "json", "-f", "csv"], "two formats would go to one place"),
        (["diff", "sdk@1.0.0"], "Missing argument 'NEW'"),
        (["diff", "sdk@1.0.0", "./missing"], "missing"),
        (["explain", "sdk", "maxRetrys"], "did you mean maxRetries"),
        (["check", "--old", "a.json"], "both --old FILE and --new FILE"),
        (["audit", "missing"], "missing is not a folder"),
        (["rules", "show", "history-replace"], "did you mean history-replaced?"),
    ],
)
def test_wrong_usage_gets_one_line_and_exit_2(sdk, call, arguments, message):
    result = call(*arguments)
    assert (result.code, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    assert line.startswith("bundlescan: error: ")
    assert message in line


def test_a_misspelt_command_gets_a_hint(call):
    assert "did you mean `bundlescan check`?" in call("chek").stderr
    assert "did you mean" not in call("scan", "chek").stderr


@pytest.mark.parametrize("format", FORMATS)
def test_a_package_cannot_write_to_the_terminal_or_the_runner(registry, call, format):
    for version, text in (("1.0.0", "a"), ("2.0.0", "\x1b[2J\\n::error::x ##[error]x\u202e")):
        files = {"index.js": f'export function ask({{ mode = "{text}" }}) {{}}', "CHANGELOG.md": f"## 2.0.0\n- {text}"}
        registry.publish("sdk", version, files, type="module")
    result = call("explain", "sdk@*", "mode", "--format", format)
    assert result.code == 1
    for line in result.stdout.splitlines():
        assert line.isprintable() and "##[" not in line and not line.lstrip().startswith("::error::")


def test_an_unreachable_registry_is_a_gap(sdk, call):
    sdk.close()
    result = call("sdk", "--format", "json")
    assert result.code == 3
    (line,) = result.stderr.splitlines()
    assert json.loads(result.stdout)["packages"][0]["gaps"][0]["reason"] in line


def test_a_bug_is_no_verdict(call, monkeypatch):
    monkeypatch.setattr("bundlescan.api.scan", lambda *_, **__: 1 / 0)
    result = call("sdk")
    assert (result.code, result.stdout) == (3, "")
    assert "BUNDLESCAN_DEBUG=1" in result.stderr


def test_options_may_come_first_and_a_package_may_be_named_like_a_command(registry, call):
    registry.publish("check", "1.0.0", client(), type="module")
    assert json.loads(call("--format", "json", "scan", "check").stdout)["packages"][0]["name"] == "check"
    assert json.loads(call("--format", "json", "check@1").stdout)["command"] == "scan"


def test_one_run_writes_several_formats(sdk, call):
    result = call("sdk@1", "-o", "json=a", "-o", "markdown=b", "-o", "html=c")
    assert (result.code, result.stderr) == (1, "")
    assert "! ask.maxRetries" in result.stdout
    jsonschema.validate(json.loads(Path("a").read_text()), json.loads(call("schema").stdout))
    assert Path("b").read_text().startswith("## bundlescan scan: FAIL")
    assert "maxRetries = <mark>5</mark>" in Path("c").read_text(encoding="utf-8")


def test_a_plain_file_takes_the_format_given_or_else_that_of_its_name(sdk, call):
    assert call("sdk", "-f", "csv", "-o", "a.txt", "-o", "b.sarif").stdout == ""
    assert Path("a.txt").read_text().startswith("package,record,")
    assert json.loads(Path("b.sarif").read_text())["version"] == "2.1.0"


def test_fail_on_chooses_what_fails(sdk, call):
    sdk.publish("agent", "1.0.0", looping(), type="module")
    assert [call("agent", *flags).code for flags in ([], ["--fail-on", "hazard"])] == [0, 1]
    assert [call("sdk@1", "--fail-on", what).code for what in ("none", "loop,history", "default")] == [0, 0, 1]


def test_diff_takes_versions_tarballs_and_folders(sdk, call):
    Path("old.tgz").write_bytes(tarball("sdk", "1.0.0", client(2), type="module"))
    Path("package.json").write_text('{"name": "sdk", "version": "1.0.0", "type": "module"}')
    Path("index.js").write_text(client(7))
    assert call("diff", "sdk@1.0.1", "old.tgz").code == 0
    for old in ("old.tgz", "sdk@1.0.0"):
        result = call("diff", old, ".")
        assert (result.code, "ask.maxRetries: 2 -> 7" in result.stdout) == (1, True)


@pytest.mark.parametrize("name", ["ask.maxRetries", "maxretries", "default:ask.maxRetries"])
def test_explain_shows_the_source_on_both_sides(sdk, call, name):
    words = call("explain", "sdk@1", name).words
    parts = ["2 -> 5", "Before, in 1.0.1", "maxRetries = «2»", "After, in 1.1.0", "maxRetries = «5»", "1.0.0..1.0.1: 2"]
    positions = [words.index(part) for part in parts]
    assert positions == sorted(positions)
    assert "quiet = false" in words and "ask.quiet" not in words


def test_explain_quotes_the_docs_or_says_where_it_looked(sdk, call):
    assert "README.md:3, states 2" in call("explain", "sdk@1.0.0", "maxRetries").words
    assert "`quiet` hides the log" in call("explain", "sdk@1.0.0", "quiet").words
    assert "The package's website is not read." in call("explain", "sdk@1.1.0", "maxRetries").words


@pytest.mark.parametrize(
    "arguments",
    [
        ["sdk@1"],
        ["diff", "sdk@1.0.0", "sdk@1.1.0"],
        ["explain", "sdk@1", "maxRetries"],
        ["check", "my app", "--old", "old/package-lock.json", "--new", "my app/package-lock.json"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_the_accept_command_in_a_report_makes_that_run_pass(sdk, call, arguments):
    locks = {"old/package-lock.json": lock({"sdk": "1.0.0"}), "my app/package-lock.json": lock({"sdk": "1.1.0"})}
    Repo(Path.cwd()).write(locks)
    before = call(*arguments)
    (command,) = re.findall(r"bundlescan (accept .*)", before.stdout)
    assert (before.code, call(*shlex.split(command)).code, call(*arguments).code) == (1, 0, 0)


def test_the_accept_command_of_outdated_lets_the_next_run_go_further(sdk, call):
    files = {"package.json": {"dependencies": {"sdk": "*"}}, "package-lock.json": lock({"sdk": "1.0.0"})}
    Repo(Path.cwd()).write({**files, "app.js": 'import { ask } from "sdk";\nask();'})
    before = call("outdated")
    assert (before.code, "sdk 1.0.0 1.0.1 1.1.0" in before.words) == (0, True)
    assert call(*shlex.split(re.findall(r"bundlescan (accept .*)", before.stdout)[0])).code == 0
    assert "sdk 1.0.0 1.1.0 1.1.0" in call("outdated").words


def test_the_accept_command_repeats_a_registry_only_if_its_address_can_hold_no_token(sdk, call):
    bare = sdk.url.rstrip("/")
    assert f"--registry {bare}" in call("sdk@1", "--registry", bare).stdout
    result = call("sdk@1", "--registry", bare.replace("//", "//me:secret@"))
    assert (result.code, "secret" in result.stdout) == (1, False)


def test_the_cache_serves_offline_until_it_is_cleared(sdk, call):
    online = call("sdk@1")
    sdk.close()
    assert call("sdk@1", "--offline") == online
    assert "3 tarballs" in call("cache").stdout
    assert "0 tarballs" in call("cache", "--cache-dir", "other", "show").stdout
    assert call("cache", "clear").stdout.startswith("removed")
    assert call("sdk@1", "--offline").code == 3


def test_rules_are_listed_shown_and_tested(call):
    listed = {rule["id"] for rule in json.loads(call("rules", "list", "-f", "json").stdout)["rules"]}
    assert {"history-replaced"} < listed <= set(call("rules", "list").words.split())
    assert "advice:" in call("rules", "show", "history-replaced").stdout
    result = call("rules", "test", "parameter-default")
    assert (result.code, result.stdout.splitlines()[-1]) == (0, "1 of 1 rule passed")


def test_colour_and_width_follow_the_environment(sdk, call, monkeypatch):
    monkeypatch.setenv("COLUMNS", "44")
    assert max(len(line) for line in call("sdk@1").stdout.splitlines() if "bundlescan accept" not in line) <= 44
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[" in call("sdk@1").stdout
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b[" not in call("sdk@1").stdout
