"""The main job on real releases: the ends of each range, and both sides of its one change."""

import json
import re
from functools import cache
from pathlib import Path

import jsonschema
import pytest

from tests.support.command import run

pytestmark = pytest.mark.real

AI = "ai@7.0.0,7.0.69,7.0.70,7.0.116"
KIT = "@inngest/agent-kit@0.5.1,0.8.3,0.13.2"
SCREEN = 48


@pytest.fixture(scope="module")
def scan(real_cache):
    return cache(lambda *arguments: run(*arguments, "--cache-dir", real_cache))


def runs_of(result):
    return {fact["id"]: fact["runs"] for fact in result.json["packages"][0]["facts"]}


@pytest.mark.parametrize(
    ("owner", "value", "line"),
    [
        ("generateText", "isStepCount(1)", 6000),
        ("streamText", "isStepCount(1)", 9832),
        ("ToolLoopAgent", "isStepCount(20)", 11868),
    ],
)
def test_the_stop_conditions_of_ai_hold_however_they_are_spelled(scan, owner, value, line):
    (only,) = runs_of(scan(AI, "-f", "json"))[f"default:{owner}.stopWhen"]
    assert (only["from"], only["to"], only["value"]) == ("7.0.0", "7.0.116", value)
    assert only["locations"][0] == {"file": "dist/index.js", "line": line}


def test_the_predicate_of_generate_text_changes_once(scan):
    result = scan(AI, "-f", "json")
    jsonschema.validate(result.json, json.loads(run("schema").stdout))
    (drift,) = [each for each in result.json["packages"][0]["drift"] if each["fact"] == "loop:generateText.stopWhen"]
    assert (result.code, drift["from"], drift["to"], drift["fails"]) == (1, "7.0.69", "7.0.70", True)
    assert "Stop multi-step text generation" in drift["changelog"]


def test_the_matrix_of_ai_fits_80_columns(scan):
    output = scan(AI).stdout
    assert max(map(len, output.splitlines())) <= 80
    assert len(output.splitlines()) <= 70
    assert re.search(r"^! +(generateText\.)?stopWhen \(loop\) +one call .*!changed", output, re.M)
    assert re.search(r"stopWhen +isStepCount\(20\)", output)
    assert "«&& (clientToolCalls.length > 0»" in output


def test_a_quiet_bump_of_ai_passes(scan):
    assert scan("ai@7.0.114,7.0.116").code == 0


@pytest.mark.parametrize(
    ("fact", "value"),
    [
        ("default:Agent.run.maxIter", "0"),
        ("default:createNetwork.maxIter", "0"),
        ("loop:Agent.run.maxIter", "iter < maxIter"),
        ("loop:Network.run.maxIter", "maxIter"),
        ("history:Agent.run", "replaced"),
    ],
)
def test_agent_kit_holds_steady_in_both_builds_while_its_chunk_is_renamed(scan, fact, value):
    (only,) = runs_of(scan(KIT, "-f", "json"))[fact]
    assert (only["from"], only["to"]) == ("0.5.1", "0.13.2")
    assert value in only["value"] if fact.startswith("loop") else value == only["value"]
    assert {location["file"].rpartition(".")[2] for location in only["locations"]} == {"js", "cjs"}


@pytest.mark.parametrize(
    ("spec", "story"),
    [
        ("@inngest/agent-kit@0.13.2", ["unbounded-by-default", "history-replaced", "single-call-by-", "split-default"]),
        ("ai@7.0.116", ["single-call-by-default", "split-default", "exact-count-stop", "isStepCount(20)"]),
    ],
)
def test_one_release_tells_its_story_on_one_screen_worst_first(scan, spec, story):
    result = scan(spec)
    positions = [result.stdout.index(part) for part in story]
    assert (result.code, positions) == (0, sorted(positions))
    assert len(result.stdout.splitlines()) <= SCREEN


def test_explain_shows_that_a_network_runs_each_agent_once(scan):
    output = scan("explain", "@inngest/agent-kit@0.13.2", "Agent.run.maxIter").stdout
    for part in ("1175 | maxIter = 0,", "history = [...inference.output];", "run({ maxIter: 0 })", "README.md:"):
        assert part in output


def test_the_manual_shows_what_the_command_prints(scan):
    manual = (Path(__file__).parents[2] / "docs" / "cli.md").read_text(encoding="utf-8")
    spec, sample = re.search(r"```console\n\$ bundlescan (\S+)\n(.*?)```", manual, re.S).groups()
    steps = {line for line in sample.splitlines() if line.startswith(("!", "  >"))}
    assert steps and steps <= set(scan(spec).stdout.splitlines())
