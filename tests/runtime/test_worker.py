import os
import subprocess
import sys
from functools import partial

import pytest

from bundlescan.runtime.stack import STACK_BYTES, on_deep_stack
from bundlescan.runtime.worker import Worker


def test_a_script_without_a_main_guard_is_not_run_again(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from functools import partial\n"
        "from bundlescan.runtime.worker import Worker\n"
        "print('started', flush=True)\n"
        "print(Worker(partial(partial, pow, 2)).ask(5, 60))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("started\n32\n", "")


def test_no_module_is_imported_from_the_working_folder(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit(9)")
    monkeypatch.chdir(tmp_path)
    assert Worker(partial(partial, pow, 2)).ask(3, 60) == 8


@pytest.mark.skipif(sys.platform == "win32", reason="signal 0 asks whether a process is there")
def test_the_process_ends_with_its_object():
    worker = Worker(partial(partial, eval))
    process = worker.ask("os.getpid()", 60)
    del worker
    with pytest.raises(ProcessLookupError):
        os.kill(process, 0)


def test_endless_recursion_through_c_is_an_error_on_a_stack_that_windows_allows():
    def recurse():
        return next(map(lambda _: recurse(), [0]))  # noqa: C417

    assert STACK_BYTES < 0x10000000
    with pytest.raises(RecursionError):
        on_deep_stack(recurse)
