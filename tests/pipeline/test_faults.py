"""Bad registries and bad packages, through the command line."""

import pytest

from tests.support.registry import corrupt, cut, login_page, reset, stall, status


def code(retries):
    return f"export function run({{ maxRetries = {retries} }} = {{}}) {{ return maxRetries; }}"


def test_each_bad_tarball_is_its_own_gap_and_none_is_remembered(registry, cli, monkeypatch):
    monkeypatch.setenv("BUNDLESCAN_TIMEOUT", "1")
    faults = {
        "HTTP 401": status(401),
        "HTTP 403": status(403),
        "HTTP 404": status(404),
        "HTTP 429": status(429, headers={"Retry-After": 0}),
        "HTTP 503": status(503),
        "broke off": reset,
        "cut short": cut,
        "HTML page": login_page,
        "integrity mismatch": corrupt,
    }
    for minor in range(len(faults) + 2):
        registry.publish("sdk", f"1.{minor}.0", code(2))
    for minor, fault in enumerate(faults.values(), 1):
        registry.fail(f"-1.{minor}.0.tgz", fault)
    result = cli("sdk@1", "--format", "json")
    (package,) = result.json["packages"]
    assert (result.code, package["drift"], len(package["facts"])) == (3, [], 1)
    assert [cause for cause, gap in zip(faults, package["gaps"], strict=True) if cause not in gap["reason"]] == []
    registry.heal()
    assert cli("sdk@1").code == 0


def test_proven_drift_beats_a_gap(registry, cli):
    for minor, retries in enumerate((2, 2, 3)):
        registry.publish("sdk", f"1.{minor}.0", code(retries))
    registry.publish_tarball("sdk", "1.1.0", b"\x1f\x8b not gzip")
    result = cli("sdk@1")
    assert result.code == 1 and "corrupt gzip" in result.output


@pytest.mark.parametrize(
    ("spec", "fault", "exit_code", "message"),
    [
        ("other", None, 2, "other was not found"),
        ("sdk@1.0.5", None, 2, "does not exist (nearest: 1.0.0 and 1.1.0)"),
        ("sdk@1.1.0..1.0.0", None, 2, "is reversed"),
        ("sdk", status(401), 3, "no token is set up"),
        ("sdk", login_page, 3, "perhaps a login"),
        ("sdk", stall, 3, "timed out"),
        ("sdk", "down", 3, "cannot reach"),
    ],
)
def test_one_clear_message(registry, cli, monkeypatch, spec, fault, exit_code, message):
    registry.publish("sdk", "1.0.0", code(2))
    registry.publish("sdk", "1.1.0", code(2))
    if fault is stall:
        monkeypatch.setenv("BUNDLESCAN_TIMEOUT", "0.1")
    if fault:
        registry.close() if fault == "down" else registry.fail("", fault)
    result = cli(spec)
    assert (result.code, len(result.stderr.splitlines())) == (exit_code, 1)
    assert message in result.stderr


DEEP = {
    "sum": f"const N = {' + '.join(['1'] * 10_000)};",
    "chain": "const N0 = 1;" + "".join(f"\nconst N{n + 1} = N{n};" for n in range(3000)) + "\nconst N = N3000;",
    "cycle": "const A = N, N = A;",
    "parentheses": f"const N = {'(' * 10_000}1{')' * 10_000};",
    "arrays": f"const N = {'[' * 100_000}{']' * 100_000};",
    "functions": f"const N = {'() => ' * 2000}1;",
    "re-exports": 'export * from "./other.js"; import { N } from "./other.js";',
}


@pytest.mark.parametrize(("shape", "value"), [(shape, {"sum": "10000", "chain": "1"}.get(shape)) for shape in DEEP])
def test_deep_or_cyclic_code_is_no_crash(registry, cli, shape, value):
    other = 'export * from "./index.js"; export { N } from "./index.js";'
    registry.publish("sdk", "1.0.0", {"index.js": f"{DEEP[shape]}\n{code('N')}", "other.js": other})
    result = cli("sdk", "--format", "json")
    (package,) = result.json["packages"]
    values = [fact["runs"][0]["value"] for fact in package["facts"] if fact["id"] == "default:run.maxRetries"]
    assert result.code == (3 if package["gaps"] else 0)
    assert not value or values == [value]
    assert not any("bug in" in gap["reason"] for gap in package["gaps"])
