"""Runs the real SDKs against a capture server, and compares what they do with what bundlescan reads from their code."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.oracle.capture import ANSWER, BREAKER, CaptureServer, has_tool_result
from tests.support.command import run
from tests.support.node import npm_install

pytestmark = [pytest.mark.real, pytest.mark.node]

SDKS = Path(__file__).parent / "sdks"
PINNED = json.loads((SDKS / "package.json").read_text())["dependencies"]
KIT, AI, AGENTS = "@inngest/agent-kit", "ai", "@openai/agents-core"
both_shapes = pytest.mark.parametrize("shape", ["openai", "anthropic"])


@pytest.fixture(scope="module")
def measure(tmp_path_factory):
    """`measure(arm, **options)` gives what the caller saw, the requests, and their count as `max_calls` has it."""
    folder = shutil.copytree(SDKS, tmp_path_factory.mktemp("oracle") / "sdks")
    npm_install(folder)

    def measured(arm, shape="openai", answers=False, **options):
        with CaptureServer(answers) as server:
            order = json.dumps({"arm": arm, "url": server.url, "shape": shape, "options": options})
            # No key, proxy or tracing address of this machine reaches the SDKs.
            bare = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
            done = subprocess.run(
                ["node", "run.js", order], cwd=folder, env=bare, capture_output=True, text=True, timeout=60
            )
        assert done.returncode == 0, done.stderr
        seen = {"error": None, **json.loads(done.stdout.splitlines()[-1])}
        calls = "unlimited" if len(server.requests) > BREAKER else len(server.requests)
        return SimpleNamespace(**seen, requests=server.requests, calls=calls)

    return measured


@pytest.fixture(scope="module")
def predict(real_cache):
    """`predict(package, fact_id)` gives the fact's run from the JSON, with the hazards that name it."""

    @cache
    def scanned(package):
        result = run(f"{package}@{PINNED[package]}", "--format", "json", "--cache-dir", real_cache)
        assert result.code == 0, result.stderr
        return result.json["packages"][0]

    def predicted(package, fact_id):
        report = scanned(package)
        facts = {fact["id"]: fact for fact in report["facts"]}
        assert fact_id in facts, [id for id in facts if not id.startswith("default:")]
        (only,) = facts[fact_id]["runs"]
        hazards = {hazard["rule"] for hazard in report["hazards"] if fact_id in hazard["facts"]}
        return SimpleNamespace(value=only["value"], hazards=hazards, **only.get("max_calls", {}))

    return predicted


@both_shapes
def test_a_kit_agent_runs_its_tool_and_never_answers(measure, predict, shape):
    seen = measure("Agent.run", shape, answers=True)
    assert (seen.calls, seen.toolRuns, seen.error, seen.text) == (1, 1, None, "")
    loop = predict(KIT, "loop:Agent.run.maxIter")
    assert loop.default == seen.calls
    assert "single-call-by-default" in loop.hazards


def test_zero_is_one_call_for_a_kit_agent(measure, predict):
    assert measure("Agent.run", maxIter=0).calls == 1 == predict(KIT, "loop:Agent.run.maxIter").zero


@both_shapes
def test_a_kit_agent_forgets_the_tool_result(measure, predict, shape):
    seen = measure("Agent.run", shape, answers=True, maxIter=2)
    assert (seen.calls, seen.error) == (2, None)
    assert not has_tool_result(seen.requests[1])
    history = predict(KIT, "history:Agent.run")
    assert history.value == "replaced"
    assert "history-replaced" in history.hazards


@both_shapes
def test_a_kit_agent_without_tools_answers(measure, predict, shape):
    seen = measure("Agent.run without tools", shape)
    assert (seen.calls, seen.error, seen.text) == (1, None, ANSWER)
    assert predict(KIT, "loop:Agent.run.maxIter").default == seen.calls


@pytest.mark.parametrize(
    ("options", "setting", "hazard"),
    [({}, "default", "unbounded-by-default"), ({"maxIter": 0}, "zero", "zero-means-unlimited")],
)
def test_a_kit_network_trips_the_breaker(measure, predict, options, setting, hazard):
    seen = measure("Network.run", **options)
    assert seen.calls == "unlimited"
    loop = predict(KIT, "loop:Network.run.maxIter")
    assert getattr(loop, setting) == seen.calls
    assert hazard in loop.hazards


def test_the_option_named_as_the_cap_stops_a_kit_network(measure, predict):
    seen = measure("Network.run", maxIter=3)
    assert (seen.calls, seen.error) == (3, None)
    assert "maxIter" in predict(KIT, "loop:Network.run.maxIter").value


@both_shapes
def test_generate_text_stops_after_the_tool_call(measure, predict, shape):
    seen = measure("generateText", shape, answers=True)
    assert (seen.calls, seen.toolRuns, seen.text, seen.finishReason) == (1, 1, "", "tool-calls")
    loop = predict(AI, "loop:generateText.stopWhen")
    assert loop.default == seen.calls
    assert "single-call-by-default" in loop.hazards


@both_shapes
def test_generate_text_shows_the_model_the_tool_result(measure, predict, shape):
    seen = measure("generateText", shape, answers=True, count=5)
    assert (seen.calls, seen.text) == (2, ANSWER)
    assert has_tool_result(seen.requests[1])
    assert predict(AI, "history:generateText").value == "appended"


def test_generate_text_runs_the_tools_of_its_last_step(measure, predict):
    seen = measure("generateText", count=3)
    assert (seen.calls, seen.toolRuns, seen.error) == (3, 3, None)
    assert "tools-run-on-last-step" in predict(AI, "loop:generateText.stopWhen").hazards


def test_a_step_count_of_zero_trips_the_breaker(measure, predict):
    seen = measure("generateText", count=0)
    assert seen.calls == "unlimited"
    loop = predict(AI, "loop:generateText.stopWhen")
    assert loop.zero == seen.calls
    assert "exact-count-stop" in loop.hazards


def test_a_tool_loop_agent_stops_at_twenty(measure, predict):
    seen = measure("ToolLoopAgent.generate")
    assert (seen.calls, seen.error) == (20, None)
    assert predict(AI, "loop:ToolLoopAgent.generate.stopWhen").default == seen.calls


@pytest.mark.parametrize(
    ("options", "setting", "calls", "error"),
    [
        ({}, "default", 10, "MaxTurnsExceededError"),
        ({"maxTurns": 0}, "zero", 0, "MaxTurnsExceededError"),
        ({"maxTurns": None}, "null", "unlimited", "circuit breaker"),
    ],
)
def test_a_runner_throws_at_its_cap_and_null_lifts_it(measure, predict, options, setting, calls, error):
    seen = measure("Runner.run", **options)
    assert seen.calls == calls
    assert error in seen.error
    assert getattr(predict(AGENTS, "loop:Runner.run.maxTurns"), setting) == seen.calls


@pytest.mark.parametrize(
    ("package", "arm", "cap", "calls"),
    [
        ("@cloudflare/ai-utils", "runWithTools", "maxRecursiveToolRuns", 2),
        ("@node-llm/core", "Chat.ask", "maxToolCalls", 6),
        ("@firebase/ai", "ChatSession.sendMessage", "maxSequentialFunctionCalls", 11),
    ],
)
def test_calls_around_a_loop_are_counted_too(measure, predict, package, arm, cap, calls):
    seen, loop = measure(arm), predict(package, f"loop:{arm}.{cap}")
    assert seen.calls == loop.default == calls
    assert [measure(arm, **{cap: value}).calls for value in (0, None)] == [loop.zero, loop.null]
    assert has_tool_result(seen.requests[-1])
    assert predict(package, f"history:{arm}").value == "appended"
