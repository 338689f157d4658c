"""What only a process of its own can show: pipes, terminals, shells and start-up."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.command import COMMAND


def test_a_closed_pipe_keeps_the_verdict(sdk):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, "sdk@1"], stdout=writer, stderr=subprocess.PIPE, timeout=60)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_report_that_cannot_be_written_is_no_pass(sdk, call):
    result = call("sdk", "-o", "/dev/full")
    assert (result.code, result.stderr) == (3, "bundlescan: error: cannot write /dev/full: No space left on device\n")


def test_progress_goes_to_a_terminal_and_not_into_the_report(sdk, call):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with subprocess.Popen([*COMMAND, "sdk@1"], stdout=subprocess.PIPE, stderr=theirs, env=environment) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal's output with EIO
            while chunk := os.read(ours, 4096):
                shown += chunk
        report = process.stdout.read().decode()
    os.close(ours)
    assert b"3/3" in shown
    assert report == call("sdk@1").stdout


@pytest.mark.parametrize("arguments", [["--help"], ["check", "--help"], ["--version"]])
def test_help_loads_no_library_but_click(arguments):
    """This is what keeps it under 0.2 s."""
    command = [sys.executable, "-X", "importtime", "-m", "bundlescan", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert not loaded & {"bundlescan.api", "jinja2", "msgspec", "rich", "tree_sitter", "urllib3", "yaml"}
    assert max(map(len, done.stdout.splitlines())) <= 80


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ch", "check"), ("sdk --for", "--format"), ("check --format sa", "sarif"), ("sdk --fail-on ha", "hazard")],
)
def test_bash_completes_commands_options_and_values(isolated, typed, offered):
    script = f"""
        eval "$(bundlescan completion bash)"
        COMP_WORDS=(bundlescan {typed}) COMP_CWORD={len(typed.split())}
        _bundlescan_completion bundlescan
        echo "${{COMPREPLY[@]}}"
    """
    program = isolated / "bundlescan"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m bundlescan "$@"\n')
    program.chmod(0o755)
    environment = {**os.environ, "PATH": f"{isolated}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == ([offered], "")
