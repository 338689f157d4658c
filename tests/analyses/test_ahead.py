"""Code that other processes parsed and lowered gives the same facts."""

import pytest

from bundlescan.analyses import Analyzer
from bundlescan.frontend import ahead, summaries
from bundlescan.runtime.worker import Worker, WorkerDiedError
from tests.analyses.analysis import release, rules

PARTS = {
    f"part{n}.js": f"""
const LIMIT = {n + 2}, HELP = `
function example() {{
const inATemplate = 1;`;
export class Client{n} {{
  constructor(options) {{ this.timeout = options.timeout ?? LIMIT * 1000 }}
}}
export async function run{n}({{ model, messages, maxSteps = LIMIT }}) {{
  let step = 0;
  while (step < maxSteps) {{
    try {{
      const reply = await model.doGenerate({{ messages }});
      messages = [...messages, await executeTools(reply)];
    }} catch {{ break }}
    step += 1;
  }}
}}"""
    for n in range(6)
}
PACKAGE = release(PARTS | {"index.js": "".join(f"export * from './{path}';\n" for path in PARTS)})


@pytest.fixture
def on_two_cores(monkeypatch):
    monkeypatch.setattr(ahead, "WORTH_A_CREW", 1000)
    monkeypatch.setattr(ahead, "PORTION", 500)
    analyzer = Analyzer(rules())
    analyzer.cores = 2
    return analyzer


def test_the_facts_are_the_same_and_little_is_left_to_lower(on_two_cores, monkeypatch):
    alone, lowered, lower = Analyzer(rules()).analyze(PACKAGE), [], summaries.lower
    monkeypatch.setattr(summaries, "lower", lambda *arguments: lowered.append(arguments) or lower(*arguments))
    assert on_two_cores.analyze(PACKAGE) == alone
    assert {each.kind for each in alone.findings} >= {"default", "loop"}
    assert len(lowered) < len(PARTS) * 2


def test_what_a_dead_process_leaves_undone_is_made_up_for(on_two_cores, monkeypatch):
    def die(*_):
        raise WorkerDiedError

    monkeypatch.setattr(Worker, "ask", die)
    assert on_two_cores.analyze(PACKAGE) == Analyzer(rules()).analyze(PACKAGE)
