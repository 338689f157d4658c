import os
import platform
import tempfile
from pathlib import Path

import click

from benchmarks.bench import Bench
from benchmarks.measure import Measurement
from benchmarks.mirror import Mirror
from benchmarks.rows import MAIN_ROWS, ROWS, Line

COLUMNS = "Work", "Time", "CPU", "Memory", "Exit", "Peer", "Times faster", "Other", "Times faster", "Target"


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--repeats", default=3, type=click.IntRange(min=1), help="Timed runs of each; the median counts.")
@click.option(
    "--beside",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The executable of another installed bundlescan, to be timed too.",
)
def main(rows: tuple[str, ...], repeats: int, beside: Path | None) -> None:
    """Prints a Markdown table of ROWS, or of the first ten. The peer is tar and ast-grep, from the `dev` extra."""
    click.echo(f"{os.process_cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, ", nl=False)
    click.echo(f"median of {repeats}\n\n| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    with Mirror() as mirror, tempfile.TemporaryDirectory() as scratch:
        bench = Bench(mirror, Path(scratch), repeats, beside and beside.absolute())
        for name in rows or MAIN_ROWS:
            for line in ROWS[name](bench):
                click.echo(f"| {' | '.join(cells(line))} |")


def cells(line: Line) -> list[str]:
    ours, peer = line.timing.ours, line.peer
    if peer and peer.exit_code:
        raise click.ClickException(f"the peer of '{line.work}' ended with code {peer.exit_code}")

    def beside(other: Measurement | None) -> list[str]:
        if not other:
            return ["", ""]
        return [f"{other.seconds:.2f} s (CPU {other.cpu_seconds:.2f})", f"{other.seconds / ours.seconds:.1f}"]

    own = [f"{ours.seconds:.2f} s", f"{ours.cpu_seconds:.2f} s", f"{ours.peak_bytes >> 20} MiB", str(ours.exit_code)]
    return [line.work, *own, *beside(peer), *beside(line.timing.other), line.target]


main()
