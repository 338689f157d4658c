from types import SimpleNamespace

import pytest

from bundlescan.cli import main
from tests.gate.sdks import client


@pytest.fixture
def sdk(registry):
    """`ask.maxRetries` is 2 in sdk@1.0.0 and 1.0.1, and 5 from 1.1.0 on."""
    for version, retries in (("1.0.0", 2), ("1.0.1", 2), ("1.1.0", 5)):
        readme = (
            "# ask\n\n`maxRetries`: how often to try again. Default: 2.\n\n`quiet` hides the log.\n"
            if retries == 2
            else ""
        )
        registry.publish("sdk", version, {"index.js": client(retries), "README.md": readme}, type="module")
    return registry


@pytest.fixture
def call(registry, capfd, monkeypatch):
    """Runs the command line in this process, which is many times faster than `cli`."""
    for name in ("COLUMNS", "FORCE_COLOR", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main(list(map(str, arguments)))
        stdout, stderr = capfd.readouterr()
        return SimpleNamespace(code=end.value.code, stdout=stdout, stderr=stderr, words=" ".join(stdout.split()))

    return run
