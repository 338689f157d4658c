"""A new option that only names what the old release did is quiet. Its code must show that."""

import pytest

PONG = "socket.pong(data);"
CASES = {
    "it guards old code": (PONG, f"if (auto) {PONG}", "quiet"),
    "it guards old code with &&": (PONG, f"auto && {PONG}", "quiet"),
    "its absence leaves early": (PONG, f"if (!auto) return; {PONG}", "quiet"),
    "only false does something new": (PONG, f"if (auto === false) socket.mute(); {PONG}", "quiet"),
    "it is kept in a field first": (PONG, f"socket._auto = auto; if (socket._auto) {PONG}", "quiet"),
    "it guards new code": (PONG, f"{PONG} if (auto) socket.log(data);", "review"),
    "it guards one more call of old code": (PONG, f"{PONG} if (auto) {PONG}", "review"),
    "new code follows the early exit": (PONG, f"{PONG} if (!auto) return; socket.log(data);", "review"),
    "its else is old and its then is new": (PONG, f"if (auto) socket.log(data); else {PONG}", "fail"),
    "it is one more condition of old code": (f"if (data) {PONG}", f"if (data && auto) {PONG}", "quiet"),
    "false is one more way into old code": (f"if (data) {PONG}", f"if (data || auto == false) {PONG}", "quiet"),
    "it is one more way into old code": (f"if (data) {PONG}", f"if (data || auto) {PONG}", "review"),
    "it switches old code off": (PONG, f"if (!auto) {PONG}", "fail"),
    "it switches old code off with ||": (PONG, f"auto || {PONG}", "fail"),
    "it leaves before old code": (PONG, f"if (auto) return; {PONG}", "fail"),
    "it is never tested": (PONG, PONG, "quiet"),
    "it is sent along": (PONG, f"if (auto) {PONG} fetch(url, {{ body: {{ auto }} }});", "fail"),
    "it is handed to other code": (PONG, f"if (auto) {PONG} configure(auto);", "review"),
    "it takes the place of an option that was off": (f"if (socket.manual) {PONG}", f"if (auto) {PONG}", "review"),
    "a comment names the new code": (f"{PONG} /* socket.log() */", f"{PONG} if (auto) socket.log();", "review"),
}


def verdicts(registry, scanner, old, new):
    registry.publish("sdk", "1.0.0", old)
    registry.publish("sdk", "1.0.1", new)
    return [drift.level for drift in scanner.scan("sdk@1.0.0,1.0.1").drift]


@pytest.mark.parametrize(("old", "new", "level"), CASES.values(), ids=CASES)
def test_a_new_switch(registry, scanner, old, new, level):
    before = f"export function answer({{ socket, data }}) {{ {old} }}"
    after = f"export function answer({{ socket, data, auto = true }}) {{ {new} }}"
    assert verdicts(registry, scanner, before, after) == [level]


@pytest.mark.parametrize(("old", "level"), [("'json'", "quiet"), ('"text"', "fail")])
def test_a_new_format(registry, scanner, old, level):
    before = f"export const save = ({{ data }}) => write(data, {old});"
    after = 'export const save = ({ data, format = "json" }) => write(data, format);'
    assert verdicts(registry, scanner, before, after) == [level]


def test_a_watched_default_that_was_hard_coded_in_its_place(registry, scanner):
    before = 'export const ask = ({ text }) => send(text, "small");'
    after = 'export const ask = ({ text, model = "small" }) => send(text, model);'
    assert verdicts(registry, scanner, before, after) == ["quiet"]


@pytest.mark.parametrize(
    ("old", "new", "level"),
    [
        ("timeout: 5000", "timeout: o.timeout ?? 5000", "quiet"),
        ("timeout: 5000", "timeout: (_a = o.timeout) != null ? _a : 5000", "quiet"),
        ("timeout: 50000", "timeout: o.timeout ?? 5000", "fail"),
        ("timeout: 500", "timeout: o.timeout ?? 5000", "fail"),
        ("delay: 5000", "delay: 5000, timeout: o.timeout ?? 5000", "fail"),
        ("timeout: o.timeout, ping: { timeout: 5000 }", "timeout: o.timeout ?? 5000, ping: { timeout: 5000 }", "fail"),
    ],
)
def test_a_constant_that_became_an_option(registry, scanner, old, new, level):
    before, after = (f"export function ask(o) {{ var _a; send(o.url, {{ {each} }}) }}" for each in (old, new))
    assert verdicts(registry, scanner, before, after) == [level]


def test_a_default_that_made_a_call_conditional(registry, scanner):
    code = "export function load(o) {{ const quiet = {}; if (o.debug || !quiet) log('loaded') }}"
    assert verdicts(registry, scanner, code.format("o.quiet ?? true"), code.format("o.quiet")) == ["fail"]


def test_a_new_parameter_that_shifts_the_others_replaces_nothing(registry, scanner):
    code = "function walk(x, {0}sort) {{ {1}return walk(x.next, {0}sort) }}\n"
    code += "export function print({{ x, {2}sort }}) {{ return walk(x, {0}sort) }}"
    new = code.format("keepEmpty, ", "if (keepEmpty) mark(x); ", "keepEmpty = false, ")
    assert "fail" not in verdicts(registry, scanner, code.format("", "", ""), new)


def test_a_default_of_true_gives_way_to_a_coercion(registry, scanner):
    code = "export function load(o) { const quiet = %s; if (o.debug || !quiet) log(o.path) }"
    registry.publish("sdk", "1.0.0", code % "o && 'quiet' in o ? o.quiet : true")
    registry.publish("sdk", "1.0.1", code % "Boolean(o && o.quiet)")
    assert [drift.verdict.id for drift in scanner.scan("sdk@1.0.0,1.0.1").drift] == ["replaces-other-value"]


def test_a_default_that_a_caller_has_under_another_name(registry, scanner):
    before = """export function wait(done) { listen(done) }
    export function connect(o) { wait(o.done) }"""
    after = """export function wait(done, timeout) { listen(done); setTimeout(done, timeout ?? 30000) }
    export function connect(o) { wait(o.done, o.protocolTimeout) }"""
    assert set(verdicts(registry, scanner, before, after)) == {"fail"}
