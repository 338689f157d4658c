"""Connection pools, with the configured proxy and certificates."""

import logging
import ssl
import threading

import urllib3

from bundlescan.errors import UsageError
from bundlescan.npm.config import NpmConfig, basic_auth_in
from bundlescan.npm.urls import origin

Certificate = tuple[str, str] | None
KEPT_CONNECTIONS = 32


class Connections:
    def __init__(self, config: NpmConfig) -> None:
        self._config = config
        self._pools: dict[tuple[str | None, bool, Certificate], urllib3.PoolManager] = {}
        self._lock = threading.Lock()

    def pool_for(self, url: str, certificate: Certificate) -> urllib3.PoolManager:
        key = self._config.proxy_for(url), origin(url).startswith("https:"), certificate
        with self._lock:
            if key not in self._pools:
                self._pools[key] = self._new_pool(*key)
            return self._pools[key]

    def _new_pool(self, proxy: str | None, secure: bool, certificate: Certificate) -> urllib3.PoolManager:
        context = self._tls(certificate) if secure else None  # loading the trust roots takes tens of milliseconds
        options = {"maxsize": KEPT_CONNECTIONS, "ssl_context": context, "cert_reqs": context and context.verify_mode}
        if not proxy:
            return urllib3.PoolManager(10, None, **options)
        headers = {"Proxy-Authorization": authorization} if (authorization := basic_auth_in(proxy)) else {}
        proxy_context = self._tls(None) if origin(proxy).startswith("https:") else None
        return urllib3.ProxyManager(origin(proxy), 10, None, headers, proxy_context, False, None, None, **options)

    def _tls(self, certificate: Certificate) -> ssl.SSLContext:
        config = self._config
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        setting = "cafile" if config.get("cafile") else "ca"
        try:
            if config.get(setting):
                context.load_verify_locations(config.path("cafile") or None, cadata=config.get("ca") or None)
            else:
                context.load_default_certs()
                _add_extra_authorities(context, config.environ.get("NODE_EXTRA_CA_CERTS"))
            setting = "certfile and keyfile"
            if certificate:
                context.load_cert_chain(*certificate, password="")  # never prompts
        except (OSError, TypeError, ValueError) as error:
            raise UsageError(
                f"cannot load the certificates in {setting}: {getattr(error, 'strerror', error)}"
            ) from None
        if config.get("strict-ssl") == "false":
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        return context


def _add_extra_authorities(context: ssl.SSLContext, path: str | None) -> None:
    """As in Node.js, a file that cannot be loaded only warns: to go without it trusts less, not more."""
    try:
        if path:
            context.load_verify_locations(path)
    except OSError as error:
        logging.getLogger("bundlescan").warning("warning: ignoring NODE_EXTRA_CA_CERTS (%s): %s", path, error.strerror)
