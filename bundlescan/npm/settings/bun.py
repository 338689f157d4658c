"""Bun's settings: bunfig.toml, its variables, and the .env files that it takes variables from."""

import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct, field

from bundlescan.npm.settings.layers import Layer, Value, basic_pair, credential_key, interpolate, scope_prefix
from bundlescan.npm.settings.places import Places

_VARIABLE = re.compile(r"\$\{?(?P<name>[A-Za-z_]\w*)\}?")


class _Source(Struct):
    url: str | None = None
    token: str | None = None
    username: str | None = None
    password: str | None = None


class _Install(Struct):
    registry: str | _Source = ""
    scopes: dict[str, str | _Source] = {}


class _Bunfig(Struct):
    install: _Install = field(default_factory=_Install)


def with_dotenv(places: Places) -> Mapping[str, str]:
    """The variables as `bun install` sees them. Unlike `bun run`, it assumes production."""
    mode = places.environ.get("NODE_ENV")
    mode = mode if mode in ("development", "test") else "production"
    return {**places.dotenv([".env", f".env.{mode}", ".env.local", f".env.{mode}.local"]), **places.environ}


def layers(places: Places, environ: Mapping[str, str]) -> tuple[Layer, Layer, Layer]:
    """From the variables, the project's file and the user's."""
    variables = {"registry": Value(url)} if (url := environ.get("BUN_CONFIG_REGISTRY")) else {}
    paths = places.root / "bunfig.toml", Path(environ.get("XDG_CONFIG_HOME") or places.home) / ".bunfig.toml"
    project, user = (_layer(places.load(path, _Bunfig).install, environ) for path in paths)
    return variables, project, user


def token_layer(environ: Mapping[str, str], settings: Mapping[str, Value], is_bun_project: bool) -> Layer:
    names = ("BUN_CONFIG_TOKEN", "NPM_CONFIG_TOKEN", "npm_config_token") if is_bun_project else ("BUN_CONFIG_TOKEN",)
    token = next(filter(None, map(environ.get, names)), None)
    return {credential_key(settings.get("registry"), "", "_authToken"): Value(token)} if token else {}


def _layer(install: _Install, environ: Mapping[str, str]) -> Layer:
    layer: Layer = {}
    for name, given in {"": install.registry, **install.scopes}.items():
        scope, source = scope_prefix(name), _Source(given) if isinstance(given, str) else given
        url, token, user, password = (
            interpolate(text, _VARIABLE, environ)
            for text in (source.url, source.token, source.username, source.password)
        )
        if url := url or layer.get("registry"):
            layer[f"{scope}registry"] = url
        if token:
            layer[credential_key(url, scope, "_authToken")] = token
        elif user and password:
            pair = basic_pair(f"{user.text}:{password.text}", user.unset + password.unset)
            layer[credential_key(url, scope, "_auth")] = pair
    return layer
