"""npm's own configuration: its files, its variables and their order."""

import json
import os
import re
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from bundlescan.npm.settings.layers import Layer, Value
from bundlescan.npm.settings.places import Places

_VARIABLE = re.compile(r"(?<!\\)(\\*)\$\{([^${}?]+)(\?)?\}")
_UP_TO_COMMENT = re.compile(r"(?:[^\\;#]|\\.?)*")


def parse_npmrc(text: str, environ: Mapping[str, str]) -> Layer:
    """The items of a `key[]` list are joined by line breaks."""
    items: dict[str, list[str]] = {}
    for line in map(str.strip, re.split(r"[\r\n]+", text)):
        if line.startswith("[") and line.endswith("]"):
            break  # what stands in a section is no npm setting
        if line and line[0] not in ";#=":
            key, equals, value = line.partition("=")
            key, value = expand(_unquote(key), environ).text, _unquote(value) if equals else "true"
            if key.endswith("[]"):
                items.setdefault(key[:-2], []).append(value)
            else:
                items[key] = [value]
    return {key: expand("\n".join(values), environ) for key, values in items.items()}


def expand(text: str, environ: Mapping[str, str]) -> Value:
    unset = []

    def substitute(match: re.Match[str]) -> str:
        backslashes, name, optional = match.groups()
        kept, literal = backslashes[: len(backslashes) // 2], match[0][len(backslashes) :]
        if len(backslashes) % 2:
            return kept + literal
        if not environ.get(name):
            unset.append(name)
        return kept + environ.get(name, "" if optional else literal)

    return Value(_VARIABLE.sub(substitute, text), tuple(unset))


def _unquote(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] == "'":
        return text[1:-1]
    if len(text) > 1 and text[0] == text[-1] == '"':
        with suppress(ValueError):
            return str(json.loads(text))
        return text
    plain = _UP_TO_COMMENT.match(text)
    return re.sub(r"\\([\\;#])", r"\1", plain[0] if plain else "").strip()


def environment_layer(environ: Mapping[str, str], prefix: str = "npm_config_") -> Layer:
    layer = {}
    for name, text in sorted(environ.items()):  # lower case wins, as it is what `npm run` sets
        if name.lower().startswith(prefix) and text:
            key = name[len(prefix) :]
            layer[key if key.startswith("//") else (key[:1] + key[1:].replace("_", "-")).lower()] = expand(
                text, environ
            )
    return layer


def file_layers(places: Places, environ: Mapping[str, str]) -> list[Layer]:
    """The project's, the user's, the global and the built-in file, strongest first."""
    layers = [environment_layer(environ)]

    def chosen(key: str) -> Path | None:
        text = next((layer[key].text for layer in layers if key in layer), "")
        return places.expand_home(text) if text else None

    def load(path: Path | None) -> Layer:
        return parse_npmrc(places.read(path), environ) if path else {}

    def installed(program: str, on_windows: str) -> Path | None:
        """The folder above the program's `bin`. Windows has no such folder, and no link to follow."""
        if not (found := shutil.which(program, path=environ.get("PATH", ""))):
            return None
        return Path(found).parent / on_windows if os.name == "nt" else Path(os.path.realpath(found)).parent.parent

    layers.append(load(places.root / ".npmrc") if places.root != places.home else {})
    layers.append(load(chosen("userconfig") or places.home / ".npmrc"))
    npm = installed("npm", on_windows="node_modules/npm")
    layers.append(load(npm and npm / "npmrc"))
    prefix = chosen("prefix") or (
        Path(environ["PREFIX"]) if environ.get("PREFIX") else installed("node", on_windows=".")
    )
    layers.insert(-1, load(chosen("globalconfig") or (prefix and prefix / "etc" / "npmrc")))
    return layers[1:]
