"""Makes agent loops from a seed. Each exports `run({ client, tools, messages, maxSteps })`."""

import random

ASKS = [
    (
        "client.chat.completions.create({ messages: SENT, tools })",
        "R.choices[0].message.tool_calls",
        "R.choices[0].message",
    ),
    ("client.doGenerate({ prompt: SENT })", "R.toolCalls", "R.message"),
    ("client.messages.create({ messages: SENT })", "R.content.filter((part) => part.type === 'tool_use')", "R.message"),
    ("client.consult({ messages: SENT, tools })", "R.toolCalls", "R.message"),
]
"""The call, its tool calls and its message. No rule knows the name of the last."""
HISTORIES = [
    ("messages.push(MESSAGE, ...results);", "messages"),
    ("messages = [...messages, MESSAGE, ...results];", "messages"),
    ("messages = messages.concat(MESSAGE, results);", "messages"),
    ("session.add(MESSAGE); results.forEach((each) => session.add(each));", "session.all()"),
    ("messages = [MESSAGE, ...results];", "messages"),
    ("messages = [...messages, MESSAGE, ...results].slice(-4);", "messages"),
    ("messages.push(MESSAGE, ...results);", "messages.slice(-6)"),
    ("messages.push(MESSAGE, ...results); while (messages.length > 5) messages.shift();", "messages"),
]
CAPS = [
    ("maxSteps = N", "maxSteps"),
    ("maxSteps = N", "maxSteps"),
    ("maxSteps", "maxSteps ?? N"),
    ("maxSteps", "maxSteps || N"),
    ("maxSteps", "maxSteps"),
    ("maxSteps = N", "Math.min(maxSteps, 12)"),
    ("maxSteps = N", "Math.max(1, maxSteps)"),
    ("maxSteps", "typeof maxSteps === 'number' ? maxSteps : N"),
    ("...options", "{ maxSteps: N, ...options }.maxSteps"),
    ("maxSteps = Infinity", "maxSteps"),
]
COUNTERS = [
    ("let n = START;", "n", "n++"),
    ("let n = START;", "n", "n += 1"),
    ("let n = START;", "n", "n += 2"),
    ("const state = { turn: START };", "state.turn", "state.turn++"),
    ("const steps = [];", "steps.length", "steps.push({})"),
    ("const meter = new Meter(START);", "meter.count", "meter.tick()"),
]
TESTS = [
    "COUNT < cap",
    "COUNT <= cap",
    "!(COUNT >= cap)",
    "!(COUNT > cap)",
    "COUNT !== cap",
    "cap > COUNT + 1",
    "below(COUNT, cap)",
]
SWITCHES = ["GO", "GO", "GO", "!cap || GO", "cap == null || GO", "cap === 0 || GO", "GO && COUNT < 9"]
STEPS = ["STEP;"] * 6 + [
    "STEP; STEP;",
    "if (!calls.length) STEP;",
    "if (calls.length) STEP;",
    "if ((odd = !odd)) STEP;",
]
SHAPES = [
    "while (GO) { PASS STEP }",
    "do { PASS STEP } while (GO);",
    "for (;;) { if (!(GO)) break; PASS STEP }",
    "for (;;) { PASS STEP if (!(GO)) break; }",
    "while (true) { if (!(GO)) throw new Error('limit'); PASS STEP }",
    "while (true) { check(GO); PASS STEP }",
    "let done = false; while (!done) { PASS STEP done = !(GO); }",
    "while (GO) { try { PASS } finally { STEP } }",
    "const again = async () => { if (!(GO)) return; PASS STEP return again(); }; await again();",
    "async function* passes() { while (GO) { PASS STEP yield 1; } } for await (const each of passes());",
    "function* turns() { while (GO) { yield 1; STEP } } for (const each of turns()) { PASS }",
    """await new Promise((finish) => {
        const tick = async () => { if (!(GO)) return finish(); PASS STEP setTimeout(tick); }; tick(); });""",
    """outer: for (let round = 0; round < 2; round++) {
        for (let inner = 0; inner < 3; inner++) { if (!(GO)) break outer; PASS STEP } }""",
    "while (GO) { for (let twice = 0; twice < 2; twice++) { PASS } STEP }",
    "let left = cap; while (left-- > 0) { PASS }",
    "let left = cap; do { PASS } while (--left);",
    "while (GO) { PASS STEP if (calls.length && RESETS) COUNT_RESET; }",
]
HELPERS = """
const below = (count, cap) => count < cap;
function check(holds) { if (!holds) throw new Error('limit'); }
class Meter {
  #count;
  constructor(start) { this.#count = start; }
  get count() { return this.#count; }
  tick() { this.#count++; }
}
class Session {
  constructor(first) { this.log = [...first]; }
  add(each) { this.log.push(each); }
  all() { return this.log; }
}
"""


def loop(seed):
    pick = random.Random(seed).choice
    (ask, calls, message), (keep, sent) = pick(ASKS), pick(HISTORIES)
    (parameter, cap), (declaration, count, step) = pick(CAPS), pick(COUNTERS)
    ask = f"await {ask.replace('SENT', sent)}"
    one_pass = f"""const reply = {ask}; calls = {calls.replace("R", "reply")};
        {pick(["if (!calls.length) return;", "if (calls.length === 0) return;", "if (!calls?.length) return;"])}
        const results = [];
        for (const call of calls) results.push({{ role: 'tool', content: await tools[call.name].execute(call.input) }});
        {keep.replace("MESSAGE", message.replace("R", "reply"))}"""
    body = (
        pick(SHAPES)
        .replace("COUNT_RESET", f"{count} = 0" if "meter" not in count else "odd = false")
        .replace("RESETS", pick(["true", "COUNT > 2"]))
        .replace("STEP", pick(STEPS).replace("STEP", step))
        .replace("GO", pick(SWITCHES).replace("GO", pick(TESTS)))
        .replace("COUNT", count)
        .replace("PASS", one_pass)
    )
    before, after = (pick(["", "", "", f"{ask};"]) for _ in range(2))
    default = str(pick([1, 2, 3, 5, 8, 10, 25, 60]))
    return f"""{HELPERS}
export async function run({{ client, tools, messages, {parameter.replace("= N", f"= {default}")} }}) {{
  const cap = {cap.replace(" N", f" {default}")}, session = new Session(messages);
  let calls = [], odd = false;
  {declaration.replace("START", pick("001"))}
  {before} {body} {after}
}}
"""
