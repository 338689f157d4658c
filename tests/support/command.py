"""Runs the command line as a user would, in a process of its own."""

import json
import subprocess
import sys
from dataclasses import dataclass

COMMAND = [sys.executable, "-c", "from bundlescan.cli import main; main()"]


@dataclass
class Result:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def output(self):
        return self.stdout + self.stderr


def run(*arguments, **options):
    """Keywords go to `subprocess.run`. A traceback fails the test."""
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return Result(done.returncode, done.stdout, done.stderr)
