"""A release's statements as they stood when it was loaded. The loader reuses its own objects for the next release."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from io import BytesIO
from itertools import accumulate

from msgspec import Struct

from bundlescan.changes.edits.asides import Aside, asides_of, changed_lines
from bundlescan.frontend.outline import Statement
from bundlescan.frontend.summaries import Summaries
from bundlescan.ir.functions import Body
from bundlescan.model.facts import Finding, Location
from bundlescan.modules.entries import EntryFile
from bundlescan.modules.loading import Program
from bundlescan.modules.module import Module
from bundlescan.modules.updating import update

_ONLY_WORDS = bytes(byte if re.match(rb"[\w$.]", bytes([byte])) else 32 for byte in range(256))
"""A table that leaves words and the dots between them."""
_SPECIFIER = re.compile(rb"""\(\s*["'`]([.#@\w][^"'`\s]*)["'`]\s*[,)]""")


class TopLevel(Struct, eq=False, dict=True):
    """A top-level statement in its file."""

    file: File
    statement: Statement
    offset: int
    lineage: Statement
    """The statement that it stands for, where a bundler only renumbered that one's names."""

    @cached_property
    def text(self) -> bytes:
        statement = self.statement
        return statement.text or self.file.source[self.offset : self.offset + statement.end - statement.start]

    @property
    def body(self) -> Body:
        return self.file.summaries.body(self.statement, self.text)

    @property
    def names(self) -> frozenset[bytes]:
        """Every word that could be a variable, which is far cheaper to find than those that are."""
        known, key = self.file.names, self.statement.key
        if key not in known:
            paths = {*self.text.replace(b"...", b" ").translate(_ONLY_WORDS).split()}
            known[key] = frozenset([path.partition(b".")[0] for path in paths])
        return known[key]


class File:
    """It serves each release in which its text and its imports stay the same."""

    def __init__(self, module: Module, summaries: Summaries, earlier: File | None) -> None:
        self.path, self.source, self.summaries = module.path, module.source, summaries
        self.imports, self.exports, self.stars = module.imports, module.exports, module.stars
        self.targets = dict(module.targets)
        self.statements = [TopLevel(self, unit.statement, unit.offset, unit.first) for unit in module.units]
        self.names: dict[str, frozenset[bytes]] = earlier.names if earlier else {}
        if len(self.names) > 2 * len(self.statements):
            self.names = {key: self.names[key] for top in self.statements if (key := top.statement.key) in self.names}

    @property
    def is_esm(self) -> bool:
        return bool(self.exports or self.stars)

    @cached_property
    def writers(self) -> dict[str, list[TopLevel]]:
        writers = defaultdict(list)
        for top in self.statements:
            for name in top.statement.writes:
                writers[name].append(top)
        return dict(writers)

    @cached_property
    def _users(self) -> dict[bytes, list[TopLevel]]:
        bound = {name.encode() for name in (*self.writers, *self.imports)}
        users = defaultdict(list)
        for top in self.statements:
            for name in top.names & bound:
                users[name].append(top)
        return users

    def users(self, name: str) -> list[TopLevel]:
        """The statements that may read one of the file's bindings."""
        return self._users.get(name.encode(), [])

    def loading(self, specifier: str) -> list[TopLevel]:
        """The statements that name another file, as in `require()` or `import()`."""
        return self._loading.get(specifier, [])

    @cached_property
    def _loading(self) -> dict[str, list[TopLevel]]:
        loading = defaultdict(list)
        for top in self.statements:
            for specifier in _SPECIFIER.findall(top.text):
                loading[specifier.decode(errors="replace")].append(top)
        return loading

    def location(self, offset: int) -> Location:
        line = bisect_right(self._line_starts, offset)
        return Location(self.path, line, offset - self._line_starts[line - 1])

    def offset(self, location: Location) -> int:
        return self._line_starts[min(location.line, len(self._line_starts)) - 1] + location.column

    @cached_property
    def _line_starts(self) -> list[int]:
        return [*accumulate(map(len, BytesIO(self.source)), initial=0)]


class ReleaseCode:
    def __init__(
        self, program: Program | None, version: str, findings: Sequence[Finding], earlier: ReleaseCode | None
    ) -> None:
        """`earlier` is any other release of the package. What the two share is not worked out again."""
        self.version, self.findings = version, findings
        self.entries = list(program.entries) if program else []
        """(subpath, file)"""
        self.files: dict[str, File] = {}
        self._copies = {
            path: (each.original.path, each.source)
            for path, each in (program.copies.by_path if program else {}).items()
        }
        """The files of other builds that only repeat one of `files`: (that file, their own text)."""
        self.asides = asides_of(program, version) if program else {}
        if program is None:
            return
        self._summaries, self._aside_entries = program.summaries, program.asides
        for path, module in program.modules.items():
            file = earlier.files.get(path) if earlier else None
            is_same = file is not None and file.source == module.source and file.targets == module.targets
            self.files[path] = file if file and is_same else File(module, program.summaries, file)

    def behind(self, file: File, specifier: str) -> File | None:
        """None for a dependency."""
        path = file.targets.get(specifier) or ""
        return self.files.get(path) or (self.files.get(self._copies[path][0]) if path in self._copies else None)

    def beside(self, other: ReleaseCode) -> ReleaseCode:
        """With the copies read that are no copies in the other release, so that a change in one build is seen."""
        wanted = [file for path, file in other.files.items() if path in self._copies and file.statements]
        missing = [file for file in wanted if not (file.path in self.files and self.files[file.path].statements)]
        texts = {file.path: Aside(self._copies[file.path][1], file.targets) for file in missing}
        return self._with(texts, other.entries)

    def with_asides(self, paths: set[str]) -> ReleaseCode:
        """With these of its asides read, and all that load them or that they load."""
        linked = {path for path, each in self.asides.items() if not paths.isdisjoint((path, *each.targets.values()))}
        linked |= {target for path in linked for target in self.asides[path].targets.values() if target in self.asides}
        if not linked <= paths:
            return self.with_asides(paths | linked)
        texts = {path: self.asides[path] for path in sorted(linked)}
        return self._with(texts, self._aside_entries) if texts else self

    def _with(self, texts: dict[str, Aside], entries: list[EntryFile]) -> ReleaseCode:
        if not texts:
            return self
        whole = copy(self)
        whole.files, whole.entries = {**self.files}, self.entries + [each for each in entries if each.path in texts]
        for path, text in texts.items():
            module = Module(path, {})
            update(module, text.source, self._summaries)
            module.targets = text.targets
            whole.files[path] = File(module, self._summaries, None)
        return whole

    def _statements_apart_from(self, other: ReleaseCode) -> dict[str, TopLevel]:
        files = (file for path, file in self.files.items() if other.files.get(path) is not file)
        return {top.statement.key: top for file in files for top in file.statements}

    def asides_with_news(self, new: ReleaseCode) -> set[str]:
        """Those with a changed line that is not among the changed lines of the files that are read anyway."""
        texts = [{path: each.source for path, each in code.asides.items()} for code in (self, new)]
        changed = {
            path: changed_lines(*([side.get(path, b"")] for side in texts))
            for path in texts[0].keys() | texts[1].keys()
            if texts[0].get(path) != texts[1].get(path)
        }
        if not any(changed.values()):
            return set()
        before, after = self._statements_apart_from(new), new._statements_apart_from(self)
        known = changed_lines(
            (top.text for key, top in before.items() if key not in after),
            (top.text for key, top in after.items() if key not in before),
        )
        return {path for path, lines in changed.items() if not lines <= known}
