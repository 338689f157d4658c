"""What an analyzer keeps from one release never shows in the facts of the next."""

import random

import pytest

from bundlescan.link import Analyzer
from tests.link.analysis import release, rules

PASS = "const reply = await model.doGenerate({ messages }); messages.push(await executeTools(reply));"
STATEMENTS = {
    "limits.js": [
        ["export const STEPS = 3;", "export const STEPS = 4;", "export const STEPS = 2 * 2;"],
        ["export const base = { timeout: 10 };", "export const base = { timeout: STEPS, maxRetries: 1 };"],
        ["export const pick = (o) => o.size ?? 5;", "export const pick = (o) => o.width || STEPS;"],
        ["", "base.timeout = 99;"],
    ],
    "core.js": [
        ["import { STEPS, base, pick } from './limits.js';"],
        ["", "// a comment\n\n"],
        ["export function countIs(n) { return (x) => x === n }", "export const countIs = (n) => (x) => x >= n;"],
        [
            f"export async function run({{ model, messages, maxSteps = STEPS }}) {{ {loop} {{ {PASS} }} }}"
            for loop in ("for (let n = 0; n < maxSteps; n++)", "for (let n = 0; n <= maxSteps; n++)", "while (true)")
        ],
        [
            "export class Base { constructor(o) { this.o = { ...base, ...o } } go() { return pick(this.o) } }",
            "export class Base { constructor({ until = countIs(1) }) { this.until = until } }",
        ],
    ],
    "index.js": [
        ["import { Base, run } from './core.js';"],
        ["", "export * from './core.js';", "export { countIs as isCount } from './core.js';"],
        ["", "export { STEPS as MAX_STEPS } from './limits.js';"],
        ["export class Client extends Base {}", "export class Client extends Base { ask(o) { return run(o) } }"],
        ["", "export const chat = (o) => run(o);", "export const chat = (o) => run({ maxSteps: 20, ...o });"],
    ],
}


@pytest.mark.parametrize("seed", range(8))
def test_an_incremental_analysis_equals_a_fresh_one(seed):
    chance = random.Random(seed)
    files = {path: [chance.choice(each) for each in choices] for path, choices in STATEMENTS.items()}
    analyzer = Analyzer(rules())
    for patch in range(15):
        for path in chance.choices([*files], k=chance.randrange(3)):
            index = chance.randrange(len(files[path]))
            files[path][index] = chance.choice(STATEMENTS[path][index])
        edited = release({path: "\n".join(lines) for path, lines in files.items()}, f"1.0.{patch}")
        fresh = Analyzer(rules()).analyze(edited)
        assert fresh.findings
        assert analyzer.analyze(edited) == fresh
