import pytest

from bundlescan.pipeline import Bump, Pin, Scanner
from tests.support.registry import status

OWN = "export function run({ maxRetries = 2 } = {}) { return maxRetries; }"
IMPORT = 'import { retry, RETRIES } from "utils";'
MOVED = {
    "handed over": IMPORT + "export function run({ maxRetries } = {}) { return retry({ maxRetries }); }",
    "all options handed over": IMPORT + "export function run(options = {}) { return retry(options); }",
    "constant": IMPORT + "export function run({ maxRetries = RETRIES } = {}) { return maxRetries; }",
    "re-export": 'export { retry as run } from "utils";',
    "export *": 'export * from "utils";',
}


def utils(value):
    return f"""
        export const RETRIES = {value};
        export function retry({{ maxRetries = RETRIES, timeout = 5000 }} = {{}}) {{ return [maxRetries, timeout]; }}
        export {{ retry as run }};
    """


def publish(registry, moved=MOVED["handed over"], value=2, range_="^1.0.0"):
    registry.publish("utils", "1.0.0", utils(7))
    registry.publish("utils", "1.1.0", utils(value))
    registry.publish("utils", "2.0.0", utils(8))
    registry.publish("sdk", "1.0.0", OWN)
    registry.publish("sdk", "2.0.0", moved, dependencies={"utils": range_, "unrelated": "1"})


def changes(report):
    return [(d.old and d.old.value, d.new and d.new.value) for d in report.drift if d.fails]


@pytest.mark.parametrize("how", MOVED)
def test_a_default_that_moved_is_no_drift_either_way(registry, scanner, how):
    publish(registry, MOVED[how])
    for report in scanner.diff("sdk@1", "sdk@2"), scanner.diff("sdk@2", "sdk@1"):
        assert (changes(report), report.gaps) == ([], [])
    assert sorted(registry.downloads) == ["sdk-1.0.0.tgz", "sdk-2.0.0.tgz", "utils-1.1.0.tgz"]


def test_a_default_that_changed_as_it_moved(registry, scanner):
    publish(registry, value=3)
    assert changes(scanner.scan("sdk@1..2")) == [("2", "3")]


def test_a_later_run_follows_the_range_to_a_newer_dependency(registry, scanner):
    publish(registry)
    assert scanner.scan("sdk@1..2") == Scanner().scan("sdk@1..2")
    registry.publish("utils", "1.2.0", utils(5))
    assert changes(Scanner().scan("sdk@1..2")) == [("2", "5")]


def test_an_unverified_move_is_not_remembered(registry, cli):
    publish(registry)
    registry.fail("utils-1.1.0.tgz", status(404))
    result = cli("sdk@1..2")
    assert result.code == 3 and "unverified move" in result.output
    registry.heal()
    assert cli("sdk@1..2").code == 0


def test_the_locked_version_wins_over_the_range(registry, scanner):
    publish(registry)
    (report,) = scanner.bumps([Bump(Pin("sdk", "1.0.0"), Pin("sdk", "2.0.0", dependencies=(Pin("utils", "1.0.0"),)))])
    assert changes(report) == [("2", "7")]


def test_an_aliased_dependency(registry, scanner):
    publish(registry, range_="npm:@team/real@^3")
    registry.publish("@team/real", "3.0.0", utils(4))
    assert changes(scanner.scan("sdk@1..2")) == [("2", "4")]


@pytest.mark.parametrize(
    ("ending", "range_"), [("/utils", "^1"), ("utils-1.1.0.tgz", "^1"), ("-", "^9"), ("-", "file:../u")]
)
def test_a_dependency_that_cannot_be_had_is_a_gap_and_no_drift(registry, scanner, ending, range_):
    publish(registry, range_=range_)
    registry.fail(ending, status(404))
    report = scanner.scan("sdk@1..2")
    (gap,) = report.gaps
    assert "unverified move: run.maxRetries is left to utils" in gap.reason
    assert (gap.version, changes(report)) == ("2.0.0", [])


def test_no_dependency_is_fetched_for_a_default_that_is_simply_gone(registry, scanner):
    publish(
        registry,
        'import { retry } from "utils"; export function run({ maxRetries } = {}) { retry(); return maxRetries; }',
    )
    assert changes(scanner.scan("sdk@1..2")) == [("2", None)]
    assert not any("utils" in request.path for request in registry.requests)
