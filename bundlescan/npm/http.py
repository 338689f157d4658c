"""GET with retries that end: redirects, time limits, and giving up on a host that is down.

urllib3's `Retry` says which answers are worth another attempt and how long the server asks to wait. The attempts are
counted here, because `Retry` stops once a streamed answer has its headers: it never sees a cut body, a wrong hash or
a login page, and it cannot stop because another request found the host down.
"""

import ssl
import threading
import time
from collections.abc import Callable, Mapping
from io import BytesIO
from urllib.parse import urljoin

import urllib3
from msgspec import Struct, field
from urllib3 import exceptions

from bundlescan.errors import UnavailableError, UsageError
from bundlescan.npm import limits
from bundlescan.npm.config import Credentials, NpmConfig, basic_auth_in
from bundlescan.npm.connections import Connections
from bundlescan.npm.urls import is_web_url, origin

ATTEMPTS = 3
MAX_REDIRECTS = 10
SLOWEST_BYTES_PER_SECOND = 10_000
_RETRY = urllib3.Retry(status_forcelist={408, 420, 429, *range(500, 600)})


class Response(Struct):
    status: int
    headers: Mapping[str, str]
    body: bytes


class TransientError(Exception):
    """Worth another attempt."""

    def __init__(self, reason: str, wait: float = 0, unreachable: bool = False) -> None:
        super().__init__(reason)
        self.wait = wait
        self.unreachable = unreachable


class _Health(Struct):
    """How one origin has fared since its last proper answer."""

    has_answered: bool = False
    failing: set[str] = field(default_factory=set)
    failing_since: float = 0
    down: str | None = None


class Client:
    """Safe to share between threads."""

    def __init__(self, config: NpmConfig) -> None:
        self._timeout = _seconds(config.environ, "BUNDLESCAN_TIMEOUT", 12)
        self._wait = _seconds(config.environ, "BUNDLESCAN_RETRY_WAIT", 0.5)
        self._connections = Connections(config)
        self._health: dict[str, _Health] = {}
        self._lock = threading.Lock()

    def get[T](
        self, url: str, credentials: Credentials, headers: Mapping[str, str], read: Callable[[Response], T]
    ) -> T:
        """`read` takes the answer, and may raise TransientError to have it fetched again."""
        health = self._health.setdefault(origin(url), _Health())
        attempt = 0
        while not health.down:
            attempt += 1
            started = time.monotonic()
            try:
                response = self._follow(url, credentials, headers)
            except TransientError as error:
                failure = error
                self._note_failure(health, url, started, error, is_last=attempt == ATTEMPTS)
            else:
                with self._lock:
                    health.has_answered, health.failing = True, set()
                try:
                    return read(response)
                except TransientError as error:
                    failure = error
            if attempt == ATTEMPTS:
                raise UnavailableError(str(failure))
            time.sleep(max(self._wait * attempt**2, min(failure.wait, 1.5 * self._timeout)))
        raise UnavailableError(health.down)

    def _note_failure(self, health: _Health, url: str, started: float, error: TransientError, is_last: bool) -> None:
        """One bad package is only a gap. When it is the host that fails, the other requests must not each find out."""
        with self._lock:
            if not health.failing:
                health.failing_since = started
            health.failing.add(url)
            for_long = time.monotonic() - health.failing_since >= 2 * self._timeout
            for_all = len(health.failing) >= 3 or not health.has_answered
            if is_last and (error.unreachable or (for_long and for_all)):
                health.down = str(error)

    def _follow(self, url: str, credentials: Credentials, headers: Mapping[str, str]) -> Response:
        first = origin(url)
        for _ in range(MAX_REDIRECTS):
            try:
                response = self._request(url, headers, credentials)
            except TransientError as error:
                error.unreachable &= origin(url) == first
                raise
            if _RETRY.is_retry("GET", response.status):
                raise TransientError(f"{origin(url)} answered HTTP {response.status}", _retry_after(response))
            if response.status not in (301, 302, 303, 307, 308):
                return response
            target = _redirect_target(url, response)
            if origin(target) != origin(url):
                credentials = Credentials()
            url = target
        raise UnavailableError(f"{first} redirects more than {MAX_REDIRECTS} times")

    def _request(self, url: str, headers: Mapping[str, str], credentials: Credentials) -> Response:
        headers = {"User-Agent": "bundlescan", **headers}
        if authorization := credentials.authorization or basic_auth_in(url):
            headers["Authorization"] = authorization
        scheme, _, host, port, path, query, _ = _parse(url)
        try:
            answer = self._connections.pool_for(url, credentials.certificate).request(
                "GET",
                urllib3.util.Url(scheme, None, host, port, path, query).url,  # a proxy is shown the address
                headers=headers,
                timeout=self._timeout,
                retries=False,
                redirect=False,
                preload_content=False,
                decode_content=False,
            )
            try:
                return Response(answer.status, answer.headers, self._body(answer, url))
            except BaseException:
                answer.close()
                raise
            finally:
                answer.release_conn()
        except (exceptions.HTTPError, OSError) as error:
            raise self._explain(error, url) from None

    def _body(self, answer: urllib3.BaseHTTPResponse, url: str) -> bytes:
        body, started = BytesIO(), time.monotonic()
        while body.tell() + (answer.length_remaining or 0) <= limits.DOWNLOAD_BYTES:
            if not body.write(answer.read1(limits.MIB // 4)):
                return body.getvalue()
            if time.monotonic() - started > self._timeout + body.tell() / SLOWEST_BYTES_PER_SECOND:
                raise TransientError(f"{origin(url)} timed out: it sends too slowly")
        raise limits.over_limit("the download", limits.DOWNLOAD_BYTES)

    def _explain(self, error: Exception, url: str) -> Exception:
        where = origin(url)
        if isinstance(error, exceptions.ProxyError):
            return TransientError(f"cannot reach {where} through the proxy: {_cause(error)}", unreachable=True)
        if isinstance(error, exceptions.SSLError) and isinstance(error.args[0], ssl.SSLCertVerificationError):
            fix = "set `cafile` in .npmrc, or NODE_EXTRA_CA_CERTS"
            return UnavailableError(f"the certificate of {where} is not trusted ({_cause(error)}): {fix}")
        if isinstance(error, exceptions.ConnectTimeoutError):  # refusals and unknown names too
            return TransientError(f"cannot reach {where}: {_cause(error)}", unreachable=True)
        if isinstance(error, exceptions.TimeoutError):
            return TransientError(f"{where} timed out: silent for {self._timeout:g} s (see BUNDLESCAN_TIMEOUT)")
        return TransientError(f"the connection to {where} broke off: {_cause(error)}")


def _parse(url: str) -> urllib3.util.Url:
    try:
        return urllib3.util.parse_url(url)
    except ValueError:
        raise UnavailableError("the registry gave an address that is not valid") from None


def _redirect_target(url: str, response: Response) -> str:
    try:
        target = urljoin(url, response.headers["Location"])
    except KeyError, ValueError:
        target = ""
    if not is_web_url(target):
        raise UnavailableError(f"{origin(url)} redirects to an address that is not http or https")
    return target


def _cause(error: BaseException) -> str:
    """The innermost error, in a few words. The outer ones quote the address, which may hold a secret."""
    while inner := error.__cause__ or next((arg for arg in error.args if isinstance(arg, Exception)), None):
        error = inner
    if isinstance(error, ssl.SSLError):
        return getattr(error, "verify_message", None) or getattr(error, "reason", None) or "TLS failed"
    return (error.strerror or str(error)) if isinstance(error, OSError) else "the answer is cut short or not HTTP"


def _retry_after(response: Response) -> float:
    try:
        return _RETRY.parse_retry_after(response.headers.get("Retry-After", "0"))
    except exceptions.InvalidHeader, ValueError, OverflowError:
        return 0


def _seconds(environ: Mapping[str, str], name: str, default: float) -> float:
    try:
        seconds = float(environ.get(name) or default)
    except ValueError:
        seconds = 0
    if not 0 < seconds <= 3600:
        raise UsageError(f"{name} must be a number of seconds, above 0 and up to 3600")
    return seconds
