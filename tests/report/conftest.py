import shutil
from pathlib import Path

import pytest

from tests.support.node import npm_install


@pytest.fixture(scope="session")
def node_tools(tmp_path_factory):
    """A folder with the browser driver, and the package that carries the SARIF schema."""
    folder = shutil.copytree(Path(__file__).parent / "tools", tmp_path_factory.mktemp("report") / "tools")
    npm_install(folder)
    return folder
