"""`check` against a real Verdaccio that wants a token, set up as each package manager would have it."""

import base64
import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
import urllib3

import bundlescan
from tests.gate.repository import Repo, lock, pnpm_9
from tests.gate.sdks import client
from tests.support.node import npm_install
from tests.support.tarballs import integrity, tarball

pytestmark = pytest.mark.node
NAME = "@team/sdk"
TARBALLS = {v: tarball(NAME, v, client(retries), type="module") for v, retries in (("1.0.0", 2), ("2.0.0", 5))}


class Verdaccio(NamedTuple):
    url: str
    token: str

    def publish(self, version, data):
        file = f"{NAME}-{version}.tgz"
        dist = {"tarball": f"{self.url}{NAME}/-/{file}", "integrity": integrity(data)}
        document = {
            "name": NAME,
            "dist-tags": {"latest": version},
            "versions": {version: {"name": NAME, "version": version, "dist": dist}},
            "_attachments": {file: {"data": base64.b64encode(data).decode(), "length": len(data)}},
        }
        headers = {"Authorization": f"Bearer {self.token}"}
        answer = urllib3.request("PUT", self.url + NAME.replace("/", "%2f"), json=document, headers=headers, timeout=60)
        assert answer.status == 201, answer.data


@pytest.fixture(scope="module")
def verdaccio(tmp_path_factory):
    folder = shutil.copytree(Path(__file__).parent / "verdaccio", tmp_path_factory.mktemp("verdaccio") / "server")
    npm_install(folder)
    with subprocess.Popen(["node", "serve.cjs"], cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            url = f"http://127.0.0.1:{int(process.stdout.readline())}/"
            login = {"name": "me", "password": "long enough"}
            answer = urllib3.request("PUT", f"{url}-/user/org.couchdb.user:me", json=login, timeout=60)
            server = Verdaccio(url, answer.json()["token"])
            for version, data in TARBALLS.items():
                server.publish(version, data)
            yield server
        finally:
            process.kill()


def npm_lock(version):
    return {"package-lock.json": lock({NAME: version})}


def pnpm_lock(version, prefix=""):
    return {"pnpm-lock.yaml": pnpm_9(prefix + version, NAME, integrity(TARBALLS[version]))}


def yarn_lock(version):
    return {"yarn.lock": f'# yarn lockfile v1\n"{NAME}@*":\n  version "{version}"\n'}


def bun_lock(version):
    packages = {NAME: [f"{NAME}@{version}", "", {}, integrity(TARBALLS[version])]}
    workspaces = {"": {"dependencies": {NAME: "*"}}}
    return {"bun.lock": {"lockfileVersion": 1, "workspaces": workspaces, "packages": packages}}


AUTH = "<host>:_authToken=<token>"
# The lockfile, then the settings: `$NAME` is a variable, and `~auth` is pnpm's auth.ini.
SETUPS = {
    "npm": (npm_lock, {".npmrc": "@team:registry=<url>\n<host>:_authToken=${TEAM}", "$TEAM": "<token>"}),
    "pnpm workspace": (pnpm_lock, {"pnpm-workspace.yaml": "registries:\n  <url>: {scopes: ['@team']}", "~auth": AUTH}),
    "pnpm prefix": (
        lambda version: pnpm_lock(version, "work:"),
        {"pnpm-workspace.yaml": "registries:\n  <url>: {prefix: work}", "~auth": AUTH},
    ),
    "pnpm variables": (pnpm_lock, {"$pnpm_config_registry": "<url>", "$pnpm_config_<host>:_authToken": "<token>"}),
    "yarn variable": (yarn_lock, {"$YARN_REGISTRY": "<url>", ".npmrc": AUTH}),
    "yarn dotenv": (
        yarn_lock,
        {".yarnrc.yml": "npmRegistryServer: <url>\nnpmAuthToken: ${TEAM}", ".env.yarn": "TEAM=<token>"},
    ),
    "bun variables": (bun_lock, {"$BUN_CONFIG_REGISTRY": "<url>", "$BUN_CONFIG_TOKEN": "<token>"}),
    "bun dotenv": (
        bun_lock,
        {"bunfig.toml": '[install.scopes]\nteam = { url = "<url>", token = "$TEAM" }', ".env": "TEAM=<token>"},
    ),
}


@pytest.fixture
def check(verdaccio, registry, tmp_path, monkeypatch):
    """Gives the JSON report. The default registry must hear nothing: neither the private name nor the token."""

    def filled(text):
        text = text.replace("<url>", verdaccio.url).replace("<token>", verdaccio.token)
        return text.replace("<host>", verdaccio.url.removeprefix("http:"))

    def run(locked, settings):
        repo = Repo(tmp_path / "repo")
        monkeypatch.setenv("XDG_CONFIG_HOME", str(repo.path / "config"))
        for name, text in settings.items():
            if name.startswith("$"):
                monkeypatch.setenv(filled(name[1:]), filled(text))
            else:
                repo.write({name.replace("~auth", "config/pnpm/auth.ini"): filled(text)})
        source = {"package.json": {"dependencies": {NAME: "*"}}, "app.js": f'require("{NAME}").ask()'}
        repo.commit(source | locked("1.0.0"))
        repo.write(locked("2.0.0"))
        text = bundlescan.render(bundlescan.check(repo.path, jobs=1), "json")
        assert registry.requests == []
        assert verdaccio.token not in text
        return json.loads(text)

    return run


@pytest.mark.parametrize("setup", SETUPS)
def test_a_private_package_is_checked(check, setup):
    report = check(*SETUPS[setup])
    assert report["exit_code"] == 1, report


@pytest.mark.parametrize(
    ("locked", "settings", "cause"),
    [
        (npm_lock, {".npmrc": "@team:registry=<url>\n<host>:_authToken=${TEAM}"}, "TEAM is not set"),
        (lambda version: pnpm_lock(version, "work:"), {}, "prefix: work"),
    ],
)
def test_a_missing_setting_is_a_gap_that_names_it(check, locked, settings, cause):
    report = check(locked, settings)
    assert report["exit_code"] == 3
    assert cause in json.dumps(report)
