import os

import pytest
from hypothesis import settings

from bundlescan.pipeline import Scanner, Settings
from tests.support.command import run
from tests.support.registry import Registry

settings.register_profile("quick", derandomize=True, deadline=None, database=None)
settings.register_profile("long", deadline=None, max_examples=20_000)
settings.load_profile("quick")

_OUTSIDE_SETTINGS = (
    *("npm_config_", "pnpm_config_", "yarn_", "bun_config_", "xdg_config_"),
    *("bundlescan_", "github_", "gitlab_", "ci_"),
)


@pytest.fixture
def isolated(tmp_path_factory, monkeypatch):
    """An empty home, cache and working folder, and none of this machine's npm, proxy or CI settings. Gives the home."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.lower().startswith(_OUTSIDE_SETTINGS) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("npm_config_globalconfig", str(home / "global-npmrc"))
    monkeypatch.setenv("BUNDLESCAN_CACHE_DIR", str(home / "cache"))
    monkeypatch.chdir(tmp_path_factory.mktemp("project"))
    return home


@pytest.fixture
def registry(isolated, monkeypatch):
    """An empty loopback registry, configured as the default one in the user's .npmrc."""
    monkeypatch.setenv("BUNDLESCAN_RETRY_WAIT", "0.01")
    with Registry() as server:
        (isolated / ".npmrc").write_text(f"registry={server.url}\n")
        yield server


@pytest.fixture
def scanner(registry):
    return Scanner(Settings(jobs=1))


@pytest.fixture
def cli(registry):
    """`cli("sdk@1.0.0", "--format", "json", cwd=...)` against `registry`, giving .code, .stdout, .stderr and .json."""
    return run


@pytest.fixture(scope="session")
def real_cache(tmp_path_factory):
    """One cache for all tests marked `real`, so that each tarball is fetched once."""
    return tmp_path_factory.mktemp("real-cache")
