import os
import platform
import tempfile
from pathlib import Path

import click

from benchmarks.mirror import Mirror
from benchmarks.rows import ROWS, Bench, Line


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--repeats", default=3, type=click.IntRange(min=1), help="Timed runs of each; the median counts.")
def main(rows: tuple[str, ...], repeats: int) -> None:
    """Prints a Markdown table of ROWS, or of all. The peer is tar and ast-grep, from the `dev` extra."""
    cores = len(os.sched_getaffinity(0))
    click.echo(f"{cores} cores, {platform.machine()}, Python {platform.python_version()}, median of {repeats}\n")
    click.echo("| Work | bundlescan | Memory | Exit | Peer | Its memory | Times faster | Target |\n" + "|---" * 8 + "|")
    with Mirror() as mirror, tempfile.TemporaryDirectory() as scratch:
        bench = Bench(mirror, Path(scratch), repeats)
        for name in rows or ROWS:
            for line in ROWS[name](bench):
                click.echo(f"| {' | '.join(cells(line))} |")


def cells(line: Line) -> list[str]:
    ours, peer = line.ours, line.peer
    if peer and peer.exit_code:
        raise click.ClickException(f"the peer of '{line.work}' ended with code {peer.exit_code}")
    beside = (
        [f"{peer.seconds:.2f} s", f"{peer.peak_bytes >> 20} MiB", f"{peer.seconds / ours.seconds:.1f}"]
        if peer
        else [""] * 3
    )
    return [
        line.work,
        f"{ours.seconds:.2f} s",
        f"{ours.peak_bytes >> 20} MiB",
        str(ours.exit_code),
        *beside,
        line.target,
    ]


main()
