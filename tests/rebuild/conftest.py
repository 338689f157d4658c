import shutil
from pathlib import Path

import pytest

from tests.support.node import npm_install


@pytest.fixture(scope="session")
def compilers(tmp_path_factory):
    """A folder with build.cjs and the pinned compilers."""
    folder = shutil.copytree(Path(__file__).parent / "compilers", tmp_path_factory.mktemp("rebuild") / "compilers")
    npm_install(folder)
    return folder


@pytest.fixture(scope="session")
def diff(tmp_path_factory):
    """`diff(old, new)` gives the report on two package folders."""
    from bundlescan import api

    cache = tmp_path_factory.mktemp("cache")
    return lambda old, new: api.diff(old, new, cache_dir=cache, offline=True, jobs=1).packages[0]
