"""What is timed. Each row yields one or more lines of the table."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.inputs import library, write_project
from benchmarks.measure import Measurement, measure
from benchmarks.mirror import Mirror
from bundlescan.report import FORMATS

AI = "ai@7.0.0..7.0.116"
# tar reports each pattern that matches nothing, and most packages lack one of the three.
PEER = """
ls | xargs -P2 -I@ sh -c 'mkdir "$0/@" && tar -xzf @ -C "$0/@" --wildcards "*.js" "*.mjs" "*.cjs" 2>/dev/null' "$1"
ast-grep scan -j2 -r "$2" --json=stream "$1"
"""


@dataclass
class Line:
    work: str
    ours: Measurement
    target: str = ""
    peer: Measurement | None = None


class Bench:
    def __init__(self, mirror: Mirror, scratch: Path, repeats: int) -> None:
        self.mirror = mirror
        self._scratch = scratch
        self._repeats = repeats
        self._peers: dict[str, Measurement] = {}
        self._env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.folder()),
            "npm_config_registry": mirror.url,
            "npm_config_update_notifier": "false",
        }

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def ours(self, *arguments: str, warm: bool = False, cwd: Path | None = None) -> Measurement:
        """An untimed run comes first. It fills the mirror and, for a warm row, the cache."""
        cache = self.folder()
        env = {**self._env, "BUNDLESCAN_CACHE_DIR": str(cache)}
        command, cwd = ["bundlescan", *arguments], cwd or self.folder()
        subprocess.run(command, cwd=cwd, env=env, stdout=subprocess.DEVNULL, check=False)
        return self._measure(command, cwd, env, None if warm else cache)

    def peer(self, spec: str) -> Measurement:
        if spec not in self._peers:
            tarballs, unpacked = self.folder(), self.folder()
            for number, data in enumerate(self.mirror.tarballs_of(spec)):
                (tarballs / f"{number}.tgz").write_bytes(data)
            command = ["sh", "-c", PEER, "peer", str(unpacked), str(Path(__file__).with_name("peer-rules.yml"))]
            self._peers[spec] = self._measure(command, tarballs, self._env, unpacked)
        return self._peers[spec]

    def npm_diff(self, specs: Sequence[str]) -> Measurement:
        cache = self.folder()
        command = ["npm", "diff", f"--cache={cache}", *(f"--diff={spec}" for spec in specs)]
        return self._measure(command, self.folder(), self._env, cache)

    def _measure(self, command: Sequence[str], cwd: Path, env: dict[str, str], emptied: Path | None) -> Measurement:
        def start() -> subprocess.Popen[bytes]:
            if emptied:
                shutil.rmtree(emptied)
                emptied.mkdir()
            return subprocess.Popen(command, cwd=cwd, env=env, stdout=subprocess.DEVNULL)

        return measure(start, self._repeats)


def scan(spec: str, target: str, bench: Bench, warm: bool = False) -> Iterator[Line]:
    peer = bench.peer(spec)
    yield Line(f"{spec}, {'warm' if warm else 'cold'}", bench.ours(spec, warm=warm), target, peer)


def bump(bench: Bench) -> Iterator[Line]:
    spec = "ai@7.0.114,7.0.116"
    bench.mirror.tarballs_of(spec)
    yield Line(f"{spec}, cold", bench.ours(spec), "3x npm diff", bench.npm_diff(["ai@7.0.114", "ai@7.0.116"]))


def check(bench: Bench) -> Iterator[Line]:
    for bumped in (10, 100):
        write_project(project := bench.folder(), bench.mirror, 5 * bumped, bumped, source_files=50)
        result = bench.ours("check", "--old", "old/package-lock.json", "--new", "package-lock.json", cwd=project)
        yield Line(f"check, {bumped} made-up bumps, cold", result, "linear")


def audit(bench: Bench) -> Iterator[Line]:
    for files in (500, 5000):
        write_project(project := bench.folder(), bench.mirror, 10, 0, files)
        shutil.rmtree(project / "old")
        yield Line(f"audit, {files} made-up files, cold", bench.ours("audit", cwd=project), "linear")


def formats(bench: Bench) -> Iterator[Line]:
    bench.mirror.tarballs_of(AI)
    for name in FORMATS:
        yield Line(f"{AI}, warm, --all as {name}", bench.ours(AI, "--all", "--format", name, warm=True))


def versions(bench: Bench) -> Iterator[Line]:
    for spec in ("ai@7.0.0..7.0.11", AI):
        yield Line(
            f"{len(bench.mirror.tarballs_of(spec))} versions of ai, cold", bench.ours(spec), "linear, flat memory"
        )


def file_size(bench: Bench) -> Iterator[Line]:
    for functions in (2000, 20_000):
        name, code = f"made-up-file-{functions}", library(functions, "file")
        bench.mirror.publish(name, "1.0.0", code)
        yield Line(f"one made-up file of {len(code) / 1e6:.1f} MB, cold", bench.ours(name), "linear", bench.peer(name))


def startup(bench: Bench) -> Iterator[Line]:
    yield Line("--help", bench.ours("--help"), "0.2 s")
    write_project(project := bench.folder(), bench.mirror, 500, 0, 0)
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.test", "-c", "commit.gpgsign=false"]
    for step in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *step], cwd=project, check=True)
    yield Line("check, 500 locked, nothing bumped", bench.ours("check", "--base", "HEAD", cwd=project), "0.2 s")


ROWS: dict[str, Callable[[Bench], Iterator[Line]]] = {
    "ai": partial(scan, AI, "4x"),
    "warm": partial(scan, AI, "20x", warm=True),
    "openai": partial(scan, "openai@5.0.0..5.23.2", "3x"),
    "bump": bump,
    "minified": partial(scan, "@ax-llm/ax@16.0.7..17.0.11", "1x"),
    "huge": partial(scan, "@mastra/core@1.85.0", "1x"),
    "one-file": partial(scan, "@anthropic-ai/claude-agent-sdk@0.1.77", "1x"),
    "check": check,
    "audit": audit,
    "formats": formats,
    "versions": versions,
    "file-size": file_size,
    "startup": startup,
}
