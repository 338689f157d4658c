"""What a released version wrote to bundlescan.toml goes on working."""

from pathlib import Path

import pytest

from bundlescan.analyses import Analyzer
from bundlescan.gate.acceptance import apply_acceptances
from bundlescan.inputs.config import Acceptance, Config
from bundlescan.policy.package import judge
from tests.analyses.analysis import release, rules

FIXED = "export function ask({ model, maxTokens = 4096 }) { return send(model, maxTokens) }"
BY_MODEL = """
function most(m) { if (m.includes("big")) return %d; if (m.includes("mid")) return 8000; return 4096 }
export function ask({ model, maxTokens = most(model) }) { return send(model, maxTokens) }
"""
WRITTEN_BY_0_1_0 = 'model.includes("big") ? 64000 : model.includes("mid") ? 8000 : 4096 [meaning af0fd8b8]'
WRITTEN_BY_0_2_0 = 'model.includes("big") ? 64000 : model.includes("mid") ? 8000 : 4096 [gives 8dbe0ebb]'
IN_OTHER_WORDS = WRITTEN_BY_0_2_0.replace('model.includes("mid")', "…")


@pytest.mark.parametrize("written", [WRITTEN_BY_0_1_0, WRITTEN_BY_0_2_0, IN_OTHER_WORDS])
@pytest.mark.parametrize(("most", "fails"), [(64000, False), (32000, True)])
def test_a_computed_default_that_was_accepted(written, most, fails):
    releases = release(FIXED, "1.0.0"), release(BY_MODEL % most, "2.0.0")
    report = judge("pkg", [Analyzer(rules()).analyze(each) for each in releases], rules())
    entry = Acceptance("pkg", "default:ask.maxTokens", "4096", written, reason="read")
    apply_acceptances([report], Config(path=Path("bundlescan.toml"), accept=(entry,)))
    assert [drift.fails for drift in report.drift] == [fails]
