import pytest

from tests.analyses.analysis import calls, findings, values

ASK = "const reply = await model.doGenerate({ messages });"
ACT = "if (!reply.toolCalls.length) return reply; messages.push(await executeTools(reply));"
PASS = f"{ASK} {ACT}"
FOR = f"for (let n = 0; n < maxSteps; n++) {{ {PASS} }}"
COUNT_IS = """const countIs = (n) => ({ steps }) => steps.length === n;
    const isMet = async (all, steps) => (await Promise.all(all.map((each) => each({ steps })))).some(Boolean);"""
ANY, UNKNOWN = "unlimited", "unknown"


def run(body, cap="maxSteps = 3", before="", star=""):
    return f"{before}\nexport async function{star} run({{ model, messages, {cap} }}) {{ {body} }}"


SHAPES = {
    "while": (run(f"let n = 0; while (n < maxSteps) {{ {PASS} n++ }}"), (3, 0, 0)),
    "do-while": (run(f"let n = 0; do {{ {PASS} n++ }} while (n < maxSteps)"), (3, 1, 1)),
    "for": (run(f"for (let n = 0; n < maxSteps; n++) {{ {PASS} }}"), (3, 0, 0)),
    "inclusive for": (run(f"for (let n = 0; n <= maxSteps; n++) {{ {PASS} }}"), (4, 1, 1)),
    "countdown": (run(f"for (let left = maxSteps; left > 0; left--) {{ {PASS} }}"), (3, 0, 0)),
    "throw": (run(f"let n = 0; while (true) {{ n++; if (n > maxSteps) throw new Error(); {PASS} }}"), (3, 0, 0)),
    "break": (run(f"let n = 0; for (;;) {{ {PASS} n += 1; if (n >= maxSteps) break }}"), (3, 1, 1)),
    "generator": (run(f"for (let n = 0; n < maxSteps; n++) {{ {PASS} yield reply }}", star="*"), (3, 0, 0)),
    "zero is off": (
        run(f"let n = 0; while (!maxSteps || n < maxSteps) {{ {PASS} n++ }}", "maxSteps = 0"),
        (ANY, ANY, ANY),
    ),
    "null is off": (run(f"let n = 0; while (maxSteps === null || n < maxSteps) {{ {PASS} n++ }}"), (3, 0, ANY)),
    "zero is the default": (run(f"for (let n = 0; n < (maxSteps || 7); n++) {{ {PASS} }}", "maxSteps"), (7, 7, 7)),
    "guard in a callee": (
        run(
            f"let n = 0; while (true) {{ n++; check(n, maxSteps); {PASS} }}",
            before="function check(n, maxSteps) { if (n > maxSteps) throw new Error() }",
        ),
        (3, 0, 0),
    ),
    "recursion": (
        run(
            "return step(model, messages, 1, maxSteps)",
            before=f"""async function step(model, messages, n, maxSteps) {{
                {PASS} if (n < maxSteps) return step(model, messages, n + 1, maxSteps) }}""",
        ),
        (3, 1, 1),
    ),
    "wrapper": (
        run(
            "return inner({ model, messages, maxSteps })",
            "maxSteps = 20",
            f"async function inner({{ model, messages, maxSteps = 1 }}) {{ {FOR} }}",
        ),
        (20, 0, 0),
    ),
    "refused": (
        run(f"if (maxSteps < 1) throw new Error(); let n = 0; do {{ {PASS} n++ }} while (n < maxSteps)"),
        (3, 0, 0),
    ),
    "zero takes another way": (
        run(f"if (!model.tools || maxSteps == 0) return once(); for (let n = 0; n < maxSteps; n++) {{ {PASS} }}"),
        (3, 0, 0),
    ),
    "a count that is out of sight": (
        run(f"while (true) {{ if (maxSteps && meter.read() >= maxSteps) break; {PASS} }}", "maxSteps"),
        (ANY, UNKNOWN, UNKNOWN),
    ),
    "a count that is out of sight, with a default": (
        run(f"while (true) {{ if (meter.read() >= maxSteps) break; {PASS} }}"),
        (UNKNOWN, UNKNOWN, UNKNOWN),
    ),
}


@pytest.mark.parametrize(("code", "expected"), SHAPES.values(), ids=SHAPES)
def test_model_calls(code, expected):
    assert calls(code) == {"run.maxSteps": expected}


@pytest.mark.parametrize("test", ["stopWhen({ steps })", "isMet([stopWhen], steps)"])
def test_a_stop_condition(test):
    body = f"const steps = []; do {{ {PASS} steps.push(reply) }} while (!(await {test}))"
    loop = findings(run(body, "stopWhen = countIs(2)", COUNT_IS), "loop")["run.stopWhen"].loop
    assert (loop.max_calls.default, loop.max_calls.zero, loop.exact_count) == (2, ANY, True)


def test_setting_a_nested_cap_gives_the_objects_around_it():
    body = f"const most = (config ? config : {{}}).maxSteps ?? 4; for (let n = 0; n < most; n++) {{ {PASS} }}"
    assert calls(run(body, "config")) == {"run.config.maxSteps": (4, 0, 4)}


def test_a_cap_belongs_to_the_function_that_takes_it():
    code = f"""export class Agent {{ constructor() {{
        this.run = async ({{ model, messages, maxSteps = 3 }}) => {{ {FOR} }} }} }}"""
    assert set(calls(code)) == {"Agent.run.maxSteps"}


def test_a_guard_that_nothing_calls_is_no_cap():
    code = run(f"while (true) {{ {PASS} }}", "", "const mayGoOn = (state) => state.count < state.maxSteps;")
    assert calls(code) == {"run": (ANY, ANY, ANY)}


def test_a_limit_that_cannot_be_followed_is_not_called_unlimited():
    assert calls(run(f"while (true) {{ context.incrementCallCount(); {PASS} }}", "context"))["run"][0] == UNKNOWN


NO_AGENT_LOOPS = {
    "retry": run(f"for (let n = 0; n <= maxRetries; n++) {{ try {{ {PASS} }} catch {{}} }}", "maxRetries = 2"),
    "retry by recursion": run(f"{ASK} if (!reply.text) return run({{ model, messages }}); executeTools(reply)", ""),
    "list": run(f"for (const text of texts) {{ {PASS} }}", "texts"),
    "list by index": run(f"const parts = split(text); for (let n = 0; n < parts.length; n++) {{ {PASS} }}", "text"),
    "no model": run("for (let n = 0; n < maxSteps; n++) { total += n }"),
}


@pytest.mark.parametrize("code", NO_AGENT_LOOPS.values(), ids=NO_AGENT_LOOPS)
def test_other_loops_are_left_alone(code):
    assert calls(code) == {}


HISTORY = {
    "messages.push(reply.message, results)": "appended",
    "messages = [...messages, reply.message, results]": "appended",
    "messages = messages.concat(reply.message)": "appended",
    "messages = [...reply.output]": "replaced",
    "messages = reply.output": "replaced",
    "messages.push(results); if (compact) messages = [reply.summary]": "appended",
    "messages.push(results); cursor = reply.id": "appended",
}


@pytest.mark.parametrize(("update", "expected"), HISTORY.items())
def test_history(update, expected):
    body = f"""let cursor; for (let n = 0; n < maxSteps; n++) {{
        const reply = await model.doGenerate({{ messages, cursor }}), results = await executeTools(reply);
        {update} }}"""
    assert values(run(body, "maxSteps = 3, compact"), "history") == {"run": expected}


def test_predicates_compare_by_meaning():
    def meaning(test):
        code = run(f"let n = 0, more; do {{ {ASK} more = await executeTools(reply); n++ }} while ({test})")
        return findings(code, "loop")["run.maxSteps"].meaning

    assert meaning("more && n < maxSteps") == meaning("!(!(maxSteps > n) || /* done */ !(more))")
    assert meaning("more && n < maxSteps") != meaning("more || n < maxSteps")


def test_history_that_a_reader_of_the_stream_extends():
    body = """let next, current = [];
        const reader = { onStep(replies) { next = [...current, ...replies] } };
        async function step(n) {
            const input = next ?? messages;
            current = input;
            pipe(executeTools(await model.doStream({ messages: input })), reader);
            if (n < maxSteps) await step(n + 1);
        }
        await step(1)"""
    assert values(run(body), "history") == {"run": "appended"}


def test_history_behind_a_function_that_a_longer_way_reaches_first():
    code = """export class Runner {
        store(message) { this.messages.push(message) }
        add(message) { this.store(message) }
        record(reply) { this.add(reply.message) }
        async ask(model) { this.record(await model.doGenerate({ messages: this.messages })) }
        async run({ model, maxSteps = 3 }) {
            for (let n = 0; n < maxSteps; n++) this.add(await executeTools(await this.ask(model)));
        }
    }"""
    assert values(code, "history") == {"Runner.run": "appended"}


def test_callers_with_one_cap_and_different_starts_count_apart():
    code = f"""async function loop({{ model, messages, maxSteps }}, first) {{
        for (let n = first; n < maxSteps; n++) {{ {PASS} }}
    }}
    export const early = ({{ model, maxSteps = 4 }}) => loop({{ model, maxSteps }}, 0);
    export const late = ({{ model, maxSteps = 4 }}) => loop({{ model, maxSteps }}, 1);"""
    assert {name: counts[0] for name, counts in calls(code).items()} == {"early.maxSteps": 4, "late.maxSteps": 3}


def test_a_cap_in_a_callback_that_only_throws():
    check = "guarded(() => { if (steps.length === limits.maxSteps) throw new Error() });"
    body = f"const steps = []; while (true) {{ {check} {PASS} steps.push(reply) }}"
    assert calls(run(body, "limits")) == {"run.limits.maxSteps": (ANY, 0, ANY)}
