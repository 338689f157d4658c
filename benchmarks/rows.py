"""What is timed. Each row yields one or more lines of the table."""

import json
import shutil
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.bench import CHECK, HERE, Bench, Timing
from benchmarks.inputs import library, write_lockfile, write_project
from benchmarks.measure import Measurement
from bundlescan.report import FORMATS

AI = "ai@7.0.0..7.0.116"
AGENT = """\
import { Agent } from "@mastra/core/agent";

const agent = new Agent({ id: "help", name: "Help", instructions: "Answer briefly.", model: "openai/gpt-5" });
export const ask = (question: string) => agent.generate(question);
"""


@dataclass
class Line:
    work: str
    timing: Timing
    target: str = ""
    peer: Measurement | None = None


def scan(spec: str, target: str, bench: Bench, warm: bool = False) -> Iterator[Line]:
    peer = bench.peer(spec)
    yield Line(f"{spec}, {'warm' if warm else 'cold'}", bench.bundlescan(spec, warm=warm), target, peer)


def bump(bench: Bench) -> Iterator[Line]:
    spec = "ai@7.0.114,7.0.116"
    bench.mirror.tarballs_of(spec)
    yield Line(f"{spec}, cold", bench.bundlescan(spec), "3x npm diff", bench.npm_diff(["ai@7.0.114", "ai@7.0.116"]))


def check_agent(bench: Bench) -> Iterator[Line]:
    project, name = bench.folder(), "@mastra/core"
    bench.mirror.tarballs_of(f"{name}@1.28.0,1.29.0")
    for folder, version in ((project / "old", "1.28.0"), (project, "1.29.0")):
        write_lockfile(
            folder, {name: (version, bench.mirror.packuments[name]["versions"][version]["dist"]["integrity"])}
        )
    (project / "agent.ts").write_text(AGENT)
    yield Line(f"check, {name} 1.28.0 to 1.29.0, cold", bench.bundlescan(*CHECK, cwd=project), "3x 0.2.2")


def check_application(bench: Bench) -> Iterator[Line]:
    project = _application(bench)
    yield Line("check, the application, cold", bench.bundlescan(*CHECK, cwd=project), "3x 0.2.2")


def _application(bench: Bench) -> Path:
    project = shutil.copytree(HERE / "application", bench.folder() / "application")
    old, new = (json.loads((each / "package-lock.json").read_text())["packages"] for each in (project / "old", project))
    bench.mirror.list_all({path.rpartition("node_modules/")[2] for path in new if path and old.get(path) != new[path]})
    return project


def commands(bench: Bench) -> Iterator[Line]:
    project = _application(bench)
    yield Line("check, the application, warm", bench.bundlescan(*CHECK, cwd=project, warm=True))
    shutil.rmtree(project / "old")
    yield Line("audit, the application, cold", bench.bundlescan("audit", cwd=project))
    yield Line("outdated, the application, cold", bench.bundlescan("outdated", cwd=project, both=False))
    for spec in ("ai@7.0.116 generateText", "@mastra/core@1.29.0 Agent.generate"):
        yield Line(f"debug {spec}, cold", bench.bundlescan("debug", *spec.split(), both=False))


def check(bench: Bench) -> Iterator[Line]:
    for bumped in (10, 100):
        write_project(project := bench.folder(), bench.mirror, 5 * bumped, bumped, source_files=50)
        yield Line(f"check, {bumped} made-up bumps, cold", bench.bundlescan(*CHECK, cwd=project), "linear")


def audit(bench: Bench) -> Iterator[Line]:
    for files in (500, 5000):
        write_project(project := bench.folder(), bench.mirror, 10, 0, files)
        shutil.rmtree(project / "old")
        yield Line(f"audit, {files} made-up files, cold", bench.bundlescan("audit", cwd=project), "linear")


def outdated(bench: Bench) -> Iterator[Line]:
    for behind in (10, 100):
        write_project(project := bench.folder(), bench.mirror, behind, behind, source_files=50)
        shutil.move(project / "old" / "package-lock.json", project / "package-lock.json")
        timing = bench.bundlescan("outdated", cwd=project, both=False)
        yield Line(f"outdated, {behind} made-up packages, cold", timing, "linear")


def formats(bench: Bench) -> Iterator[Line]:
    for spec in ("ai@7.0.0..7.0.11", AI):
        bench.mirror.tarballs_of(spec)
        for name in FORMATS:
            timing = bench.bundlescan(spec, "--all", "--format", name, warm=True, both=False)
            yield Line(f"{spec}, warm, --all as {name}", timing)


def versions(bench: Bench) -> Iterator[Line]:
    for spec in ("ai@7.0.0..7.0.11", AI):
        count = len(bench.mirror.tarballs_of(spec))
        yield Line(f"{count} versions of ai, cold", bench.bundlescan(spec), "linear, flat memory")


def file_size(bench: Bench) -> Iterator[Line]:
    for functions in (2000, 20_000):
        name, code = f"made-up-file-{functions}", library(functions, "file")
        bench.mirror.publish(name, "1.0.0", code)
        work = f"one made-up file of {len(code) / 1e6:.1f} MB, cold"
        yield Line(work, bench.bundlescan(name), "linear", bench.peer(name))


def startup(bench: Bench) -> Iterator[Line]:
    yield Line("--help", bench.bundlescan("--help", warm=True), "0.1 s")
    write_project(project := bench.folder(), bench.mirror, 500, 0, 0)
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.test", "-c", "commit.gpgsign=false"]
    for step in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *step], cwd=project, check=True)
    timing = bench.bundlescan("check", "--base", "HEAD", cwd=project, warm=True)
    yield Line("check, 500 locked, nothing bumped", timing, "0.1 s")


type Row = Callable[[Bench], Iterator[Line]]
MAIN_ROWS: dict[str, Row] = {
    "ai": partial(scan, AI, "3x"),
    "warm": partial(scan, AI, "50x", warm=True),
    "openai": partial(scan, "openai@5.0.0..5.23.2", "2x"),
    "modules": partial(scan, "@langchain/core@1.0.0..1.1.8", "1x"),
    "bundles": partial(scan, "@google/genai@1.20.0..1.30.0", "3x"),
    "minified": partial(scan, "@ax-llm/ax@16.0.7..17.0.11", "0.5x"),
    "huge": partial(scan, "@mastra/core@1.85.0", "0.3x, 1 GB"),
    "check-agent": check_agent,
    "check-application": check_application,
    "startup": startup,
}
ROWS: dict[str, Row] = MAIN_ROWS | {
    "bump": bump,
    "commands": commands,
    "check": check,
    "audit": audit,
    "outdated": outdated,
    "formats": formats,
    "versions": versions,
    "file-size": file_size,
}
