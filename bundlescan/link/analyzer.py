"""From a release to its facts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from bundlescan.cache import Cache
from bundlescan.link.conclusions import Conclusion, defaults_of, handoffs_of, loops_of
from bundlescan.link.constants import constants_of
from bundlescan.link.entries import NOT_THE_PRODUCT, entry_files
from bundlescan.link.findings import ENVIRONMENT, Findings
from bundlescan.link.flow.graph import Explorer, Node, callers_among, spread_roles
from bundlescan.link.flow.lifting import lift_defaults
from bundlescan.link.flow.reading import keys_read
from bundlescan.link.internals import READS_ENVIRONMENT, may_set_watched, passings_in, private_members
from bundlescan.link.loops.finding import lift_cycles
from bundlescan.link.modules import Program, Unit
from bundlescan.link.program.effort import EFFORT
from bundlescan.link.program.functions import Closure, Instance
from bundlescan.link.program.values import core, forget_roots
from bundlescan.link.rendering import Names
from bundlescan.link.stack import on_deep_stack
from bundlescan.link.surface import Identity, Spot, Surface
from bundlescan.model.facts import EntryPoint, Gap, Passing, ReleaseFacts
from bundlescan.model.release import Release
from bundlescan.parse import is_javascript
from bundlescan.parse.patterns import BUNDLER_SUFFIX, Patterns
from bundlescan.parse.summaries import Summaries
from bundlescan.rulebook import Rulebook


class Analyzer:
    """Give it the releases of one package in order: each then costs about what changed in it."""

    def __init__(self, rules: Rulebook, store: Cache | None = None, cut: bool = True) -> None:
        patterns = Patterns(rules.patterns, rules.helpers, rules.calls)
        self._rules = rules
        self._summaries = Summaries(patterns, store and store.edition(rules.digest), cut)
        self._program = Program(self._summaries, patterns)
        self._explorer = Explorer()
        self._surface = Surface(self._explorer)
        self._private: dict[str, tuple[bytes, set[tuple[str, str]]]] = {}

    def analyze(self, release: Release, dependencies: Sequence[Release] = ()) -> ReleaseFacts:
        """`dependencies` are followed as if they were installed."""
        return on_deep_stack(lambda: self._analyze(release, dependencies))

    def _analyze(self, release: Release, dependencies: Sequence[Release]) -> ReleaseFacts:
        EFFORT.start_release()
        forget_roots()
        manifest = release.manifest
        if not any(map(is_javascript, release.files)):
            return ReleaseFacts(release.name, release.version, has_javascript=False)
        entries = entry_files(manifest, release.files.keys())
        self._program.load([path for _, path in entries], *_installed(release, dependencies), release.version)
        modules = self._program.modules
        self._surface.survey(
            [(subpath, modules[path]) for subpath, path in entries], release.name, self._hidden(release)
        )
        internals = [*self._internals()]
        nodes = self._explorer.explore()
        callers = callers_among(nodes)
        spread_roles(callers)
        lift_defaults(nodes, callers, self._rules)
        lift_cycles(nodes, callers, self._rules)

        findings = Findings(release.version)
        entry_points = self._public(findings)
        self._internal(internals, findings)
        gaps = [
            Gap(
                release.version,
                path,
                f"line {findings.lines.at(module, module.errors[0]).line} does not parse, or nests too deeply",
            )
            for path, module in modules.items()
            if module.errors and is_javascript(path)
        ]
        if not entries and (manifest.get("main") or manifest.get("exports")) and not manifest.get("bin"):
            gaps += _missing_entry(release)
        passings = [
            Passing(callee, option, value, findings.lines.of(unit, offset))
            for unit, _ in internals
            for callee, option, value, offset in unit.notes.get("passings", ())
        ]
        self._summaries.finish_release({key for module in modules.values() for key, _ in module.units})
        return ReleaseFacts(
            release.name,
            release.version,
            findings=findings.all(),
            entry_points=entry_points,
            gaps=tuple(gaps),
            dependencies=tuple(sorted(_dependencies(manifest).items())),
            reexports=tuple(self._surface.reexports),
            passings=tuple(passings),
        )

    def _hidden(self, release: Release) -> set[tuple[str, str]]:
        earlier, self._private = self._private, {}
        for path in release.files:
            if path.endswith(".d.ts") or (
                path.endswith((".d.mts", ".d.cts")) and f"{path[:-3]}ts" not in release.files
            ):
                text, known = release.files[path], earlier.get(path)
                self._private[path] = known if known and known[0] == text else (text, private_members(text))
        return set().union(*(members for _, members in self._private.values()))

    def _internals(self) -> Iterator[tuple[Unit, list[tuple[str, Spot]]]]:
        """The statements that may give a watched option or an environment variable a default, with their functions."""
        for path, module in self._program.modules.items():
            for unit in module.units.values() if not NOT_THE_PRODUCT.search(path) else ():
                notes = unit.notes
                if not notes:
                    notes["environment"] = b"process.env" in unit.text and bool(READS_ENVIRONMENT.search(unit.text))
                    if may_set_watched(unit, self._rules):
                        notes["passings"] = [*passings_in(unit, self._rules)]
                if notes["environment"] or "passings" in notes:
                    yield unit, [*self._declared(unit)]

    def _declared(self, unit: Unit) -> Iterator[tuple[str, Spot]]:
        for name in unit.statement.writes:
            for spot in self._surface.spots(unit.value(name)) if name != "exports" else ():
                owner = BUNDLER_SUFFIX.sub("", name)
                yield owner, spot
                for instance in [
                    link.spot for link in self._surface.links(spot) if not link.label and not link.is_returned
                ]:
                    for key, method in instance.value.kind.methods:
                        for each in self._surface.spots(method, instance.this) if type(key) is str else ():
                            yield f"{owner}.{key}", each
        if unit.notes["environment"]:
            self._explorer.function(unit.frame)

    def _public(self, findings: Findings) -> tuple[EntryPoint, ...]:
        surface, identities = self._surface, self._surface.identities()
        names: dict[Closure, list[str]] = {
            core(spot.value).generic: [name.text for name in found if not name.returns and name.text != "default"]
            for spot, found in surface.names.items()
            if spot.node
        }
        entry_points: dict[tuple[str, str], EntryPoint] = {}
        for spot, identity in identities.items():
            if node := spot.node:
                for conclusion in self._conclusions(node, names):
                    findings.add(identity, conclusion)
                if "entry" not in node.notes:
                    node.notes["entry"] = " ".join(sorted(keys_read(node))), handoffs_of(node)
                entry_points.setdefault(identity[::2], EntryPoint(*identity, *node.notes["entry"]))
        for spot, identity in identities.items():
            if not surface.names[spot][0].returns or type(spot.value) is Instance:
                for constant in self._constants(spot, identity.owner, is_module=False):
                    findings.add(*_as_constant(identity, constant))
        for spot, name in surface.modules:
            identity = identities.get(spot) or Identity(name.text, ("default",), name.subpath)
            for constant in self._constants(spot, name.text, is_module=True) if spot not in identities else ():
                if constant.option and constant.option[0].islower() and self._rules.topic_of(constant.option):
                    findings.add(identity, constant)
                else:
                    findings.add(Identity(constant.option or "", (), name.subpath), constant._replace(option=None))
            entry_points.setdefault(identity[::2], EntryPoint(*identity))
        return tuple(entry_points.values())

    def _conclusions(self, node: Node, names: Names) -> list[Conclusion]:
        """Kept with the node, unless a function's public name is part of a value: a re-export can change that."""
        if "loops" not in node.notes:
            node.notes["loops"] = loops_of(node)
        known = node.notes.get("defaults")
        if known is None or any(names.get(closure) != listed for closure, listed in known[1].items()):
            asked = _Asked(names)
            known = node.notes["defaults"] = defaults_of(node, asked, self._rules), asked.answers
        return [*known[0], *node.notes["loops"]]

    def _constants(self, spot: Spot, name: str, is_module: bool) -> list[Conclusion]:
        if name not in spot.notes:
            spot.notes[name] = [*constants_of(spot, name, is_module, self._rules)]
        return spot.notes[name]  # type: ignore[no-any-return]

    def _internal(self, internals: list[tuple[Unit, list[tuple[str, Spot]]]], findings: Findings) -> None:
        """Reports the watched defaults that were not traced to any entry point."""
        public = set(findings.places)
        for unit, declared in internals:
            nodes = [(owner, spot.node) for owner, spot in declared if spot.node and spot not in self._surface.names]
            for owner, node in nodes + ([(ENVIRONMENT.owner, unit.frame.node)] if unit.frame.node else []):
                if "internal" not in node.notes:
                    found = defaults_of(node, {}, self._rules, watched_only=node.frame.outer is not None)
                    node.notes["internal"] = [each for each in found if each.unit is unit or not each.rendered.computed]
                for each in node.notes["internal"]:
                    if (each.unit, each.offset) not in public:
                        findings.add(Identity(owner, (), "."), each, public=each.in_environment)
            for owner, spot in declared:
                if not spot.node and spot not in self._surface.names and type(spot.value) is not Instance:
                    self._surface.links(spot)
                    for each in self._constants(spot, owner, is_module=False):
                        if self._rules.topic_of(each.option or ""):
                            findings.add(Identity(owner, (), "."), each, public=False)


class _Asked(dict[Closure, Sequence[str]]):
    """Public names, with a record of those that were asked for."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self.answers: dict[Closure, Sequence[str] | None] = {}

    def get(self, closure: Closure, default: Any = None) -> Any:
        self.answers[closure] = self._names.get(closure)
        return self.answers[closure] or default


def _as_constant(identity: Identity, constant: Conclusion) -> tuple[Identity, Conclusion]:
    """`Client.DEFAULT_TIMEOUT` is a name of its own, where `defaults.timeout` is an option."""
    if not constant.option or not constant.option.isupper():
        return identity, constant
    owner, *aliases = (f"{name}.{constant.option}" for name in (identity.owner, *identity.aliases))
    return Identity(owner, tuple(aliases), identity.subpath), constant._replace(option=None)


def _installed(
    release: Release, dependencies: Sequence[Release]
) -> tuple[Mapping[str, bytes], dict[str, Mapping[str, Any]]]:
    manifests = {"": release.manifest} | {f"node_modules/{each.name}/": each.manifest for each in dependencies}
    if not dependencies:
        return release.files, manifests
    mounted = {f"node_modules/{each.name}/{path}": text for each in dependencies for path, text in each.files.items()}
    return {**release.files, **mounted}, manifests


def _dependencies(manifest: Mapping[str, Any]) -> dict[str, str]:
    tables = (manifest.get(key) for key in ("peerDependencies", "optionalDependencies", "dependencies"))
    return {name: str(range_) for table in tables if isinstance(table, dict) for name, range_ in table.items()}


def _missing_entry(release: Release) -> list[Gap]:
    """A package whose entry point is data, a style sheet or a native module has nothing that could be missed."""
    named = str(release.manifest.get("exports") or release.manifest.get("main"))
    if ".js" not in named.replace(".json", "") and ".mjs" not in named and ".cjs" not in named:
        return []
    return [Gap(release.version, "package.json", "none of its entry points is in the tarball")]
