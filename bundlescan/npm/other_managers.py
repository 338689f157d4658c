"""Registries and tokens from Yarn's and Bun's files, under npm's keys, so that private names stay private."""

import base64
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from bundlescan.errors import UsageError
from bundlescan.npm.npmrc import Layer, Value, read_config
from bundlescan.npm.urls import auth_prefix, default_registry

_YARN_VARIABLE = re.compile(r"\$\{(?P<name>\w+)(?:(?P<colon>:)?-(?P<fallback>[^${}]*))?\}")
_BUN_VARIABLE = re.compile(r"\$\{?(?P<name>[A-Za-z_]\w*)\}?")
_YARN_ENVIRONMENT = {
    "YARN_NPM_REGISTRY_SERVER": "npmRegistryServer",
    "YARN_NPM_AUTH_TOKEN": "npmAuthToken",
    "YARN_NPM_AUTH_IDENT": "npmAuthIdent",
}
_CLASSIC_REGISTRY = re.compile(r'^"?((?:@[^\s:"]+:)?registry)"?[ \t]+"?([^\s"]+)', re.MULTILINE)


def yarn_layer(folders: list[Path], environ: Mapping[str, str]) -> Layer:
    """Yarn merges the .yarnrc.yml of every folder, nearest first: a token at home fits a registry in the project."""
    settings: dict[str, Any] = {key: environ[name] for name, key in _YARN_ENVIRONMENT.items() if environ.get(name)}
    layer: Layer = {}
    for folder in folders:
        settings = _merge(settings, _load(folder / ".yarnrc.yml", _parse_yaml))
        layer = {key: Value(url) for key, url in _CLASSIC_REGISTRY.findall(read_config(folder / ".yarnrc"))} | layer

    def add_credentials(table: Mapping[str, Any], url: str, scope: str = "") -> None:
        prefix = f"{auth_prefix(url or default_registry())}:{scope}"
        if token := _text(table, "npmAuthToken", _YARN_VARIABLE, environ):
            layer[f"{prefix}_authToken"] = token
        if ident := _text(table, "npmAuthIdent", _YARN_VARIABLE, environ):
            layer[f"{prefix}_auth"] = Value(_base64(ident.text), ident.unset) if ":" in ident.text else ident

    if not settings:
        return layer
    if registry := _text(settings, "npmRegistryServer", _YARN_VARIABLE, environ):
        layer["registry"] = registry
    if authorities := _text(settings, "httpsCaFilePath", _YARN_VARIABLE, environ):
        layer["cafile"] = Value(str(folders[0] / authorities.text))
    if proxy := _text(settings, "httpsProxy", _YARN_VARIABLE, environ):
        layer["https-proxy"] = proxy
    add_credentials(settings, registry.text if registry else "")
    for url, table in _tables(settings, "npmRegistries").items():
        add_credentials(table, _expand(url, _YARN_VARIABLE, environ).text)
    for name, table in _tables(settings, "npmScopes").items():
        scope = f"@{name.removeprefix('@')}:"
        own = _text(table, "npmRegistryServer", _YARN_VARIABLE, environ) or registry
        if own:
            layer[f"{scope}registry"] = own
        add_credentials(table, own.text if own else "", scope)
    return layer


def bun_layer(path: Path, environ: Mapping[str, str]) -> Layer:
    install = _table(_load(path, _parse_toml), "install")
    sources = {f"@{name.removeprefix('@')}:": source for name, source in _table(install, "scopes").items()}
    layer: Layer = {}
    for scope, source in {"": install.get("registry"), **sources}.items():
        table = source if isinstance(source, dict) else {"url": source}
        url, token, user, password = (
            _text(table, key, _BUN_VARIABLE, environ) for key in ("url", "token", "username", "password")
        )
        if url := url or layer.get("registry"):
            layer[f"{scope}registry"] = url
        if token or password:
            prefix = f"{auth_prefix(url.text if url else default_registry())}:{scope}"
            if token:
                layer[f"{prefix}_authToken"] = token
            elif user and password:
                layer[f"{prefix}_auth"] = Value(_base64(f"{user.text}:{password.text}"), user.unset + password.unset)
    return layer


def _load(path: Path, parse: Callable[[str], Any]) -> dict[str, Any]:
    """A file that cannot be read is an error: to go on without it would send private names to the public registry."""
    text = read_config(path)
    try:
        document = (text and parse(text)) or {}
    except (ValueError, RecursionError) as error:
        line = re.search(r"line (\d+)", str(error))  # the rest of the message may quote a token
        raise UsageError(f"{path}{f', line {line[1]}' if line else ''}: the syntax is not valid") from None
    if not isinstance(document, dict):
        raise UsageError(f"{path}: expected `key: value` settings")
    return document


def _parse_yaml(text: str) -> Any:
    import yaml

    try:
        return yaml.load(text, yaml.BaseLoader)  # all values stay strings, as in Yarn
    except yaml.YAMLError as error:
        raise ValueError(str(error)) from None


def _parse_toml(text: str) -> Any:
    import tomllib

    return tomllib.loads(text)


def _merge(near: Any, far: Any, depth: int = 3) -> Any:
    if not (depth and isinstance(near, dict) and isinstance(far, dict)):
        return near
    return far | {key: _merge(value, far.get(key), depth - 1) for key, value in near.items()}


def _table(table: Mapping[str, Any], key: str) -> dict[str, Any]:
    inner = table.get(key)
    return inner if isinstance(inner, dict) else {}


def _tables(table: Mapping[str, Any], key: str) -> dict[str, dict[str, Any]]:
    return {name: inner for name, inner in _table(table, key).items() if isinstance(inner, dict)}


def _text(table: Mapping[str, Any], key: str, variable: re.Pattern[str], environ: Mapping[str, str]) -> Value | None:
    text = table.get(key)
    return _expand(text, variable, environ) if text and isinstance(text, str) else None


def _expand(text: str, variable: re.Pattern[str], environ: Mapping[str, str]) -> Value:
    unset = []

    def substitute(match: re.Match[str]) -> str:
        name, parts = match["name"], match.groupdict()
        found = environ.get(name)
        if found is None or (not found and parts.get("colon")):
            found = parts.get("fallback")
        if not found:
            unset.append(name)
        return found or ""

    return Value(variable.sub(substitute, text), tuple(unset))


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode()
