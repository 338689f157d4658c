"""Finds the uses of a package among many files. Only a file that spells its name is parsed."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from tree_sitter import Node

from bundlescan.gate.source.syntax import Source, children, enclosing, line, parent, text
from bundlescan.gate.source.tracing import Exports, Held, Tracer
from bundlescan.gate.source.uses import Path, Use

SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
COMPONENTS = (".vue", ".svelte", ".astro")
MAX_FILE_BYTES = 20 * 2**20
_NOT_SOURCE = re.compile(r"\.d\.[cm]?ts$|(?:^|/)(?:\.yarn/|\.pnp\.)")
_SCRIPT_BLOCK = re.compile(rb"<script\b[^>]*+>(.*?)(?:</script>|\Z)|\A---(.*?)^---", re.DOTALL | re.MULTILINE)
_LOCAL_SPECIFIER = re.compile(rb"""["']((?:\.\.?|[@~#$]\w*)/[^"'\s]*)["']""")
_Found = list[tuple[int, Exports]]
"""Where in a file a module is named, and what that module offers."""


def is_source(path: str) -> bool:
    return path.endswith(SCRIPTS + COMPONENTS) and not _NOT_SOURCE.search(path)


class Sources:
    def __init__(self, files: Mapping[str, bytes], unreadable: Mapping[str, str] | None = None) -> None:
        self.files = files
        self._unreadable = unreadable or {}

    def may_import(self, alias: str) -> bool:
        """Answered without parsing, so a string that only looks like an import counts too."""
        return bool(self._unreadable) or any(map(_specifier(alias).search, self.files.values()))

    def uses(self, alias: str) -> list[Use]:
        """`alias` is the name that the package is imported under."""
        specifier = _specifier(alias)
        uses = [Use("unread", path, 1, note=reason) for path, reason in self._unreadable.items()]
        waiting: dict[str, _Found] = {}
        for path, data in self.files.items():
            for match in specifier.finditer(data):
                subpath = (match[1] or b"").decode(errors="replace")
                waiting.setdefault(path, []).append((match.start(), {(): Held(subpath=f".{subpath}")}))
        handed_on: set[tuple[str, Path]] = set()
        while waiting:  # in rounds, so that a file that imports from many others is parsed once for them all
            this_round, waiting = waiting, {}
            for path, found in this_round.items():
                file_uses, exports = _trace(path, self.files[path], found)
                uses += file_uses
                # What is exported stays an escape. Following it only serves to point at the calls.
                exports = {
                    keys: held for keys, held in exports.items() if (path, keys) not in handed_on and len(keys) < 4
                }
                handed_on.update((path, keys) for keys in exports)
                for file, offset in self._importers(path) if exports else ():
                    waiting.setdefault(file, []).append((offset, exports))
        return uses

    def _importers(self, path: str) -> Iterator[tuple[str, int]]:
        module = _module(path)
        parts = module.split("/")
        for key in (module, *(f"/{'/'.join(parts[start:])}" for start in range(len(parts)))):
            yield from self._local_imports.get(key, ())

    @cached_property
    def _local_imports(self) -> dict[str, list[tuple[str, int]]]:
        """By the module that is imported. Of a path alias such as `@/lib/client` only the end is known."""
        index = defaultdict(list)
        for file, data in self.files.items():
            for match in _LOCAL_SPECIFIER.finditer(data):
                specifier = match[1].decode(errors="replace")
                if specifier.startswith("."):
                    target = posixpath.normpath(posixpath.join(posixpath.dirname(file), specifier))
                else:
                    target = specifier[specifier.index("/") :]
                index[_module(target)].append((file, match.start(1)))
        return index


def _specifier(alias: str) -> re.Pattern[bytes]:
    """The name comes first and its opening quote after, since a literal start makes the search many times faster."""
    name = re.escape(alias.encode())
    return re.compile(name + rb"""(?<=["'`]%b)(/[^"'`\s]*)?(?=["'`])""" % name)


def _module(path: str) -> str:
    return (posixpath.splitext(path)[0] if path.endswith(SCRIPTS) else path).removesuffix("/index")


def _trace(path: str, data: bytes, found: _Found) -> tuple[list[Use], Exports]:
    if len(data) > MAX_FILE_BYTES:
        return [Use("unread", path, 1, note=f"is larger than {MAX_FILE_BYTES >> 20} MB")], {}
    is_component = path.endswith(COMPONENTS)
    source = Source(path, _scripts_only(data) if is_component else data, typescript=is_component)
    tracer = Tracer(source)
    try:
        for offset, exports in found:
            node = source.at(offset, offset + 1)
            if node.type == "string_fragment":
                tracer.trace(parent(node), exports)
            elif node.type == "ERROR":
                tracer.uses.append(Use("unread", path, line(node), note="has a syntax error"))
    except RecursionError:
        return [Use("unread", path, 1, note="is nested too deeply")], {}
    if source.root.has_error and (error := _hiding_error(source, tracer.uses, found)):
        tracer.uses.append(Use("unread", path, line(error), note="has a syntax error"))
    if is_component and tracer.uses:
        tracer.uses.append(Use("escape", path, 1, note="is seen by the component's template"))
    return tracer.uses, tracer.exports


def _hiding_error(source: Source, uses: list[Use], found: _Found) -> Node | None:
    """The first broken top-level statement that could hide a use. The grammar also trips on some valid new syntax."""
    lines = {use.line for use in uses}
    names = set()
    for offset, _ in found:
        node = source.at(offset, offset + 1)
        statement = enclosing(node, {"import_statement", "variable_declarator"}) or node
        names |= set(re.findall(r"[\w$]+", text(statement))) - {"import", "from", "as", "type", "await"}
    for statement in children(source.root) if not source.root.is_error else [source.root]:
        if statement.has_error:
            used = not lines.isdisjoint(range(line(statement), statement.end_point[0] + 2))
            if used or not names.isdisjoint(re.findall(r"[\w$]+", text(statement))):
                return statement
    return None


def _scripts_only(component: bytes) -> bytes:
    """Blanks the markup, so that lines and offsets stay."""
    scripts = bytearray(re.sub(rb"[^\n]", b" ", component))
    for block in _SCRIPT_BLOCK.finditer(component):
        start, end = block.span(block.lastindex or 0)
        scripts[start:end] = component[start:end]
    return bytes(scripts)
