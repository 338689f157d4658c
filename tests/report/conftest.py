import shutil
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def node_tools(tmp_path_factory):
    """A folder with the browser driver, and the package that carries the SARIF schema."""
    npm = shutil.which("npm") or pytest.fail("needs Node.js and npm")
    folder = shutil.copytree(Path(__file__).parent / "tools", tmp_path_factory.mktemp("report") / "tools")
    flags = ["--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund", "--prefer-offline"]
    installed = subprocess.run([npm, "install", *flags], cwd=folder, capture_output=True, text=True, timeout=300)
    assert installed.returncode == 0, installed.stderr
    return folder
