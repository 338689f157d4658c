"""pnpm's settings: `pnpm_config_*`, pnpm-workspace.yaml, and the files in its config folder."""

import sys
from pathlib import Path

from msgspec import DecodeError, Struct, field, json

from bundlescan.errors import UsageError
from bundlescan.npm.settings.layers import Layer, Value, credential_key, scope_prefix
from bundlescan.npm.settings.npmrc import environment_layer, expand, parse_npmrc
from bundlescan.npm.settings.places import Places

_CONFIG_FOLDERS = {"win32": "AppData/Local/pnpm/config", "darwin": "Library/Preferences/pnpm"}
_NPM_KEYS = {
    "registry": "registry",
    "httpsProxy": "https-proxy",
    "noProxy": "noproxy",
    "strictSsl": "strict-ssl",
    "cafile": "cafile",
}


class _Token(Struct, rename="camel"):
    auth_token: str


type _Auth = dict[str, dict[str, _Token]]
"""By registry, then by scope."""


class _Routes(Struct):
    scopes: list[str] = []
    prefix: str | None = None


class _Settings(Struct, rename="camel"):
    registries: dict[str, str | _Routes] = {}
    """Either addresses by scope, or routes by address."""
    named_registries: dict[str, str] = {}
    npmrc_auth_file: str | None = None
    auth: _Auth = field(default_factory=dict, name="_auth")


def named_registry_key(prefix: str) -> str:
    return f"{prefix}:named-registry"


def layers(places: Places) -> tuple[Layer, Layer, Layer, Layer]:
    """From the variables, pnpm-workspace.yaml, the user's config.yaml, and the user's auth files."""
    environ = places.environ
    if config_home := environ.get("XDG_CONFIG_HOME"):
        folder = Path(config_home) / "pnpm"
    else:
        folder = places.home / _CONFIG_FOLDERS.get(sys.platform, ".config/pnpm")
    variables = environment_layer(environ, "pnpm_config_")
    if given := variables.pop("_auth", None):
        try:
            variables = _auth_layer(json.decode(given.text, type=_Auth)) | variables
        except DecodeError as error:
            raise UsageError(f"cannot read the variable pnpm_config__auth: {error}") from None
    _, workspace = _yaml_layer(places, places.root / "pnpm-workspace.yaml")
    own, config = _yaml_layer(places, folder / "config.yaml")
    chosen = variables["npmrc-auth-file"].text if "npmrc-auth-file" in variables else own.npmrc_auth_file
    auth: Layer = {}
    for path in (*([places.expand_home(chosen)] if chosen else []), folder / "rc", folder / "auth.ini"):
        auth |= parse_npmrc(places.read(path), environ)
    return variables, workspace, config | _auth_layer(own.auth), auth


def _yaml_layer(places: Places, path: Path) -> tuple[_Settings, Layer]:
    settings = places.load(path, _Settings)
    texts = {
        _NPM_KEYS.get(key, key): text
        for key, text in places.load(path, dict[str, object]).items()
        if isinstance(text, str) and (key in _NPM_KEYS or key.endswith(":registry"))
    }
    texts |= {named_registry_key(prefix): url for prefix, url in settings.named_registries.items()}
    for key, entry in settings.registries.items():
        if isinstance(entry, str):
            texts[f"{scope_prefix('' if key == 'default' else key)}registry"] = entry
        else:
            texts |= {f"{scope_prefix(scope)}registry": key for scope in entry.scopes}
            texts |= {named_registry_key(entry.prefix): key} if entry.prefix else {}
    return settings, {key: expand(text, places.environ) for key, text in texts.items()}


def _auth_layer(auth: _Auth) -> Layer:
    """Each token also sends its scope to its registry."""
    layer = {}
    for url, tokens in auth.items():
        for scope, token in tokens.items():
            layer[f"{scope_prefix(scope)}registry"] = Value(url)
            layer[credential_key(Value(url), scope_prefix(scope), "_authToken")] = Value(token.auth_token)
    return layer
