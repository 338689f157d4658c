"""Where each package comes from, and with which credentials."""

import base64
import os
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.npm.settings import Places, Value, named_registry_key, settings_at
from bundlescan.npm.urls import auth_prefix, default_registry, host, is_web_url, origin

_PUBLIC = named_registry_key("npmjs")
"""pnpm knows this name without any setting."""


class Credentials(Struct, frozen=True):
    authorization: str | None = None
    certificate: tuple[str, str] | None = None
    """The certificate file and key file for mutual TLS."""
    unset: tuple[str, ...] = ()
    """The variables that should have held them."""

    def __repr__(self) -> str:
        return "Credentials(...)"


class NpmConfig:
    def __init__(
        self,
        project_dir: Path = Path(),
        registry: str | None = None,
        environ: Mapping[str, str] = os.environ,
        named_registries: Mapping[str, str] = frozendict(),
    ) -> None:
        """`named_registries` gives pnpm's name for the registry of a `name@version`, or of all the rest of a `name`."""
        self.environ = environ
        self._places = Places(project_dir, environ)
        self._named_registries = named_registries
        self.values = {**settings_at(self._places), **({"registry": Value(registry)} if registry else {})}

    def get(self, key: str) -> str:
        text = self.values[key].text if key in self.values else ""
        return "" if text == "null" else text

    def path(self, key: str) -> str:
        return (text := self.get(key)) and str(self._places.expand_home(text))

    def registry_for(self, name: str, version: str = "") -> str:
        """Ends with a slash. It may hold a password, so messages show only its origin."""
        key = self._registry_key(name, version)
        if key in self.values and (unset := self.values[key].unset) and not is_web_url(self.get(key)):
            raise UsageError(f"the setting `{key}` needs the variable {unset[0]}, which is not set")
        url = self.get(key) or (key != _PUBLIC and self.get("registry")) or default_registry()
        if not is_web_url(url):
            raise UsageError(f"the setting `{key}` is not a valid http:// or https:// address")
        return url.rstrip("/") + "/"

    def _registry_key(self, name: str, version: str) -> str:
        """A package that is known to live elsewhere is never asked for at the default registry."""
        if prefix := self._named_registries.get(f"{name}@{version}", self._named_registries.get(name)):
            if (key := named_registry_key(prefix)) not in self.values and key != _PUBLIC:
                raise UnavailableError(
                    f"no setting gives the address of the registry `{prefix}:`: add it to `registries` in "
                    f"pnpm-workspace.yaml, with `prefix: {prefix}`"
                )
            return key
        if (key := f"{_scope(name)}registry") in self.values:
            return key
        if _scope(name) == "@jsr:":
            raise UnavailableError("no setting gives the address of JSR's npm registry: set `@jsr:registry` in .npmrc")
        return "registry"

    def tarball_url(self, name: str, listed: str, version: str = "") -> str:
        """Applies `replace-registry-host` to the address in a packument."""
        rule, registry = self.get("replace-registry-host") or "npmjs", self.registry_for(name, version)
        if rule == "never" or listed.startswith(registry):
            return listed
        parts = urlsplit(listed)
        rest = parts.path + (f"?{parts.query}" if parts.query else "")
        if is_web_url(rule):
            prefix = rule.rstrip("/") + "/"
            return registry + listed.removeprefix(prefix) if listed.startswith(prefix) else listed
        if rule != "always" and parts.hostname != (host(default_registry()) if rule == "npmjs" else rule):
            return listed
        return registry + rest.removeprefix(urlsplit(registry).path).lstrip("/")

    def credentials_for(self, url: str, name: str, version: str = "") -> Credentials:
        """The longest prefix with a key wins. Without one, only the registry's own host inherits its credentials."""
        registry = self.registry_for(name, version)
        if origin(url).startswith("http:") and origin(registry) == f"https://{host(url)}":
            return Credentials()  # never in clear text, when the registry is known to speak TLS
        found = self._in_url(url) or self._by_prefix(url, name)
        if not found and host(url) == host(registry):
            found = self._in_url(registry) or self._by_prefix(registry, name)
        return found or Credentials()

    def proxy_for(self, url: str) -> str | None:
        parts = urlsplit(url)
        exempt = re.findall(r"[^\s,]+", f"{self.get('noproxy') or self._variable('no_proxy')}".lower())
        suffixes = tuple(f".{entry.lstrip('*.')}" for entry in exempt)
        if "*" in exempt or f".{parts.hostname}".endswith(suffixes) or f".{host(url)}".endswith(suffixes):
            return None
        proxy = self.get("https-proxy") or self.get("proxy") or self._variable(f"{parts.scheme}_proxy")
        if proxy in ("", "false"):
            return None
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not is_web_url(proxy):
            raise UsageError("the proxy setting is not a valid http:// or https:// address")
        return proxy

    def _variable(self, name: str) -> str:
        return self.environ.get(name) or self.environ.get(name.upper(), "")

    def _in_url(self, url: str) -> Credentials | None:
        return Credentials(authorization) if (authorization := basic_auth_in(url)) else None

    def _by_prefix(self, url: str, name: str) -> Credentials | None:
        prefix = auth_prefix(url)
        while len(prefix) > 2:
            for scope in (_scope(name), ""):
                if found := self._at(f"{prefix}:{scope}"):
                    return found
            prefix = prefix[:-1] if prefix.endswith("/") else prefix[: prefix.rindex("/") + 1]
        return None

    def _at(self, prefix: str) -> Credentials | None:
        fields = [prefix + field for field in ("_authToken", "_auth", "username", "_password")]
        token, auth, user, password = (self.get(field).strip() for field in fields)
        unset = tuple(name for field in fields if field in self.values for name in self.values[field].unset)
        authorization = None
        if token or auth:
            authorization = f"Bearer {token}" if token else f"Basic {auth}"
        elif user and password:
            authorization = _basic(user.encode(errors="replace") + b":" + _lenient_base64(password))
        if authorization and not (authorization.isascii() and authorization.isprintable()):
            raise UsageError(f"the token for {prefix.rstrip(':')} holds a line break or another stray character")
        files = self.path(f"{prefix}certfile"), self.path(f"{prefix}keyfile")
        certificate = files if all(files) else None
        return Credentials(authorization, certificate, unset) if authorization or certificate or unset else None


def basic_auth_in(url: str) -> str | None:
    parts = urlsplit(url)
    if parts.username is None:
        return None
    return _basic(unquote(f"{parts.username}:{parts.password or ''}").encode(errors="replace"))


def _scope(name: str) -> str:
    return f"{name.partition('/')[0]}:" if name.startswith("@") else ""


def _basic(pair: bytes) -> str:
    return f"Basic {base64.b64encode(pair).decode()}"


def _lenient_base64(text: str) -> bytes:
    """As Node decodes it: padding is optional and stray characters are dropped."""
    digits = re.sub(r"[^A-Za-z0-9+/_-]", "", text)
    return base64.urlsafe_b64decode(digits[: len(digits) - (len(digits) % 4 == 1)] + "==")
