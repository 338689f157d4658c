"""Settings as they are read from one place."""

import base64
import re
from collections.abc import Mapping

from msgspec import Struct

from bundlescan.npm.urls import auth_prefix, default_registry


class Value(Struct, frozen=True):
    text: str
    unset: tuple[str, ...] = ()
    """The variables in it that are missing or empty."""


type Layer = dict[str, Value]
"""The settings from one place, under npm's keys."""


def scope_prefix(name: str) -> str:
    """`@team:`, as it starts a key, from `team` or `@team`. A bare `@` is no scope."""
    return f"@{name.removeprefix('@')}:" if name.removeprefix("@") else ""


def credential_key(registry: Value | None, scope: str, field: str) -> str:
    """Where no registry is named, it is the default one."""
    return f"{auth_prefix(registry.text if registry else default_registry())}:{scope}{field}"


def basic_pair(text: str, unset: tuple[str, ...]) -> Value:
    """`user:password` as the value of `_auth`."""
    return Value(base64.b64encode(text.encode(errors="replace")).decode(), unset)


def interpolate(text: str | None, variable: re.Pattern[str], environ: Mapping[str, str]) -> Value | None:
    """`variable` has the group `name`, and may have `fallback` and `colon`, as in `${name:-fallback}`."""
    unset = []

    def substitute(match: re.Match[str]) -> str:
        name, parts = match["name"], match.groupdict()
        found = environ.get(name)
        if found is None or (not found and parts.get("colon")):
            found = parts.get("fallback")
        if not found:
            unset.append(name)
        return found or ""

    return Value(variable.sub(substitute, text), tuple(unset)) if text else None
