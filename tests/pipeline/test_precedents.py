"""A new option that only names what the old release did is no failure. Whatever may switch on more is one."""

import pytest

pytestmark = pytest.mark.xfail(reason="the other release's code is not compared yet")
PONG = "socket.pong(data);"
CASES = {
    "it guards old code": (PONG, f"if (auto) {PONG}", False),
    "it guards old code with &&": (PONG, f"auto && {PONG}", False),
    "its absence leaves early": (PONG, f"if (!auto) return; {PONG}", False),
    "only false does something new": (PONG, f"if (auto === false) socket.mute(); {PONG}", False),
    "it is kept in a field first": (PONG, f"socket._auto = auto; if (socket._auto) {PONG}", False),
    "it guards new code": (PONG, f"{PONG} if (auto) socket.log(data);", True),
    "it guards one more call of old code": (PONG, f"{PONG} if (auto) {PONG}", True),
    "new code follows the early exit": (PONG, f"{PONG} if (!auto) return; socket.log(data);", True),
    "its else is old and its then is new": (PONG, f"if (auto) socket.log(data); else {PONG}", True),
    "it is one more condition of old code": (f"if (data) {PONG}", f"if (data && auto) {PONG}", False),
    "false is one more way into old code": (f"if (data) {PONG}", f"if (data || auto == false) {PONG}", False),
    "it is one more way into old code": (f"if (data) {PONG}", f"if (data || auto) {PONG}", True),
    "it switches old code off": (PONG, f"if (!auto) {PONG}", True),
    "it switches old code off with ||": (PONG, f"auto || {PONG}", True),
    "it leaves before old code": (PONG, f"if (auto) return; {PONG}", True),
    "it is never tested": (PONG, PONG, True),
    "it is sent along": (PONG, f"if (auto) {PONG} fetch(url, {{ cache: auto }});", True),
    "it is handed to other code": (PONG, f"if (auto) {PONG} configure(auto);", True),
    "it takes the place of an option that was off": (f"if (socket.manual) {PONG}", f"if (auto) {PONG}", True),
    "a comment names the new code": (f"{PONG} /* socket.log() */", f"{PONG} if (auto) socket.log();", True),
}


def verdicts(registry, scanner, old, new):
    registry.publish("sdk", "1.0.0", old)
    registry.publish("sdk", "1.0.1", new)
    return [drift.fails for drift in scanner.scan("sdk@1.0.0,1.0.1").drift]


@pytest.mark.parametrize(("old", "new", "fails"), CASES.values(), ids=CASES)
def test_a_new_switch(registry, scanner, old, new, fails):
    before = f"export function answer({{ socket, data }}) {{ {old} }}"
    after = f"export function answer({{ socket, data, auto = true }}) {{ {new} }}"
    assert verdicts(registry, scanner, before, after) == [fails]


@pytest.mark.parametrize(("old", "fails"), [("'json'", False), ('"text"', True)])
def test_a_new_format(registry, scanner, old, fails):
    before = f"export const save = ({{ data }}) => write(data, {old});"
    after = 'export const save = ({ data, format = "json" }) => write(data, format);'
    assert verdicts(registry, scanner, before, after) == [fails]


def test_a_watched_default_fails_though_its_string_stood_somewhere(registry, scanner):
    before = 'export const ask = ({ text }) => send(text, "small");'
    after = 'export const ask = ({ text, model = "small" }) => send(text, model);'
    assert verdicts(registry, scanner, before, after) == [True]


@pytest.mark.parametrize(
    ("old", "new", "fails"),
    [
        ("timeout: 5000", "timeout: o.timeout ?? 5000", False),
        ("timeout: 5000", "timeout: (_a = o.timeout) != null ? _a : 5000", False),
        ("timeout: 50000", "timeout: o.timeout ?? 5000", True),
        ("timeout: 500", "timeout: o.timeout ?? 5000", True),
        ("delay: 5000", "delay: 5000, timeout: o.timeout ?? 5000", True),
        ("timeout: o.timeout, ping: { timeout: 5000 }", "timeout: o.timeout ?? 5000, ping: { timeout: 5000 }", True),
    ],
)
def test_a_constant_that_became_an_option(registry, scanner, old, new, fails):
    before, after = (f"export function ask(o) {{ var _a; send(o.url, {{ {each} }}) }}" for each in (old, new))
    assert verdicts(registry, scanner, before, after) == [fails]
