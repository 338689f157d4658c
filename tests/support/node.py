"""The installed npm: what its own libraries would do, and the tools that tests need."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest


def _npm():
    return shutil.which("npm") or pytest.fail("needs Node.js and npm")


def npm_install(folder):
    """Installs what the folder's package.json names, with scripts off."""
    command = [_npm(), "install", "--ignore-scripts", "--no-audit", "--no-fund"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


def ask_npm(script, data):
    """Runs the body of an async function that has `data` and npm's own `require`, and gives what it returns."""
    program = f"""
        const load = require("module").createRequire({json.dumps(str(Path(_npm()).resolve()))});
        const data = JSON.parse(require("fs").readFileSync(0, "utf8"));
        (async require => {{ {script} }})(load).then(result => console.log(JSON.stringify(result)));
    """
    done = subprocess.run(["node", "-e", program], input=json.dumps(data), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
