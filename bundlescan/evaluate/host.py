"""The parts of Node with which a module loads other files of its package: `createRequire`, `fs`, `path` and `url`."""

import posixpath
from collections.abc import Callable

from bundlescan.evaluate.builtins import External, FileText, New
from bundlescan.evaluate.choices import WIDEST, Choice, choice
from bundlescan.evaluate.functions import Call
from bundlescan.evaluate.operators import Binary
from bundlescan.evaluate.things import Items, Thing
from bundlescan.evaluate.values import UNKNOWN, Member, Opaque, Value, call, member, name_of, opened
from bundlescan.modules.resolving import relative

HOSTS = ("module", "fs", "fs/promises", "fs-extra", "graceful-fs")
OWN_PLACES = {
    **dict.fromkeys(("__dirname", "import.meta.dirname"), "."),
    **dict.fromkeys(("__filename", "import.meta.filename", "import.meta.url"), "./file"),
}


class Require(Thing):
    """The `require` of one module."""

    __slots__ = ("load",)
    type_name = "function"

    def __init__(self, load: Callable[[str], Value]) -> None:
        super().__init__()
        self.load = load

    def call(self, this: Value, arguments: Value) -> Value:
        return self._loaded(member(arguments, 0.0))

    def _loaded(self, specifier: Value) -> Value:
        specifier = opened(specifier)
        if (
            type(specifier) is Choice
            and specifier.width <= WIDEST
            and not any(type(arm) is Call for arm in specifier.arms)
        ):
            return choice(specifier.test, self._loaded(specifier.then), self._loaded(specifier.otherwise))
        specifier = specifier if type(specifier) is str else path_of(specifier)
        return UNKNOWN if specifier is None else self.load(specifier)


class Host(External):
    """One of the HOSTS, or something under it, as one module sees it."""

    __slots__ = ("require",)

    def __init__(self, package: str, require: Require, name: str = "") -> None:
        super().__init__(package, name)
        self.require = require

    def member(self, key: Value) -> Value:
        found = super().member(key)
        return Host(self.package, self.require, found.name) if type(found) is External else found

    def call(self, this: Value, arguments: Value) -> Value:
        name = self.name.rpartition(".")[2]
        if name == "createRequire":
            return self.require
        path = path_of(member(arguments, 0.0)) if name.startswith(("readFile", "readJson")) else None
        if path is None or not path.endswith(".json") or (data := self.require.load(path)) is UNKNOWN:
            return Opaque(self, None, arguments)
        return FileText(data) if name.startswith("readFile") else data

    def send(self, name: str, arguments: Value) -> Value:
        return call(self.member(name), self, arguments)


def path_of(value: Value) -> str | None:
    """The path that a value builds from the module's own place, as a relative specifier."""
    value = opened(value)
    if name_of(value) in OWN_PLACES:
        return OWN_PLACES[name_of(value)]
    if type(value) is Member and value.key in ("href", "pathname"):
        return path_of(value.target)
    if type(value) is Binary and value.left == "":  # the start of a template
        return path_of(value.right)
    if type(value) is Binary and value.operator == "+" and type(rest := opened(value.right)) is str:
        return (start := path_of(value.left)) and relative(start + rest)
    if not isinstance(value, Opaque) or type(value.arguments) is not Items or not value.arguments.items:
        return None
    first, *others = map(opened, value.arguments.parts())
    if type(value) is New:
        base = path_of(others[0]) if name_of(value.target).endswith("URL") and others else None
        return relative(f"{posixpath.dirname(base)}/{first}") if base and type(first) is str else None
    start, steps = path_of(first), [step for step in others if type(step) is str]
    if start is None or len(steps) < len(others) or not isinstance(value.target, External):
        return None
    match value.target.name.rpartition(".")[2]:
        case "join" | "resolve" | "fileURLToPath" | "pathToFileURL":
            return relative("/".join([start, *steps]))
        case "dirname":
            return relative(f"{start}/..")
    return None
