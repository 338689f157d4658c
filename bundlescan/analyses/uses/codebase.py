"""Some code that may call a package: a project's source, or a package between the project and another."""

import re
from functools import cached_property
from typing import NamedTuple

from bundlescan.analyses.uses.late_writes import CallerLinker
from bundlescan.analyses.uses.search import LeadsOn, UseSearch
from bundlescan.analyses.uses.use import Use
from bundlescan.frontend.patterns import patterns_of
from bundlescan.frontend.summaries import Summaries
from bundlescan.modules.module import WHOLE
from bundlescan.modules.on_demand import Modules
from bundlescan.modules.sources import Sources
from bundlescan.modules.specifiers import package_of
from bundlescan.rulebook import Rulebook


class FoundUses(NamedTuple):
    uses: list[Use]
    loose_keys: set[str]
    """The keys that the code reads from objects that may be anything."""
    writes_into_it: bool = False
    """The code changes an object of the package."""


class Codebase:
    """Call its methods on a deep stack."""

    def __init__(
        self, sources: Sources, rules: Rulebook, version: str = "", summaries: Summaries | None = None
    ) -> None:
        self.patterns = patterns_of(rules)
        self.modules = Modules(sources, summaries or Summaries(self.patterns), version)

    @cached_property
    def linker(self) -> CallerLinker:
        return CallerLinker(self.modules, self.patterns)

    def uses(self, alias: str, leads_on: LeadsOn = lambda *_: True) -> FoundUses:
        """`alias` is the name that the package is imported under."""
        search = UseSearch(self.linker, alias, leads_on)
        return FoundUses(search.uses(), search.loose_keys(), search.writes_into_it)

    def imported(self, alias: str) -> set[tuple[str, str]]:
        """(subpath, export) for each import of a package, with `*` where any export may be meant."""
        found: set[tuple[str, str]] = set()
        for path in self.modules.sources.importers_of_package(alias):
            module = self.modules[path]
            for specifier in [*module.targets]:
                outside = self.modules.destination(module, specifier).outside or ""
                if package_of(outside) == alias:
                    listed = [*module.imports.values(), *module.exports.values()]
                    names = {WHOLE if name == "default" else name for source, name in listed if source == specifier}
                    is_required = re.search(rb"\(\s*[\"'`]%b" % re.escape(specifier.encode()), module.source)
                    is_whole = not names or is_required or specifier in module.stars
                    found |= {("." + outside.removeprefix(alias), name) for name in ({WHOLE} if is_whole else names)}
        return found
