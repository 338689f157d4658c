"""Asks the libraries inside the installed npm what npm would do."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest


def ask_npm(script, data):
    """Runs the body of an async function that has `data` and npm's own `require`, and gives what it returns."""
    npm = shutil.which("npm") or pytest.skip("needs Node.js and npm")
    program = f"""
        const load = require("module").createRequire({json.dumps(str(Path(npm).resolve()))});
        const data = JSON.parse(require("fs").readFileSync(0, "utf8"));
        (async require => {{ {script} }})(load).then(result => console.log(JSON.stringify(result)));
    """
    done = subprocess.run(["node", "-e", program], input=json.dumps(data), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
