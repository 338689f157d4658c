"""Where each package comes from, and with which credentials."""

import base64
import os
import re
from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from bundlescan.errors import UsageError
from bundlescan.npm.npmrc import Value, environment_layer, file_layers, project_root
from bundlescan.npm.other_managers import bun_layer, yarn_layer
from bundlescan.npm.urls import auth_prefix, default_registry, host, is_web_url, origin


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
        self, project_dir: Path = Path(), registry: str | None = None, environ: Mapping[str, str] = os.environ
    ) -> None:
        self.environ = environ
        self._home = home = Path(environ.get("HOME") or os.path.expanduser("~"))
        start = Path(os.path.abspath(project_dir))
        root = project_root(start)
        project, user, *machine = file_layers(root, home, environ)
        folders = [folder for folder in (start, *start.parents) if folder != home]
        bun_registry = environ.get("BUN_CONFIG_REGISTRY")
        # Yarn's file at home may complete a project's, but must not overrule a project that does not use Yarn.
        uses_yarn = any(os.path.isfile(folder / ".yarnrc.yml") for folder in folders)
        yarn = yarn_layer([*folders, home], environ)
        self._values = ChainMap(
            {"registry": Value(registry)} if registry else {},
            environment_layer(environ),
            {"registry": Value(bun_registry)} if bun_registry else {},
            yarn if uses_yarn else {},
            bun_layer(root / "bunfig.toml", environ),
            project,
            yarn_layer(folders, environ) if not uses_yarn else {},
            user,
            yarn,
            bun_layer(Path(environ.get("XDG_CONFIG_HOME") or home) / ".bunfig.toml", environ),
            *machine,
        )

    def get(self, key: str) -> str:
        text = self._values[key].text if key in self._values else ""
        return "" if text == "null" else text

    def path(self, key: str) -> str:
        text = self.get(key)
        return str(self._home / text[2:]) if text.startswith("~/") else text

    def registry_for(self, name: str) -> str:
        """Ends with a slash. It may hold a password, so messages show only its origin."""
        key = next((key for key in (f"{_scope(name)}registry", "registry") if key in self._values), None)
        if key and (unset := self._values[key].unset) and not is_web_url(self.get(key)):
            raise UsageError(f"the setting `{key}` needs the variable {unset[0]}, which is not set")
        url = self.get(key or "registry") or self.get("registry") or default_registry()
        if not is_web_url(url):
            raise UsageError(f"the setting `{key}` is not a valid http:// or https:// address")
        return url.rstrip("/") + "/"

    def tarball_url(self, name: str, listed: str) -> str:
        """Applies `replace-registry-host` to the address in a packument."""
        rule, registry = self.get("replace-registry-host") or "npmjs", self.registry_for(name)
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

    def credentials_for(self, url: str, name: str) -> Credentials:
        """The longest prefix with a key wins. Without one, only the registry's own host inherits its credentials."""
        registry = self.registry_for(name)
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
        unset = tuple(name for field in fields if field in self._values for name in self._values[field].unset)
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
