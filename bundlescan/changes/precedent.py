"""Whether a default that appeared only names what the old release always did. Its code tells, and not its facts."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import chain
from string import whitespace

from bundlescan.frontend import is_javascript
from bundlescan.frontend.cut import cut

Files = Mapping[str, bytes]
MOST_BYTES = 16 << 20
_TOKEN = re.compile(rb"""//.*|/\*[\s\S]*?\*/|("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[\w$]+)""")
_ACT = re.compile(rb"""\.\s*([\w$]+)|(?!(?:if|for|while|switch|catch)\b)\b([\w$]+)\s*[:(]|("[^"\n]*"|'[^'\n]*')""")
"""A key, a call or a string. The names of variables say nothing about what code does."""
_FLAG = re.compile(rb"\bif ?\(!?(?:[\w$]+\??\.)*([\w$]{3,}) ?[)&|]")
_FALLBACK = rb"(?:\?\?|\|\||\)!=null\?[\w$]+:|\)!==null&&[\w$]+!==void0\?[\w$]+:)([^,;}]+)"
"""As it is written, and as esbuild and tsc lower it."""
_LEAD = re.compile(rb"([\w$]+[:=])(?:\([\w$]+=)?[\w$.?]*$")


class Edit:
    """Some files of a release, and how they differ from those of the one before."""

    def __init__(self, old_sources: list[bytes], sources: list[bytes]) -> None:
        self.sources = sources
        old, self.pieces = (Counter(chain.from_iterable(map(cut, each))) for each in (old_sources, sources))
        self.old, self.new = [*(old - self.pieces).elements()], [*(self.pieces - old).elements()]
        """Without the statements that both have, which count the same on either side."""

    @cached_property
    def without_spaces(self) -> list[bytes]:
        return [b";".join(pieces).translate(None, whitespace.encode()) for pieces in (self.old, self.new)]

    @cached_property
    def tokens(self) -> list[Counter[bytes]]:
        return [_tokens(self.old), _tokens(self.new)]


class Edits:
    """Of one bump. Most of its options stand in the same files."""

    def __init__(self, before: Files, after: Files) -> None:
        self._before, self._after = before, after
        self._last: tuple[list[str], Edit] | None = None

    def naming(self, name: bytes) -> Edit:
        before, after = self._before, self._after
        paths = [path for path in after if is_javascript(path) and name in after[path]]
        if self._last is None or self._last[0] != paths:
            old_paths = [path for path in paths if path in before]
            if len(old_paths) < len(paths):  # A chunk has another name in each release.
                old_paths += [path for path in before if is_javascript(path) and path not in after]
            self._last = paths, Edit([before[path] for path in old_paths], [after[path] for path in paths])
        return self._last[1]


class Precedent:
    """Compares the files that name an option with the same files of the old release."""

    def __init__(self, option: str, edits: Edits) -> None:
        self._name = option.rpartition(".")[2].encode()
        self._edit = edits.naming(self._name)

    def exists(self, value: str, is_new_option: bool, is_watched: bool) -> bool:
        if sum(map(len, self._edit.old + self._edit.new)) > MOST_BYTES:
            return False
        if self._was_hard_coded():
            return True
        if value.startswith('"') and not is_watched:
            was, now = self._edit.tokens
            return 0 < now[value.encode()] <= was[value.encode()]
        return value == "true" and is_new_option and not is_watched and self._only_guards_old_code()

    def _was_hard_coded(self) -> bool:
        """Each new `timeout: options.timeout ?? 5000` stands where a `timeout: 5000` stood."""
        old, new = self._edit.without_spaces
        added = self._fallbacks(new) - self._fallbacks(old)
        if not added or None in added:
            return False
        return all(_count(plain, old) - _count(plain, new) == count for plain, count in added.items() if plain)

    def _fallbacks(self, code: bytes) -> Counter[bytes | None]:
        """Each as it reads with the option taken out, or None for one that is not all that a name is given."""
        name, found = re.escape(self._name), Counter[bytes | None]()
        for fallback in re.finditer(rb"%b(?<![\w$]%b)%b" % (name, name, _FALLBACK), code):
            lead = _LEAD.search(code, max(fallback.start() - 200, 0), fallback.start())
            found[lead and lead[1] + fallback[1]] += 1
        return found

    def _only_guards_old_code(self) -> bool:
        from bundlescan.frontend.switches import UntracedError, switches

        try:
            found = switches([piece for piece in self._edit.pieces if self._name in piece], self._name.decode())
        except UntracedError:
            return False
        was, now = self._edit.tokens
        runs_new_code = any(now[act] > was[act] for each in found for act in self._acts(each.may_run))
        skipped = filter(None, (self._acts(each.never_runs) for each in found))
        skips_old_code = any(all(now[act] <= was[act] for act in each) for each in skipped)
        # Where a flag goes as this one comes, it may be the same switch with its default turned round.
        replaces_a_flag = any(
            not now[flag] and not any(flag in source for source in self._edit.sources)
            for piece in self._edit.old
            for flag in _FLAG.findall(piece)
        )
        return bool(found) and not (runs_new_code or skips_old_code or replaces_a_flag)

    def _acts(self, code: bytes) -> set[bytes]:
        found = {_plain(b"".join(groups)) for groups in _ACT.findall(code)} & _tokens([code]).keys()
        return {act for act in found if act.lstrip(b"_") != self._name}


def _count(text: bytes, code: bytes) -> int:
    return len(re.findall(re.escape(text) + rb"[,;}]", code))


def _tokens(sources: Iterable[bytes]) -> Counter[bytes]:
    return Counter(_plain(token) for source in sources for token in _TOKEN.findall(source))


def _plain(token: bytes) -> bytes:
    return b'"%b"' % token[1:-1] if token.startswith(b"'") else token
