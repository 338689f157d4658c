"""What the imports of a caller's code give."""

from collections.abc import Iterator

from bundlescan.analyses.uses.doubts import Doubt, any_of
from bundlescan.analyses.uses.timing import is_undefined_above
from bundlescan.evaluate.budget import Budget
from bundlescan.evaluate.builtins import External, helper
from bundlescan.evaluate.host import HOSTS, Require
from bundlescan.evaluate.linking import Hops, Linker
from bundlescan.evaluate.values import (
    UNKNOWN,
    Value,
    member,
)
from bundlescan.frontend.patterns import Patterns
from bundlescan.modules.module import WHOLE, Module, Unit
from bundlescan.modules.on_demand import Modules


class _EachQuestionAfresh(Budget):
    """However large a project is, no statement gets fewer steps than the first."""

    __slots__ = ()

    def renew(self) -> None:
        self.start_release()


class ImportedPackage(External):
    """An import, under its whole specifier. A call of it stays as it is written, but for a compiler's helper."""

    __slots__ = ("patterns",)

    def __init__(self, specifier: str, patterns: Patterns) -> None:
        super().__init__(specifier)
        self.patterns = patterns

    def member(self, key: Value) -> Value:
        role = self.patterns.helper_named(key) if type(key) is str else None
        return helper(role) if role else super().member(key)


class ImportLinker(Linker):
    def __init__(self, modules: Modules, patterns: Patterns) -> None:
        super().__init__(modules.summaries, patterns, _EachQuestionAfresh())
        self.modules = modules

    def imported(self, module: Module, specifier: str, name: str, reader: Unit | None, hops: Hops = ()) -> Value:
        outside = self.modules.destination(module, specifier).outside
        if outside is None:
            if (target := module.behind(specifier)) is None:
                return UNKNOWN
            value = super().imported(module, specifier, name, reader, hops)
            return any_of([value, *self._doubts_about(module, specifier, target, name)])
        is_plumbing = outside.removeprefix("node:") in HOSTS or "/helpers/" in outside
        whole = self._external(outside, reader) if is_plumbing else ImportedPackage(outside, self._patterns)
        return whole if name == WHOLE else member(whole, name)

    def _require(self, unit: Unit, is_import: bool = False) -> Require:
        plain, module = super()._require(unit, is_import), unit.module

        def load(specifier: str) -> Value:
            target = None if is_import else module.behind(specifier)
            doubts = self._doubts_about(module, specifier, target, WHOLE) if target else ()
            return any_of([plain.load(specifier), *doubts])

        return Require(load)

    def _doubts_about(self, module: Module, specifier: str, target: Module, name: str) -> Iterator[Value]:
        """A package's imports are taken as they are, since its own tests have run them."""
        sources, home = self.modules.sources, target.home(name)
        if self.modules.is_release:
            return
        if sources.workspace.has_variants(specifier, module.path):
            yield Doubt(f"{specifier} is another file on some platforms")
        if (not target.is_esm or (home and is_undefined_above(home))) and module.path in sources.imported_from(
            [target.path]
        ):
            yield Doubt(f"{specifier} may not have run yet, since the two files import each other")

    def exported(self, module: Module, name: str, reader: Unit | None, hops: Hops = ()) -> Value:
        """Of several packages that a module exports all of, any may be the one that has a name."""
        found = super().exported(module, name, reader, hops)
        if name in module.exports or not isinstance(found, External):
            return found
        packages = [star for star in module.stars if module.behind(star) is None]
        return any_of([self.imported(module, star, name, reader) for star in packages] or [found])
