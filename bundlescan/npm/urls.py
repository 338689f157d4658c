"""Registry addresses."""

from functools import cache, lru_cache
from urllib.parse import urlsplit

_DEFAULT_PORTS = {"http": 80, "https": 443}


@cache
def default_registry() -> str:
    from packageurl.contrib.purl2url import get_download_url

    return origin(get_download_url("pkg:npm/any@1.0.0")) + "/"  # type: ignore[no-untyped-call]


def is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in _DEFAULT_PORTS and bool(parts.hostname) and parts.port != 0 and "${" not in url
    except ValueError:
        return False


@lru_cache(maxsize=64)
def host(url: str) -> str:
    """With the port, unless that is the scheme's own."""
    parts = urlsplit(url)
    address = parts.netloc.rpartition("@")[2].lower()
    return address.removesuffix(f":{_DEFAULT_PORTS.get(parts.scheme)}")


def origin(url: str) -> str:
    return f"{urlsplit(url).scheme}://{host(url)}"


def auth_prefix(url: str) -> str:
    """`//host/path/`, as it starts an auth key."""
    try:
        url = url if "//" in url else f"//{url}"
        return f"//{host(url)}{urlsplit(url).path.rstrip('/')}/"
    except ValueError:
        return ""
