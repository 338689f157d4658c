"""An object that one module exports, and that another changes as it loads, as with `config.size = 5`."""

import re
from collections.abc import Iterable, Iterator, Mapping

from bundlescan.modules.module import WHOLE, Module

type Binding = tuple[Module, str]
CHANGE = re.compile(
    rb"(?:Object\.assign\(\s*|delete\s+)?[\w$]+(?:\([^()]*\))?(?!\.prototype\b)"
    rb"(?:(?:\.[\w$]+|\[[^\]]+\])+\s*(?:[-+*/|&?]{0,2}=|\.(?:push|unshift|add|set|delete)\(|,|$)|,)"
)
REQUIRED = re.compile(rb"""[\w$]+\s*=\s*require\(\s*["'](\.[^"']*)["']\s*\)""")


def unnamed_imports(module: Module) -> dict[str, tuple[str, str]]:
    """In `require("./config").size = 5`, the call stands for a binding."""
    return {name: (name[len('require("') : -2], WHOLE) for name in module.writers if name.endswith(")")}


def changed_imports(module: Module) -> dict[str, tuple[str, str]]:
    """The imports that its top-level statements write to, each with its specifier and imported name."""
    found = {}
    for name, writers in module.writers.items() if module.loads else ():
        origin = module.imports.get(name)
        if origin is None and len(writers) > 1 and (required := REQUIRED.fullmatch(writers[0].text)):
            origin = required[1].decode(errors="replace"), WHOLE
        if origin and any(CHANGE.match(unit.text) for unit in writers):
            found[name] = origin
    return found


def patches_among(modules: Mapping[str, Module], main: Iterable[str]) -> dict[Binding, Binding]:
    """For each binding that is changed from outside, the importer's name for it.

    Only what the `main` files load counts, since another entry point may never be imported. Where several modules
    change one binding, the last one that is found stands for them.
    """
    if not any(module.changed_imports for module in modules.values()):
        return {}
    return {
        original: (module, name)
        for module in _loaded_by(modules, main)
        for name, (specifier, imported) in module.changed_imports.items()
        if (original := _original(module.behind(specifier), imported))
    }


def _loaded_by(modules: Mapping[str, Module], paths: Iterable[str]) -> Iterator[Module]:
    seen = dict.fromkeys(paths)
    for path in (waiting := [*seen]):
        if module := modules.get(path):
            yield module
            certain = (module.targets.get(each.specifier) for each in module.loads.values() if each.is_certain)
            new = dict.fromkeys(target for target in certain if target and target not in seen)
            seen |= new
            waiting += new


def _original(exporter: Module | None, name: str) -> Binding | None:
    if exporter is None:
        return None
    if not exporter.is_esm:
        return (exporter, "exports") if name in (WHOLE, "default") else None
    home = exporter.home(name)
    return (home.module, home.statement.writes[0]) if home and len(home.statement.writes) == 1 else None
