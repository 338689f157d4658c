"""Where reports and messages go."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TextIO

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.report import FORMATS, Format, View, render
from bundlescan.report.text import clip, printable

if TYPE_CHECKING:
    import rich.progress

    from bundlescan.model.report import Report
    from bundlescan.pipeline import Progress

_SUFFIXES: dict[str, Format] = {
    ".json": "json",
    ".md": "markdown",
    ".csv": "csv",
    ".html": "html",
    ".htm": "html",
    ".sarif": "sarif",
    ".sarif.json": "sarif",
}


class Destination(NamedTuple):
    format: Format
    path: Path | None
    """None is stdout."""


def destinations_of(formats: Sequence[Format], outputs: Sequence[str]) -> list[Destination]:
    """A plain FILE takes the next `--format`, or else the one that its name implies. The format left goes to stdout."""
    unused, destinations, stdout_is_free = list(formats), [], True
    for output in outputs:
        prefix, _, rest = output.partition("=")
        if chosen := next((format for format in FORMATS if format == prefix and rest), None):
            output = rest
        else:
            stdout_is_free = False
            chosen = unused.pop(0) if unused else _SUFFIXES.get(_suffix(output), "table")
        destinations.append(Destination(chosen, None if output == "-" else _writable(Path(output))))
    destinations += [Destination(format, None) for format in unused]
    if stdout_is_free and all(destination.path for destination in destinations):
        destinations.append(Destination("table", None))
    places = [destination.path.resolve() if destination.path else None for destination in destinations]
    if len(set(places)) < len(places):
        raise UsageError("two formats would go to one place: give each its own file with --output FORMAT=FILE")
    return destinations


def _suffix(name: str) -> str:
    return ".sarif.json" if name.lower().endswith(".sarif.json") else Path(name).suffix.lower()


def _writable(path: Path) -> Path:
    """Checked before the scan, so that a typo does not cost its time."""
    if path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder")
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError(f"cannot write {path}: permission denied")
    return path


def deliver(report: Report, destinations: Sequence[Destination], show_all: bool) -> int:
    """Writes each format, files first, and returns the exit code."""
    for format, path in sorted(destinations, key=lambda destination: destination.path is None):
        view = View() if path else terminal_view()
        text = render(report, format, show_all=show_all, width=view.width, color=view.color)
        if path:
            _write_file(path, text)
        else:
            write_stdout(text)
    if not (Destination("table", None) in destinations and sys.stdout.isatty()):
        _say_first_gap(report)
    return report.exit_code


def _say_first_gap(report: Report) -> None:
    from bundlescan.report.wording import gap_in_words

    if gaps := [gap_in_words(package, gap) for package in report.packages for gap in package.gaps]:
        say(f"not read: {gaps[0]}" + (f" (and {len(gaps) - 1} more in the report)" if gaps[1:] else ""))


def terminal_view() -> View:
    forced = os.environ.get("FORCE_COLOR", "0") not in ("", "0")
    color = not os.environ.get("NO_COLOR") and (forced or _is_terminal(sys.stdout))
    return View(width=min(max(_columns(sys.stdout), 40), 200), color=color)


def _columns(stream: TextIO) -> int:
    with suppress(KeyError, ValueError):
        return int(os.environ["COLUMNS"])
    with suppress(OSError, AttributeError):
        return os.get_terminal_size(stream.fileno()).columns or 80
    return 80


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def write_stdout(text: str) -> None:
    """A reader that hangs up early, as `head` does, changes nothing about the verdict."""
    if sys.stdout is None:
        raise UnavailableError("cannot write the report: stdout is closed")
    try:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        _discard(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise UnavailableError(f"cannot write the report: {error.strerror}") from error


def _discard(stream: TextIO) -> None:
    """Python flushes once more on exit, and would then complain and change the exit code."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _write_file(path: Path, text: str) -> None:
    """In place, since the file may be a device or a step summary that the runner holds."""
    try:
        path.write_bytes(text.encode())
    except OSError as error:
        raise UnavailableError(f"cannot write {path}: {error.strerror}") from error


def say(message: str) -> None:
    """Every line starts with our name, so that no line of a message can pass for a CI command."""
    _write_stderr("".join(f"bundlescan: {printable(line)}\n" for line in message.split("\n")))


def _write_stderr(text: str) -> None:
    if sys.stderr is not None:
        try:
            sys.stderr.write(text)
            sys.stderr.flush()
        except OSError:
            _discard(sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """One line on a terminal, wiped at the end. It has no thread of its own, since the pipeline forks."""
    with ExitStack() as stack:
        start = cache(lambda: stack.enter_context(_bar()))  # a run with nothing to fetch does not pay for rich

        def show(done: int, total: int, label: str) -> None:
            bar = start()
            bar.update(bar.task_ids[0], completed=done, total=total, description=clip(label, 48), refresh=True)

        yield show if _is_terminal(sys.stderr) else None


def _bar() -> rich.progress.Progress:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    bar = Progress(
        BarColumn(20),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("", total=None)
    return bar
