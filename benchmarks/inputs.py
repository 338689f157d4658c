"""Made-up packages and projects of any size."""

import json
from pathlib import Path

from tests.support.registry import Registry


def library(functions: int, seed: str, retries: int = 2) -> str:
    """Every function's text differs, so that no cache by content shortens the work."""
    return "".join(
        f"""
const TIMEOUT_{n} = {n + 1} * 1000;
function send{n}(url, options) {{
  const timeout = options.timeout ?? TIMEOUT_{n};
  return fetch("{seed}/" + url, {{ signal: AbortSignal.timeout(timeout) }});
}}
export async function call{n}(url, {{ maxRetries = {retries if n == 0 else 2}, ...rest }} = {{}}) {{
  for (let attempt = 0; attempt <= maxRetries; attempt++) {{
    const response = await send{n}(url, rest);
    if (response.ok) return "{seed}";
  }}
}}"""
        for n in range(functions)
    )


def write_lockfile(folder: Path, locked: dict[str, tuple[str, str]]) -> None:
    """With a package.json that depends on all of `locked`, which holds each name's version and integrity."""
    manifest = {"name": "app", "dependencies": dict.fromkeys(locked, "^1.0.0")}
    packages = {f"node_modules/{name}": {"version": v, "integrity": hash_} for name, (v, hash_) in locked.items()}
    lockfile = {"lockfileVersion": 3, "packages": {"": manifest, **packages}}
    folder.mkdir(exist_ok=True)
    (folder / "package.json").write_text(json.dumps(manifest))
    (folder / "package-lock.json").write_text(json.dumps(lockfile, indent=2))


def write_project(folder: Path, registry: Registry, locked: int, bumped: int, source_files: int) -> None:
    """A project with `old/package-lock.json` and `package-lock.json`. One bump in ten changes a default."""
    dists = {}
    for n in range(locked):
        name = f"made-up-{n}"
        dists[name] = [registry.publish(name, "1.0.0", library(50, name))]
        if n < bumped:
            dists[name].append(registry.publish(name, "1.1.0", library(51, name, retries=2 if n % 10 else 3)))
    for place, side in ((folder / "old", 0), (folder, -1)):
        write_lockfile(
            place,
            {
                name: ("1.0.0" if each[side] is each[0] else "1.1.0", each[side]["integrity"])
                for name, each in dists.items()
            },
        )
    for n in range(source_files):
        path = folder / "src" / str(n // 100) / f"module{n}.ts"
        path.parent.mkdir(parents=True, exist_ok=True)
        use = f'import {{ call0 as call }} from "made-up-{n % 10}";\nawait call("/{n}", {{ timeout: 5 }});\n'
        path.write_text(use + library(5, str(n)))
