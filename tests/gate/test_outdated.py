import pytest

import bundlescan
from bundlescan.model.report import Upgrade
from tests.gate.repository import lock
from tests.gate.sdks import IMPORT, client
from tests.support.registry import status


@pytest.fixture
def outdated(repo, registry):
    """Publishes sdk 1.0.0, 1.1.0 and so on, with 1.0.0 locked."""

    def run(releases, call, **files):
        for minor, code in enumerate(releases):
            registry.publish("sdk", f"1.{minor}.0", code, type="module")
        manifest = {"dependencies": {"sdk": "*"}, "devDependencies": {"tool": "*"}}
        locked = lock({"sdk": "1.0.0", "tool": "1.0.0"})
        repo.write({"package.json": manifest, "package-lock.json": locked, "app.ts": IMPORT + call} | files)
        return bundlescan.outdated(repo.path, jobs=1)

    return run


def retrying(*counts):
    return [client(retries=count) for count in counts]


@pytest.mark.parametrize(
    ("releases", "call", "safe", "blocked_at"),
    [
        (retrying(2, 2, 2, 5, 5, 9), "ask()", "1.2.0", "1.3.0"),
        (retrying(2, 5), "ask()", "1.0.0", "1.1.0"),
        (retrying(2, 5, 9), "ask({ maxRetries: 1 })", "1.2.0", None),
        (retrying(2, 5, 5, 2), "ask()", "1.3.0", None),
        ([*retrying(2, 5, 5, 5, 2), client(quiet="true")], "ask()", "1.4.0", "1.5.0"),
        ([*retrying(2, 2, 5), client(quiet="true")], "ask()", "1.1.0", "1.2.0"),
        (retrying(2), "ask()", "1.0.0", None),
    ],
)
def test_the_newest_release_to_which_nothing_fails(outdated, releases, call, safe, blocked_at):
    report = outdated(releases, call)
    (package,) = report.packages
    assert (package.upgrade, report.exit_code) == (Upgrade("1.0.0", safe, f"1.{len(releases) - 1}.0", blocked_at), 0)
    assert [(d.to_version, u.line) for d in package.drift if d.fails for u in d.usages] == [(blocked_at, 2)] * bool(
        blocked_at
    )


def test_an_accepted_change_is_not_in_the_way(outdated):
    entry = '[[accept]]\npackage = "sdk"\nfact = "default:ask.maxRetries"\nold = "2"\nnew = "5"\nreason = "fine"'
    report = outdated(retrying(2, 5, 5, 9), "ask()", **{"bundlescan.toml": entry})
    assert report.packages[0].upgrade.safe == "1.2.0"


def test_a_release_that_cannot_be_read_is_never_called_safe(outdated, registry):
    registry.fail("sdk-1.2.0.tgz", status(404))
    report = outdated(retrying(2, 2, 2), "ask()")
    assert (report.exit_code, report.packages[0].upgrade.safe) == (3, "1.0.0")


def test_the_command_names_the_change_in_the_way(outdated, repo, cli):
    outdated(retrying(2, 2, 5), "ask()")
    done = cli("outdated", cwd=repo.path)
    assert done.code == 0
    assert all(word in done.stdout for word in ("1.0.0", "1.1.0", "1.2.0", "maxRetries", "app.ts:2"))
