"""Reads what stands between a module's statements: how compilers spell imports and exports, and their helpers."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from tree_sitter import Parser

from bundlescan.frontend.grammar import JAVASCRIPT, Field, optional, parts, text_of
from bundlescan.frontend.outline import Outliner

type Imported = tuple[str, str]
"""A specifier and a name that it exports, or `*`."""
ALL_EXPORTS = "module.exports"
"""The name of the export that `require` gives, as in Node."""

_PARSER = Parser(JAVASCRIPT)
_LARGEST_HELPER = 2500
_WITH_EFFECTS = ("call_expression", "assignment_expression", "parenthesized_expression")
_DECLARATIONS = ("variable_declarator", "function_declaration")
_PURE = rb"(?:/\*[^*]*\*/ )?"
_NAME = rb"[\w$]+"
_REFERENCE = rb"[\w$]+(?:\.[\w$]+)?"
_REQUIRE = rb"""require\(["'](?P<specifier>[^"'\n]+)["']\)"""
_END = rb"(?=[;,])"
_BLANK = rb"[\s;,]+|//.*|\#!.*|/\*[\s\S]*?\*/|(?:var|let|const)(?![\w$])"
_SPACE = re.compile(rb"(?:%b)*+" % _BLANK)
_LINKING = re.compile(
    rb"""(?:import|export)\s*(?:[\w$]+\s*,?\s*)??(?:\{[^{}]*\}|\*\s*(?:as\s+[\w$]+)?)?\s*(?:from\s*)?["'][^"'\n]+["']"""
    rb"""(?:\s*(?:with|assert)\s*\{[^{}]*\})?|export\s*\{[^{}]*\}"""
)
_BETWEEN = re.compile(
    rb"""(?:%b|%b|export\b\s*(?:default\b)?|["']use strict["']|[\w$]+(?=[;,]))*+""" % (_BLANK, _LINKING.pattern)
)
_NEXT_STATEMENT = re.compile(rb"(?<=[;}])\n(?=[\w$])")
_GETTER = re.compile(rb"""["']?([\w$]+)["']?: ?\(\) ?=> ?([\w$.]+)""")


def after_linking(source: bytes, start: int, end: int) -> int:
    """Where an ES module goes on after the imports, exports and comments at `start`. It is `end` at most."""
    match = _BETWEEN.match(source, start, end)
    return match.end() if match else start


class Plumbing:
    """Goes through one text, and collects what its plumbing says."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.links: dict[str, Imported] = {}
        """What each imported name stands for."""
        self.exports: dict[str, str | Imported] = {}
        """Each is a reference, or comes straight from another module."""
        self.stars: list[str] = []
        self.loads: list[str] = []
        self.helpers: set[str] = set()
        """The names that it declares beside the statements of its twin."""
        self.exporting: str | None = None
        """After `export`, the empty string, and after `export default`, that word."""
        self._tables: dict[str, dict[str, str]] = {}

    def next_code(self, position: int) -> int:
        match = _SPACE.match(self.text, position)
        return match.end() if match else position

    def step(self, position: int) -> int | None:
        """Where the piece of plumbing that starts here ends."""
        for pattern, read in _FORMS:
            if (match := pattern.match(self.text, position)) and read(self, match) is not False:
                return match.end()
        return None

    def step_over_helper(self, position: int) -> int | None:
        """Where the declaration that starts here ends, if it only gives a name to something."""
        following = _NEXT_STATEMENT.search(self.text, position, limit := position + _LARGEST_HELPER)
        helper = _helper_at(self.text[position : following.start() if following else limit])
        if helper is None or self.exporting is not None:
            return None
        self.helpers.add(helper[0])
        return position + helper[1]

    def declare(self, names: Sequence[str], end: int) -> None:
        """Takes note of a statement, which may follow `export`."""
        if self.exporting is not None:
            self.exports |= {self.exporting or name: name for name in names}
        if not self.text.startswith(b",", end):
            self.exporting = None

    def meaning(self, reference: str | Imported) -> str | Imported:
        """The module's own variable, or the import, that a reference leads to."""
        if not isinstance(reference, str):
            return reference
        holder, _, key = reference.partition(".")
        if holder == "exports" and key:
            exported = self.exports.get(key, reference)
            return exported if str(exported).startswith("exports.") else self.meaning(exported)
        link = (holder.split('"')[1], "*") if holder.startswith("require(") else self.links.get(holder)
        if link and key:
            return (link[0], key) if link[1] == "*" else reference
        return link or reference

    def _linking(self, match: re.Match[bytes]) -> bool:
        outline = Outliner(match[0], lambda *_: None).read(_PARSER.parse(match[0]).root_node)
        self.links |= outline.imports
        self.exports |= {
            name: (source, local) if source else local for name, (source, local) in outline.exports.items()
        }
        self.stars += outline.stars
        self.loads += [load.specifier for load in outline.loads]
        return not outline.errors

    def _export_keyword(self, match: re.Match[bytes]) -> None:
        self.exporting = "default" if match["default"] else ""

    def _require(self, match: re.Match[bytes]) -> None:
        self.loads.append(specifier := match["specifier"].decode(errors="replace"))
        if match["name"]:
            self.links[match["name"].decode()] = specifier, "*"

    def _interop(self, match: re.Match[bytes]) -> bool:
        if link := self.links.get(match["module"].decode()):
            self.links[match["name"].decode()] = link
        return link is not None

    def _export(self, match: re.Match[bytes]) -> None:
        self.exports[match["name"].decode()] = match["reference"].decode()

    def _export_whole(self, match: re.Match[bytes]) -> None:
        self.exports[ALL_EXPORTS] = match["reference"].decode()

    def _export_module(self, match: re.Match[bytes]) -> None:
        self.loads.append(specifier := match["specifier"].decode(errors="replace"))
        self.exports[match["name"].decode()] = specifier, "*"

    def _star(self, match: re.Match[bytes]) -> None:
        self.stars.append(specifier := match["specifier"].decode(errors="replace"))
        self.loads.append(specifier)

    def _star_of_variable(self, match: re.Match[bytes]) -> bool:
        if link := self.links.get(match["module"].decode()):
            self.stars.append(link[0])
        return link is not None

    def _table(self, match: re.Match[bytes]) -> None:
        self.helpers.add(name := match["name"].decode())
        self._tables[name] = {key.decode(): value.decode() for key, value in _GETTER.findall(match["getters"] or b"")}

    def _export_table(self, match: re.Match[bytes]) -> bool:
        table = self._tables.pop(match["name"].decode(), None)
        self.exports |= table or {}
        return table is not None

    def _nothing(self, match: re.Match[bytes]) -> None:
        pass


@lru_cache
def _helper_at(window: bytes) -> tuple[str, int] | None:
    """Its name and its size. A compiler writes the same few into every file."""
    before = b"" if window.startswith((b"function", b"async function")) else b"var "
    node = next(iter(_PARSER.parse(before + window).root_node.children), None)
    if node and node.type == "variable_declaration":
        node = parts(node)[0]
    if not node or node.has_error or node.start_byte != len(before) or node.type not in _DECLARATIONS:
        return None
    name, value, size = optional(node, Field.name), optional(node, Field.value), node.end_byte - len(before)
    is_inert = value.type not in _WITH_EFFECTS if value else node.type == "function_declaration"
    return (text_of(name), size) if name and name.type == "identifier" and size < _LARGEST_HELPER and is_inert else None


def _form(pattern: bytes) -> re.Pattern[bytes]:
    """A blank stands for any amount of white space."""
    return re.compile(pattern.replace(b" ", rb"\s*"))


_DEFINE = rb"Object\.defineProperty\(exports, "
_INTEROP = _PURE + rb"(?:[\w$]+\.)?(?:_+(?:toESM|import|interop)\w*|[\w$]{1,2})\("
_FORMS: list[tuple[re.Pattern[bytes], Callable[[Plumbing, re.Match[bytes]], bool | None]]] = [
    (_form(rb"exports\.(?P<name>%b) = (?P<reference>(?!\d)%b)%b" % (_NAME, _REFERENCE, _END)), Plumbing._export),
    (
        _form(
            _DEFINE + rb"""["'](?P<name>%b)["'], \{ enumerable: true, get: function \(\) \{ """
            rb"return (?P<reference>%b); \} \}\)" % (_NAME, _REFERENCE)
        ),
        Plumbing._export,
    ),
    (
        _form(rb"(?:(?P<name>%b) = )?(?P<wrap>%b)?%b(?(wrap)(?:, 1)?\))%b" % (_NAME, _INTEROP, _REQUIRE, _END)),
        Plumbing._require,
    ),
    (_form(rb"module\.exports = (?P<reference>(?!\d)%b)(?=;)" % _REFERENCE), Plumbing._export_whole),
    (_form(rb"exports\.(?P<name>%b) = %b%b\)(?=;)" % (_NAME, _INTEROP, _REQUIRE)), Plumbing._export_module),
    (_LINKING, Plumbing._linking),
    (re.compile(rb"export\b\s*(?P<default>default\b)?"), Plumbing._export_keyword),
    (_form(rb"(?P<name>%b) = %b(?P<module>%b)(?:, 1)?\)%b" % (_NAME, _INTEROP, _NAME, _END)), Plumbing._interop),
    (_form(rb"(?:[\w$]+\.)?__exportStar\(%b, exports\)" % _REQUIRE), Plumbing._star),
    (_form(rb"__reExport\(%b, %b, module\.exports\)" % (_NAME, _REQUIRE)), Plumbing._star),
    (
        _form(
            rb"""Object\.keys\((?P<module>%b)\)\.forEach\(function \(k\) \{ if \(k !== ["']default["'] && [^;{]*\{ """
            rb"enumerable: true, get: function \(\) \{ return (?P=module)\[k\]; \} \}\); \}\)" % _NAME
        ),
        Plumbing._star_of_variable,
    ),
    (
        _form(
            rb"""(?P<name>%b) = \{\}; [\w$]+\((?P=name), \{(?P<getters>(?: ["']?[\w$]+["']?: \(\) => %b,?)*+) \}\)"""
            % (_NAME, _REFERENCE)
        ),
        Plumbing._table,
    ),
    (_form(rb"(?P<name>%b) = \{\};(?P<getters>)(?= module\.exports =)" % _NAME), Plumbing._table),
    (_form(rb"module\.exports = [\w$]+\((?P<name>%b)\)%b" % (_NAME, _END)), Plumbing._export_table),
    (
        _form(
            rb"""["']use strict["']|[\w$]+(?=[;,])|(?:exports\.[\w$]+ = )+void 0(?=;)|"""
            rb"""Object\.defineProperty\([\w.]*exports, ["']default["'], \{ value: exports[\w.]*,[^{}]*\}\)|"""
            + rb"(?:getI|i)mportMetaUrl = [^\n;]*(?=;)|"
            + rb"""0 && \(module\.exports = \{[^{}]*\}\)|"""
            + _DEFINE
            + rb"""(?:["']__esModule["']|Symbol\.toStringTag), \{[^{}]*\}\)|"""
            rb"Object\.defineProperties\(exports, \{ __esModule: \{[^{}]*\}, \[Symbol\.toStringTag\]: \{[^{}]*\} \}\)"
        ),
        Plumbing._nothing,
    ),
]
