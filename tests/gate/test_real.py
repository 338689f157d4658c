"""The gate on published SDKs."""

import json

import pytest

from bundlescan import gate
from bundlescan.inputs.config import Config
from bundlescan.pipeline import Scanner, Settings
from tests.gate.repository import lock

pytestmark = pytest.mark.real

AGENTS = """\
import { generateText, isStepCount, ToolLoopAgent } from "ai";
import { createAgent, createNetwork } from "@inngest/agent-kit";
await generateText({ model, tools }); // single-call-by-default
await generateText({ model, prompt });
await generateText({ model, tools, stopWhen: isStepCount(5) });
await new ToolLoopAgent({ model, tools }).generate({ prompt });
const agent = createAgent({ name, tools: [search] });
await agent.run(input); // single-call-by-default
await agent.run(input, { maxIter: 3 }); // history-replaced
await createAgent({ name }).run(input, { maxIter: 3 });
const network = createNetwork({ name, agents: [agent] }); // unbounded-by-default
await network.run(input);
export const unseen = createNetwork({ name, agents: [agent], maxIter: 0 }); // zero-means-unlimited
await createNetwork({ name, agents: [agent], maxIter: 5 }).run(input);
"""


def test_audit(tmp_path, real_cache):
    (tmp_path / "package-lock.json").write_text(json.dumps(lock({"ai": "7.0.116", "@inngest/agent-kit": "0.13.2"})))
    (tmp_path / "app.ts").write_text(AGENTS)
    report = gate.audit(Scanner(Settings(cache_dir=real_cache)), Config(), root=tmp_path)
    found = {(u.line, h.rule) for package in report.packages for h in package.hazards for u in h.usages if u.relies}
    marked = {(n, line.partition("// ")[2]) for n, line in enumerate(AGENTS.splitlines(), 1) if "//" in line}
    assert found == marked


@pytest.mark.parametrize(
    ("name", "versions", "source", "code"),
    [
        ("body-parser", ("1.20.2", "1.20.3"), "app.use(sdk.urlencoded({ extended: true }))", 1),
        ("body-parser", ("1.20.2", "1.20.3"), "app.use(sdk.urlencoded({ extended: true, depth: 50 }))", 0),
        ("body-parser", ("1.20.2", "1.20.3"), "app.use(sdk.json())", 0),
        ("ai", ("7.0.69", "7.0.70"), "sdk.generateText({ model, tools, stopWhen: sdk.isStepCount(5) })", 1),
        ("ai", ("7.0.69", "7.0.70"), "new sdk.ToolLoopAgent({ model, tools }).generate({ prompt })", 1),
        ("ai", ("7.0.69", "7.0.70"), "sdk.generateText({ model, prompt })", 0),
        ("openai", ("4.90.0", "4.91.0"), "new sdk().embeddings.create({ model, input })", 1),
        ("openai", ("4.90.0", "4.91.0"), 'new sdk().embeddings.create({ input, encoding_format: "float" })', 0),
        ("openai", ("4.90.0", "4.91.0"), "new sdk.OpenAI().chat.completions.create({ model })", 0),
        ("ai", ("7.0.69", "7.0.70"), "sdk.embed({ model, value })", 0),
    ],
)
def test_check(tmp_path, real_cache, name, versions, source, code):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    for path, version in zip((old, new), versions, strict=True):
        path.write_text(json.dumps(lock({name: version})))
    (tmp_path / "app.js").write_text(f'const sdk = require("{name}");\n{source}')
    assert gate.check(Scanner(Settings(cache_dir=real_cache)), Config(), old=old, new=new).exit_code == code


def test_a_major_bump_of_three_packages_one_of_them_aliased(tmp_path, real_cache):
    old, new = tmp_path / "old.json", tmp_path / "new.json"
    for path, (ai, parser, openai) in {old: ("4.3.19", "1.20.2", "4.104.0"), new: ("5.0.0", "1.20.3", "5.0.0")}.items():
        path.write_text(
            json.dumps(lock({"ai": ai, "body-parser": parser, "oai": {"name": "openai", "version": openai}}))
        )
    report = gate.check(Scanner(Settings(cache_dir=real_cache)), Config(), old=old, new=new)
    failing = {drift.fact: drift for package in report.packages for drift in package.drift if drift.fails}
    temperature, depth = failing["default:generateText.temperature"], failing["default:urlencoded.depth"]
    assert (temperature.old.value, temperature.new, depth.new.value) == ("0", None, "32")
    retries = next(fact for fact in report.packages[2].facts if fact.id == "default:OpenAI.maxRetries")
    assert [(run.first, run.last, run.finding.value) for run in retries.runs] == [("4.104.0", "5.0.0", "2")]
