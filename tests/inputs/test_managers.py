"""What is particular to one package manager: each test moves a direct dependency in a way that is easy to miss."""

import json

import pytest

from bundlescan.errors import UsageError
from bundlescan.gate.bumps import diff_lockfiles
from bundlescan.inputs.changes import between_files, since_base
from bundlescan.inputs.config import Config
from bundlescan.inputs.project import Tree
from tests.gate.repository import Repo, pnpm_9


@pytest.fixture
def repo(tmp_path, isolated):
    return Repo(tmp_path / "repo")


def summary(change):
    bumps = [bump for pair in change.pairs for bump in diff_lockfiles(pair.old, pair.new).bumps]
    return [(str(bump.old), bump.new.version, [tuple(edge) for edge in bump.workspaces]) for bump in bumps]


def bumps(repo, before, after):
    repo.commit(before)
    repo.git("checkout", "-b", "Feat/one")
    repo.commit(after)
    return summary(since_base(repo.path, None, Config(repo.path / "bundlescan.toml")))


MOVED = [("sdk@1.0.0", "2.0.0", [(".", "sdk")])]


def pnpm_13(projects, packages):
    projects = {folder: {"dependencies": references} for folder, references in projects.items()}
    return json.dumps({"lockfileVersion": "13.0", "projects": projects, "packages": packages}, indent="\t")


@pytest.mark.parametrize("first", ["", "---\nlockfileVersion: '9.0'\nimporters:\n  .: {}\n---\n"])
def test_pnpm_moves_to_version_13(repo, first):
    after = first + pnpm_13({".": {"sdk": "2.0.0"}}, {"sdk@2.0.0": {}})
    assert bumps(repo, {"pnpm-lock.yaml": pnpm_9("1.0.0")}, {"pnpm-lock.yaml": after}) == MOVED


def test_pnpm_13_gives_each_project_the_snapshot_with_its_own_peer(repo):
    versions = {"a": "1.0.0", "b": "2.0.0"}
    snapshots = [{"peerDependencies": {"sdk": {"version": version}}} for version in versions.values()]
    packages = {
        "sdk@1.0.0": {},
        "sdk@2.0.0": {},
        "plug@1.0.0": {"peerDependencies": {"sdk": "*"}, "snapshots": snapshots},
    }
    projects = {folder: {"plug": "1.0.0", "sdk": version} for folder, version in versions.items()}
    repo.write({"pnpm-lock.yaml": pnpm_13(projects, packages)})
    lockfile = Tree.of_folder(repo.path).load("pnpm-lock.yaml")
    for folder, version in versions.items():
        assert lockfile.packages[lockfile.workspaces[folder]["plug"]].dependencies == {"sdk": f"sdk@{version}"}


def test_a_branch_lockfile_is_compared_with_the_shared_one_and_is_the_one_in_use(repo):
    before = {"pnpm-lock.yaml": pnpm_9("1.0.0"), "pnpm-lock.earlier.yaml": pnpm_9("2.0.0")}
    assert bumps(repo, before, {"pnpm-lock.feat!one.yaml": pnpm_9("2.0.0")}) == MOVED
    assert Tree.around(repo.path).lockfiles_in_use(".", Config()) == ["pnpm-lock.feat!one.yaml"]
    repo.git("checkout", "main")
    assert Tree.around(repo.path).lockfiles_in_use(".", Config()) == ["pnpm-lock.yaml"]


def test_a_named_registry_is_a_registry(repo):
    assert bumps(repo, {"pnpm-lock.yaml": pnpm_9("work:1.0.0")}, {"pnpm-lock.yaml": pnpm_9("work:2.0.0")}) == MOVED
    [package] = Tree.around(repo.path).load("pnpm-lock.yaml").packages.values()
    assert (package.registry, package.origin) == ("work", None)


def test_a_new_version_that_is_not_understood_is_an_error(repo):
    with pytest.raises(UsageError, match="sdk@plugin:two, a kind of version"):
        bumps(repo, {"pnpm-lock.yaml": pnpm_9("1.0.0")}, {"pnpm-lock.yaml": pnpm_9("plugin:two")})


def berry(asked, *versions):
    """The root asks for `asked`, and `kit` for sdk 0.1.0."""
    entries = {"app@workspace:.": {"kit": "npm:1.0.0", "sdk": asked}, "kit@npm:1.0.0": {"sdk": "npm:0.1.0"}}
    entries |= {f"sdk@npm:{version}": {} for version in versions}
    return "__metadata:\n  version: 10\n" + "".join(
        f'"{key}":\n  version: 0\n  resolution: "{key}"\n  dependencies: {json.dumps(needs)}\n'
        for key, needs in entries.items()
    )


@pytest.mark.parametrize(
    ("asked", "settings"), [("catalog:", "catalog:\n  sdk: {}"), ("catalog:x", "catalogs:\n  x:\n    sdk: {}")]
)
def test_a_yarn_catalog_moves_between_locked_versions(repo, asked, settings):
    before = {"yarn.lock": berry(asked, "0.1.0", "1.0.0", "2.0.0"), ".yarnrc.yml": settings.format("1.0.0")}
    assert bumps(repo, before, {".yarnrc.yml": settings.format("2.0.0")}) == MOVED


@pytest.mark.parametrize("pattern", ["sdk@npm:*", "sdk@*", "app/sdk", "sdk"])
def test_each_resolution_applies_to_its_own_dependent(repo, pattern):
    def side(version):
        resolutions = {"kit/sdk": "0.2.0", pattern: version, "other/sdk": "0.1.0"}
        return {"yarn.lock": berry("npm:*", "0.1.0", "0.2.0", version), "package.json": {"resolutions": resolutions}}

    assert bumps(repo, side("1.0.0"), side("2.0.0")) == MOVED
    lockfile = Tree.around(repo.path).load("yarn.lock")
    assert lockfile.packages["kit@npm:1.0.0"].dependencies == {"sdk": "sdk@npm:0.2.0"}


def test_a_copy_of_yarn_lock_without_its_catalog_is_resolved_or_refused(repo):
    repo.write({"old": berry("catalog:", "0.1.0", "1.0.0"), "new": berry("catalog:", "0.1.0", "2.0.0")})
    assert summary(between_files(repo.path, repo.path / "old", repo.path / "new", Config())) == MOVED
    repo.write({"new": berry("catalog:", "0.1.0", "2.0.0", "3.0.0")})
    with pytest.raises(UsageError, match="sdk@catalog: could be any of 2 entries"):
        between_files(repo.path, repo.path / "old", repo.path / "new", Config())


@pytest.mark.parametrize("pattern", ["{apps,libs}/*", "./apps/*/", "**", "@(apps|libs)/a", "apps/{a..c}"])
def test_workspace_patterns(repo, pattern):
    def side(version):
        return {
            "yarn.lock": f'# yarn lockfile v1\nsdk@{version}:\n  version "{version}"\n',
            "package.json": {"workspaces": [pattern]},
            "apps/a/package.json": {"dependencies": {"sdk": version}},
        }

    assert bumps(repo, side("1.0.0"), side("2.0.0")) == [("sdk@1.0.0", "2.0.0", [("apps/a", "sdk")])]


def test_deno_locks_jsr_packages_and_addresses_too(repo):
    def side(version):
        document = {
            "version": "5",
            "specifiers": {"jsr:@team/kit@*": version, "npm:sdk@*": version},
            "jsr": {f"@team/kit@{version}": {"integrity": "ab", "dependencies": ["npm:sdk"]}},
            "npm": {f"sdk@{version}": {"integrity": "sha512-a"}},
            "remote": {f"https://cdn.example.test/lib@{version}/{file}": "cd" for file in ("a.js", "b.js")},
        }
        return {"deno.lock": document}

    assert bumps(repo, side("1.0.0"), side("2.0.0")) == [
        ("@jsr/team__kit@1.0.0", "2.0.0", [(".", "@team/kit")]),
        ("cdn.example.test/lib@1.0.0", "2.0.0", []),
        ("sdk@1.0.0", "2.0.0", []),
    ]


def test_a_change_to_a_lockfile_that_cannot_be_read_is_an_error_beside_one_that_can(repo):
    before = {"pnpm-lock.yaml": pnpm_9("1.0.0"), "svc/vlt-lock.json": {"lockfileVersion": 1, "nodes": {}}}
    with pytest.raises(UsageError, match="vlt"):
        bumps(repo, before, {"svc/vlt-lock.json": {"lockfileVersion": 1, "nodes": {"sdk": []}}})
