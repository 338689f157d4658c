"""`NAME@WHICH` as the user types it."""

import re

from msgspec import Struct

from bundlescan.errors import UsageError

_WORD = r"[\w~!*'()-][\w.~!*'()-]*"
_NAME = re.compile(rf"(?:@{_WORD}/\.?|(?!_)){_WORD}", re.ASCII)
_FORMS = "write NAME, NAME@VERSION, NAME@A..B, NAME@A,B,C or NAME@RANGE"
MAX_SPEC_LENGTH = 65_536


class Spec(Struct, frozen=True):
    name: str
    items: tuple[str, ...]
    """Versions, dist-tags or npm ranges."""
    span: bool = False
    """The two items are the ends of `A..B`. An empty one is open."""


def is_package_name(text: str) -> bool:
    """Capitals pass, since old packages have them. Nothing passes that could change the meaning of a URL."""
    return len(text) <= 214 and _NAME.fullmatch(text) is not None


def parse_spec(text: str) -> Spec:
    if len(text) > MAX_SPEC_LENGTH:
        raise UsageError(f"a spec may have at most {MAX_SPEC_LENGTH:,} characters")
    name, which = _split(text.strip())
    if which.startswith("npm:"):  # an alias
        name, which = _split(which.removeprefix("npm:"))
    if text.endswith((".tgz", ".tar.gz")) or name.startswith((".", "/")):
        raise UsageError(f"{text!r} looks like a path: compare tarballs and folders with `bundlescan diff OLD NEW`")
    if not is_package_name(name):
        raise UsageError(f"{name!r} is not an npm package name: {_FORMS}")
    span = ".." in which
    items = tuple(item.strip() for item in (which or "latest").split(".." if span else ","))
    if (len(items) > 2 or "," in which or "..." in which) if span else not all(items):
        raise UsageError(f"cannot read the versions in {text!r}: {_FORMS}")
    return Spec(name, items, span)


def _split(text: str) -> tuple[str, str]:
    name, _, which = text[1:].partition("@")
    return text[:1] + name, which.strip()
