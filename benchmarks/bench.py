"""Runs bundlescan, another installed bundlescan and the peers against the mirror."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.inputs import write_project
from benchmarks.measure import Measurement, measure
from benchmarks.mirror import Mirror

HERE = Path(__file__).parent
CHECK = "check", "--old", "old/package-lock.json", "--new", "package-lock.json"
# tar reports each pattern that matches nothing, and most packages lack one of the three.
PEER = """
ls | xargs -P2 -I@ sh -c 'mkdir "$0/@" && tar -xzf @ -C "$0/@" --wildcards "*.js" "*.mjs" "*.cjs" 2>/dev/null' "$1"
ast-grep scan -j2 -r "$2" --json=stream "$1"
"""


@dataclass
class Timing:
    ours: Measurement
    other: Measurement | None


class Bench:
    def __init__(self, mirror: Mirror, scratch: Path, repeats: int, other: Path | None) -> None:
        self.mirror = mirror
        self._scratch, self._repeats, self._other = scratch, repeats, other
        self._caches: dict[str, Path] = defaultdict(self.folder)
        """One for each program, so that a warm row finds what the row before it left."""
        self._peers: dict[str, Measurement] = {}
        self._env = {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.folder()),
            "npm_config_registry": mirror.url,
            "npm_config_update_notifier": "false",
        }
        write_project(project := self.folder(), mirror, locked=1, bumped=1, source_files=1)
        self.bundlescan(*CHECK, cwd=project)  # so that Python's bytecode is written before anything is timed

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def bundlescan(self, *arguments: str, warm: bool = False, cwd: Path | None = None, both: bool = True) -> Timing:
        """That of this checkout, and the other one. For a warm row, an untimed run fills the cache."""

        def timed(program: Sequence[str], env: dict[str, str]) -> Measurement:
            cache, command, folder = self._caches[program[0]], [*program, *arguments], cwd or self.folder()
            env = {**self._env, **env, "BUNDLESCAN_CACHE_DIR": str(cache)}
            if warm:
                subprocess.run(command, cwd=folder, env=env, stdout=subprocess.DEVNULL, check=False)
            return self._measure(command, folder, env, None if warm else cache)

        ours = timed(
            [sys.executable, "-c", "from bundlescan.cli import main; main()"], {"PYTHONPATH": str(HERE.parent)}
        )
        return Timing(ours, timed([str(self._other)], {}) if self._other and both else None)

    def peer(self, spec: str) -> Measurement:
        if spec not in self._peers:
            tarballs, unpacked = self.folder(), self.folder()
            for number, data in enumerate(self.mirror.tarballs_of(spec)):
                (tarballs / f"{number}.tgz").write_bytes(data)
            command = ["sh", "-c", PEER, "peer", str(unpacked), str(HERE / "peer-rules.yml")]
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

        # A warm run is so short that it needs more repeats, and can afford them.
        return measure(start, self._repeats if emptied else max(self._repeats, 7))
