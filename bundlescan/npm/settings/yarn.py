"""Yarn's settings: .yarnrc.yml from Yarn 2 on (berry), and .yarnrc before."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct, ValidationError, convert

from bundlescan.errors import UsageError
from bundlescan.npm.settings.layers import Layer, Value, basic_pair, credential_key, interpolate, scope_prefix
from bundlescan.npm.settings.places import Places

_VARIABLE = re.compile(r"\$\{(?P<name>\w+)(?:(?P<colon>:)?-(?P<fallback>[^${}]*))?\}")
_CLASSIC_REGISTRY = re.compile(r'^"?((?:@[^\s:"]+:)?registry)"?[ \t]+"?([^\s"]+)', re.MULTILINE)
_FROM_VARIABLES = {
    "YARN_NPM_REGISTRY_SERVER": "npmRegistryServer",
    "YARN_NPM_AUTH_TOKEN": "npmAuthToken",
    "YARN_NPM_AUTH_IDENT": "npmAuthIdent",
}


class _Source(Struct, rename="camel"):
    npm_registry_server: str | None = None
    npm_auth_token: str | None = None
    npm_auth_ident: str | None = None


class _Settings(_Source):
    npm_scopes: dict[str, _Source] = {}
    npm_registries: dict[str, _Source] = {}
    https_ca_file_path: str | None = None
    https_proxy: str | None = None
    inject_environment_files: list[str] | str = ".env.yarn"


def has_berry_file(places: Places) -> bool:
    return any(os.path.isfile(folder / _berry_file(places)) for folder in places.folders)


def has_berry_variables(environ: Mapping[str, str]) -> bool:
    return any(map(environ.get, _FROM_VARIABLES))


def berry_layer(places: Places) -> Layer:
    settings = _merged_settings(places)
    files = settings.inject_environment_files
    names = (name.removesuffix("?") for name in ([files] if isinstance(files, str) else files))
    paths = filter(None, (interpolate(name, _VARIABLE, places.environ) for name in names))
    environ = {**places.environ, **places.dotenv(path.text for path in paths)}
    layer: Layer = {}

    def value(text: str | None) -> Value | None:
        return interpolate(text, _VARIABLE, environ)

    def add_credentials(source: _Source, registry: Value | None, scope: str = "") -> None:
        if token := value(source.npm_auth_token):
            layer[credential_key(registry, scope, "_authToken")] = token
        if ident := value(source.npm_auth_ident):
            pair = basic_pair(ident.text, ident.unset) if ":" in ident.text else ident
            layer[credential_key(registry, scope, "_auth")] = pair

    if registry := value(settings.npm_registry_server):
        layer["registry"] = registry
    if authorities := value(settings.https_ca_file_path):
        layer["cafile"] = Value(str(places.root / authorities.text))
    if proxy := value(settings.https_proxy):
        layer["https-proxy"] = proxy
    add_credentials(settings, registry)
    for url, source in settings.npm_registries.items():
        add_credentials(source, value(url))
    for name, source in settings.npm_scopes.items():
        if own := value(source.npm_registry_server) or registry:
            layer[f"{scope_prefix(name)}registry"] = own
        add_credentials(source, own, scope_prefix(name))
    return layer


def classic_layer(places: Places, folders: Sequence[Path]) -> Layer:
    texts = (places.read(folder / ".yarnrc") for folder in reversed(folders))
    return {key: Value(url) for text in texts for key, url in _CLASSIC_REGISTRY.findall(text)}


def classic_variables(environ: Mapping[str, str]) -> Layer:
    url = environ.get("YARN_REGISTRY") or environ.get("yarn_registry")
    return {"registry": Value(url)} if url else {}


def _berry_file(places: Places) -> str:
    return places.environ.get("YARN_RC_FILENAME") or ".yarnrc.yml"


def _merged_settings(places: Places) -> _Settings:
    """Yarn merges the file of every folder, nearest first: a token at home fits a registry in the project."""
    merged: object = {key: places.environ[name] for name, key in _FROM_VARIABLES.items() if places.environ.get(name)}
    for folder in (*places.folders, places.home):
        merged = _merge(merged, places.load(folder / _berry_file(places), dict[str, object]))
    try:
        return convert(merged, _Settings)
    except ValidationError as error:
        raise UsageError(f"{_berry_file(places)}: a setting has the wrong shape ({error})") from None


def _merge(near: object, far: object, depth: int = 3) -> object:
    if not (depth and isinstance(near, dict) and isinstance(far, dict)):
        return near
    return far | {key: _merge(value, far.get(key), depth - 1) for key, value in near.items()}
