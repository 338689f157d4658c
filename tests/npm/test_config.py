import base64
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.npm.config import NpmConfig
from bundlescan.npm.settings.npmrc import parse_npmrc
from bundlescan.npm.urls import default_registry
from tests.gate.repository import Repo
from tests.support.node import ask_npm


def configured(root, files, start="project", registry=None, **environ):
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.encode())
    return NpmConfig(root / start, registry, {"HOME": str(root / "home"), "PREFIX": str(root), **environ})


def token(config, url, name="sdk"):
    return config.credentials_for(url, name).authorization


def basic(pair):
    return "Basic " + base64.b64encode(pair.encode()).decode()


def test_precedence(tmp_path):
    files = {
        f"{place}npmrc": f"registry=https://{place.split('/')[0]}.test" for place in ("project/.", "home/.", "etc/")
    }
    variable = {"NPM_CONFIG_Registry": "https://variable.test"}
    assert (
        configured(tmp_path, files, registry="https://flag.test", **variable).registry_for("a") == "https://flag.test/"
    )
    assert configured(tmp_path, {}, **variable).registry_for("a") == "https://variable.test/"
    for path in files:
        assert (
            configured(tmp_path, {}, npm_config_registry="").registry_for("a") == f"https://{path.split('/')[0]}.test/"
        )
        (tmp_path / path).unlink()
    assert configured(tmp_path, {}).registry_for("a") == default_registry()


def test_a_workspace_root_replaces_its_members_file(tmp_path):
    files = {
        "project/package.json": '{"workspaces": ["apps/*"]}',
        "project/.npmrc": "registry=https://root.test",
        **{f"project/{folder}/package.json": "{}" for folder in ("apps/web", "other")},
        **{f"project/{folder}/.npmrc": "registry=https://own.test" for folder in ("apps/web", "other")},
    }
    assert configured(tmp_path, files, "project/apps/web/src").registry_for("a") == "https://root.test/"
    assert configured(tmp_path, files, "project/other").registry_for("a") == "https://own.test/"


def test_scope_beats_the_flag_in_a_file_as_windows_saves_it(tmp_path):
    files = {"project/.npmrc": '\ufeff@a:registry = "https://a.test/npm"\r\n; note\r\n'}
    config = configured(tmp_path, files, registry="https://flag.test")
    assert (config.registry_for("@a/b"), config.registry_for("@ab/c")) == ("https://a.test/npm/", "https://flag.test/")


def test_variable_names(tmp_path):
    config = configured(tmp_path, {}, NPM_CONFIG_STRICT_SSL="false", **{"npm_config_//a.test/:_authToken": "t"})
    assert (config.get("strict-ssl"), token(config, "https://a.test/x")) == ("false", "Bearer t")


LINES = {
    "k=${A}/${A}": "1/1",
    "k=${MISSING}": "${MISSING}",
    "k=x${MISSING?}": "x",
    r"k=\${A}": "${A}",
    r"k=\\\\${A}": "\\1",
    "${KEY}=v": "v",
    "k = a=b== ; note": "a=b==",
    r"k=a\#b#c": "a#b",
    'k="a;b"': "a;b",
    "k='a b'": "a b",
    "k=1x\nk=2x\n[section]\nk=3x": "2x",
}


@pytest.mark.parametrize("text", LINES)
def test_syntax(text):
    assert parse_npmrc(text, {"A": "1", "KEY": "k"})["k"].text == LINES[text]


@pytest.mark.node
def test_npm_reads_the_same():
    script = """
        const expand = text => require('@npmcli/config/lib/env-replace.js')(text, { A: '1', KEY: 'k' });
        return data.map(text => expand(Object.entries(require('ini').parse(text)).find(([k]) => expand(k) == 'k')[1]))
    """
    assert ask_npm(script, list(LINES)) == list(LINES.values())


AUTH = """
registry=https://r.test/npm/
//r.test/npm/:_authToken=npm
//r.test/npm/team:_authToken=team
//r.test/npm/team:_auth=ignored
//r.test:8443/:_auth=YTpi
//files.test/:username=me
//files.test/:_password=cGFzcw
"""


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://r.test/npm/sdk", "Bearer npm"),
        ("https://R.test:443/npm/team/sdk", "Bearer team"),
        ("https://r.test/npm/teammate/sdk", "Bearer npm"),
        ("https://r.test/elsewhere/sdk.tgz", "Bearer npm"),
        ("https://r.test:8443/sdk", "Basic YTpi"),
        ("http://files.test/sdk.tgz", basic("me:pass")),
        ("http://r.test/npm/sdk.tgz", None),
        ("https://r.test:444/npm/sdk", None),
        ("https://r.test.cdn.test/npm/sdk", None),
    ],
)
def test_credentials(tmp_path, url, expected):
    assert token(configured(tmp_path, {"home/.npmrc": AUTH}), url) == expected


@pytest.mark.parametrize(
    ("rule", "listed", "expected"),
    [
        ("", default_registry() + "a.tgz", "https://r.test/npm/a.tgz"),
        ("", "https://cdn.test/a.tgz", "https://cdn.test/a.tgz"),
        ("never", default_registry() + "a.tgz", default_registry() + "a.tgz"),
        ("always", "https://cdn.test/npm/a.tgz?s=1", "https://r.test/npm/a.tgz?s=1"),
        ("cdn.test", "https://cdn.test/a.tgz", "https://r.test/npm/a.tgz"),
        ("https://cdn.test/old", "https://cdn.test/old/a.tgz", "https://r.test/npm/a.tgz"),
        ("https://cdn.test/old", "https://cdn.test/older/a.tgz", "https://cdn.test/older/a.tgz"),
    ],
)
def test_replace_registry_host(tmp_path, rule, listed, expected):
    config = configured(tmp_path, {}, registry="https://r.test/npm", npm_config_replace_registry_host=rule)
    assert config.tarball_url("a", listed) == expected


def test_proxies(tmp_path):
    config = configured(tmp_path, {}, HTTPS_PROXY="variable.test:1", NO_PROXY="x.test, .corp.test")
    assert config.proxy_for("https://notcorp.test/") == "http://variable.test:1"
    assert config.proxy_for("https://npm.corp.test/") is None
    config = configured(tmp_path, {"home/.npmrc": "proxy=http://b.test\nhttps-proxy=http://a.test"}, HTTPS_PROXY="c")
    assert config.proxy_for("https://r.test/") == "http://a.test"


def test_yarn(tmp_path):
    project = """\ufeffnpmRegistryServer: "https://yarn.test/npm"\r
npmScopes:
  one: {npmRegistryServer: "https://shared.test", npmAuthToken: "${ONE}"}
  two: {npmRegistryServer: "https://shared.test", npmAuthIdent: "me:${PASSWORD:-pass}"}
  three: {npmRegistryServer: "https://shared.test", npmAuthToken: "${THREE-}"}
"""
    home = "npmRegistries:\n  //yarn.test/npm:\n    npmAuthToken: 0123"
    config = configured(tmp_path, {"project/.yarnrc.yml": project, "home/.yarnrc.yml": home}, ONE="1")
    assert token(config, config.registry_for("sdk") + "sdk") == "Bearer 0123"
    assert config.registry_for("@one/a") == "https://shared.test/"
    assert token(config, "https://shared.test/a", "@one/a") == "Bearer 1"
    assert token(config, "https://shared.test/a", "@two/a") == basic("me:pass")
    assert config.credentials_for("https://shared.test/a", "@three/a").unset == ("THREE",)


def test_a_yarn_token_without_a_registry_is_for_the_default_one(tmp_path):
    config = configured(tmp_path, {"project/.yarnrc.yml": "npmAuthToken: t"}, registry="https://flag.test")
    assert (token(config, "https://flag.test/a"), token(config, default_registry())) == (None, "Bearer t")


def test_yarn_at_home_does_not_overrule_an_npm_project(tmp_path):
    files = {"home/.yarnrc.yml": "npmRegistryServer: https://yarn.test", "project/.npmrc": "registry=https://npm.test"}
    assert configured(tmp_path, files).registry_for("a") == "https://npm.test/"


def test_classic_yarn(tmp_path):
    config = configured(tmp_path, {"project/.yarnrc": '# note\r\n"@a:registry" "https://a.test"\r\n'})
    assert config.registry_for("@a/b") == "https://a.test/"


def test_bun(tmp_path):
    text = """\ufeff[install]\r
registry = { url = "https://bun.test", token = "$TOKEN" }
[install.scopes]
"@one" = "https://me:p%40ss@one.test/"
two = { url = "https://two.test/", username = "me", password = "${PASSWORD}" }
"""
    config = configured(tmp_path, {"project/bunfig.toml": text}, TOKEN="t", PASSWORD="pass")
    found = [token(config, config.registry_for(name), name) for name in ("sdk", "@one/a", "@two/a")]
    assert found == ["Bearer t", basic("me:p@ss"), basic("me:pass")]


def test_bun_takes_variables_from_dotenv_files(tmp_path):
    files = {
        "project/bunfig.toml": '[install]\nregistry = { url = "$ADDRESS", token = "$TOKEN" }',
        "project/.env": '\ufeffexport ADDRESS="https://bun.test"\r\nTOKEN=shared\r\n',
        "project/.env.local": "TOKEN=own # note",
    }
    assert token(configured(tmp_path, files), "https://bun.test/sdk") == "Bearer own"
    assert token(configured(tmp_path, files, TOKEN="real"), "https://bun.test/sdk") == "Bearer real"


def test_buns_token_goes_only_where_bun_would_send_it(tmp_path):
    files = {"project/bun.lock": "", "project/.npmrc": "registry=https://r.test\n@a:registry=https://a.test"}
    config = configured(tmp_path, files, registry="https://flag.test", BUN_CONFIG_TOKEN="t")
    assert [token(config, f"https://{host}.test/") for host in ("r", "a", "flag")] == ["Bearer t", None, None]
    (tmp_path / "project/bun.lock").rename(tmp_path / "project/package-lock.json")
    assert token(configured(tmp_path, {}, BUN_CONFIG_TOKEN="t"), "https://r.test/") is None


@pytest.mark.parametrize(("setting", "file"), [("", ".env.yarn"), ("injectEnvironmentFiles: [.env.ci?]", ".env.ci")])
def test_yarn_takes_variables_from_its_dotenv_file(tmp_path, setting, file):
    text = f"npmRegistryServer: https://yarn.test\nnpmAuthToken: ${{TOKEN}}\n{setting}"
    config = configured(tmp_path, {"project/.yarnrc.yml": text, f"project/{file}": "TOKEN=file"}, TOKEN="real")
    assert token(config, "https://yarn.test/sdk") == "Bearer file"


@pytest.mark.parametrize(
    ("variable", "lockfile"), [("YARN_REGISTRY", "yarn.lock"), ("pnpm_config_registry", "pnpm-lock.yaml")]
)
def test_a_managers_variable_overrules_the_files_unless_the_project_uses_another(tmp_path, variable, lockfile):
    def chosen(files):
        return configured(tmp_path, files, **{variable: "https://variable.test"}).registry_for("a")

    assert chosen({"project/.npmrc": "registry=https://file.test"}) == "https://variable.test/"
    assert chosen({"project/package-lock.json": ""}) == "https://file.test/"
    assert chosen({f"project/{lockfile}": ""}) == "https://variable.test/"


@pytest.mark.parametrize(
    "text",
    [
        "registries:\n  https://all.test/: {scopes: ['@']}\n  https://a.test/: {scopes: ['@a'], serverType: npm}",
        "registries:\n  default: https://all.test\n  '@a': https://a.test",
        "registry: https://all.test\n'@a:registry': https://a.test",
    ],
)
@pytest.mark.parametrize("place", ["project/pnpm-workspace.yaml", "home/.config/pnpm/config.yaml"])
def test_pnpm_registries(tmp_path, place, text):
    files = {place: text, "project/pnpm-lock.yaml": "", "project/.npmrc": "registry=https://npmrc.test"}
    config = configured(tmp_path, files, XDG_CONFIG_HOME=str(tmp_path / "home/.config"))
    assert [config.registry_for(name) for name in ("sdk", "@a/b")] == ["https://all.test/", "https://a.test/"]


def test_pnpm_tokens(tmp_path):
    files = {
        "project/pnpm-lock.yaml": "",
        "home/.npmrc": "//r.test/:_authToken=old",
        "config/pnpm/auth.ini": "//r.test/:_authToken=login\n//r.test/:@a:_authToken=scoped",
    }
    variables = {
        "XDG_CONFIG_HOME": str(tmp_path / "config"),
        "pnpm_config_//v.test/:_authToken": "variable",
        "PNPM_CONFIG__AUTH": '{"https://b.test": {"@b": {"authToken": "json"}}}',
    }
    config = configured(tmp_path, files, **variables)
    assert [token(config, "https://r.test/", name) for name in ("sdk", "@a/b")] == ["Bearer login", "Bearer scoped"]
    assert token(config, "https://v.test/") == "Bearer variable"
    assert token(config, config.registry_for("@b/c"), "@b/c") == "Bearer json"
    assert token(config, "https://b.test/", "sdk") is None


def test_jsr_packages_are_never_asked_for_at_the_default_registry(tmp_path):
    with pytest.raises(UnavailableError, match="`@jsr:registry`"):
        configured(tmp_path, {}, registry="https://flag.test").registry_for("@jsr/std__path")
    config = configured(tmp_path, {"project/.npmrc": "@jsr:registry=https://jsr.test"})
    assert config.registry_for("@jsr/std__path") == "https://jsr.test/"


def test_under_pull_request_target_the_pull_requests_settings_get_no_token(tmp_path, isolated):
    repo = Repo(tmp_path / "project")
    target = repo.commit({".npmrc": "registry=https://r.test\n//r.test/:_authToken=${TOKEN}"})
    repo.commit({".npmrc": "//x.test/:_authToken=${TOKEN}", ".yarnrc.yml": "npmRegistryServer: https://x.test"})
    run = {"GITHUB_EVENT_NAME": "pull_request_target", "GITHUB_SHA": target}
    config = configured(tmp_path, {}, TOKEN="t", YARN_NPM_AUTH_TOKEN="t", **run)
    assert token(config, config.registry_for("sdk")) == "Bearer t"
    assert token(config, "https://x.test/") is None


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        (".yarnrc.yml", "a: 1\nnpmAuthToken: secret: x", r"\.yarnrc\.yml, line 2"),
        ("pnpm-workspace.yaml", "registries: [secret]", r"pnpm-workspace\.yaml: .*wrong shape.*registries"),
        ("bunfig.toml", "token = secret", r"bunfig\.toml, line 1"),
        (".npmrc", "@a:registry=${ADDRESS}", "needs the variable ADDRESS"),
        (".npmrc", "@a:registry=${ADDRESS?}", "needs the variable ADDRESS"),
        (".npmrc", "registry=ftp://me:secret@r.test", "not a valid http"),
        (".npmrc", 'registry=https://r.test\n//r.test/:_authToken="secret\\nx"', "line break"),
        (".npmrc", "#" * (1 << 21), "over the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_wrong_settings_are_named_without_their_secrets(tmp_path, path, text, message):
    with pytest.raises(UsageError, match=message) as raised:
        config = configured(tmp_path, {f"project/{path}": text})
        token(config, config.registry_for("@a/b"), "@a/b")
    assert "secret" not in str(raised.value).replace(str(tmp_path), "")


WORDS = [
    "registry",
    "https://",
    "//r.test/",
    ":_authToken",
    ":username",
    ":_password",
    "${A}",
    "npmScopes",
    "registries",
    "[install]",
]


@given(
    st.lists(st.sampled_from([*WORDS, *"=:\"'\\;#[]{}$?@ \n\r\0é"])),
    st.sampled_from([".npmrc", ".yarnrc.yml", "bunfig.toml", "pnpm-workspace.yaml"]),
)
def test_any_file_gives_a_registry_or_a_usage_error(tmp_path_factory, words, file):
    with suppress(UsageError):
        config = configured(tmp_path_factory.getbasetemp() / f"fuzz{file}", {f"project/{file}": "".join(words)}, A="a")
        assert config.registry_for("sdk").lower().startswith("http")
        assert token(config, "https://other.test/") is None
        token(config, "https://r.test/")
