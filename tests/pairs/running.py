"""Runs one made-up pair of releases through the API."""

import json

import bundlescan
from tests.gate.repository import Repo
from tests.support.tarballs import tarball

VERSIONS = {"old": "1.0.0", "new": "1.0.1"}


def releases(case):
    """The files of each side. `new` lists only what differs from `old`."""
    kept = {path: text for path, text in case.get("old", {}).items() if path not in case.get("removed", ())}
    sides = {"old": case.get("old"), "new": kept | case.get("new", {})}
    return {
        side: files | {"package.json": json.dumps(json.loads(files["package.json"]) | {"version": VERSIONS[side]})}
        for side, files in sides.items()
        if files
    }


def diff(case, folder, **options):
    sides = releases(case)
    for side, files in sides.items():
        for path, text in files.items():
            (folder / side / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / side / path).write_text(text)
    return bundlescan.diff(folder / ("old" if "old" in sides else "new"), folder / "new", **options)


def gate(case, folder, registry, **options):
    lockfiles = {}
    for side, files in releases(case).items():
        name, version = json.loads(files["package.json"])["name"], VERSIONS[side]
        dist = registry.publish_tarball(name, version, tarball(name, version, files))
        locked = {"version": version, "integrity": dist["integrity"]}
        packages = {"": {"dependencies": {name: "^1.0.0"}}, f"node_modules/{name}": locked}
        lockfiles[side] = {"package-lock.json": {"lockfileVersion": 3, "packages": packages}}
    repo = Repo(folder)
    repo.commit(case["app"] | lockfiles.get("old", lockfiles["new"]))
    repo.write(lockfiles["new"])
    if case.get("command") == "audit":
        return bundlescan.audit(folder, **options)
    return bundlescan.check(folder, base="main", **options)
