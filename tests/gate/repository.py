"""A real git repository with an npm project in it."""

import json
import subprocess


class Repo:
    def __init__(self, path):
        self.path = path
        path.mkdir(exist_ok=True)
        self.git("init", "-b", "main")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"]
        done = subprocess.run(["git", *identity, *map(str, arguments)], cwd=self.path, capture_output=True, check=True)
        return done.stdout.decode().strip()

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=2))

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Change")
        return self.git("rev-parse", "HEAD")


def lock(installed):
    """A package-lock.json from {folder: version or entry}. Each folder depends on what is installed right in it.

    `a>b` is short for node_modules/a/node_modules/b, and `web:a` for web/node_modules/a.
    """
    packages = {"": {}}
    for place, entry in installed.items():
        workspace, _, names = place.rpartition(":")
        path = workspace
        for name in names.split(">"):
            packages.setdefault(path, {}).setdefault("dependencies", {})[name] = "*"
            path = f"{path}/node_modules/{name}".lstrip("/")
        packages.setdefault(path, {}).update({"version": entry} if isinstance(entry, str) else entry)
    return {"lockfileVersion": 3, "packages": packages}


def pnpm_9(reference, name="sdk", integrity="sha512-a"):
    """A pnpm-lock.yaml whose root has one dependency."""
    return f"""lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      '{name}': {{specifier: '*', version: '{reference}'}}
packages:
  '{name}@{reference}':
    resolution: {{integrity: {integrity}}}
snapshots:
  '{name}@{reference}': {{}}
"""
