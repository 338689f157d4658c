"""bundlescan.toml: what fails, what is left out and which drift is accepted."""

import tomllib
from collections.abc import Hashable, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from bundlescan.errors import UsageError

FILE_NAME = "bundlescan.toml"
_LONGEST_SHOWN = 40


class Acceptance(Struct, frozen=True, omit_defaults=True):
    """A change of a fact, a hazard on a fact, the edits of a function or a gap, which the project will live with."""

    package: str
    fact: str = ""
    old: str | None = None
    """None where the fact is absent, as with `new`."""
    new: str | None = None
    hazard: str | None = None
    reason: str = ""
    edit: str | None = None
    """The function that was edited."""
    gap: str | None = None
    """The file that was not read, or `*` for all of a release."""
    versions: tuple[str, ...] = ()
    """The two releases that show the change, or those that have the gap."""

    @property
    def key(self) -> Hashable:
        """Equal for a change and its reverse, whatever the reason."""
        sides = frozenset((self.old, self.new)), frozenset(self.versions)
        return self.package, self.fact, self.hazard, self.edit, self.gap, sides

    def __str__(self) -> str:
        if self.edit:
            return f"{self.package} {self.edit} (edited, {' -> '.join(self.versions)})"
        if self.gap:
            return f"{self.package} {self.gap} (not read in {', '.join(self.versions) or 'any version'})"
        sides = [side or "absent" for side in (self.old, self.new)]
        is_short = max(map(len, sides)) <= _LONGEST_SHOWN and sides[0] != sides[1]
        change = self.hazard or " -> ".join(sides if is_short else self.versions) or "changed"
        return f"{self.package} {self.fact} ({change})"


class Config(Struct, frozen=True):
    path: Path = Path(FILE_NAME)
    """Where it was read from, or where `accept` will create it."""
    fail_on: tuple[str, ...] | None = None
    """None leaves the choice to the command. `--fail-on` overrides it."""
    skip: tuple[str, ...] = ()
    rules: tuple[Path, ...] = ()
    """Folders of extra rules, already resolved against the file's folder."""
    exclude: tuple[str, ...] = ()
    """Patterns of source files that are not the project's own code."""
    accept: tuple[Acceptance, ...] = ()

    def skips(self, package: str) -> bool:
        return any(fnmatchcase(package, pattern) for pattern in self.skip)


class _ConfigFile(Struct, rename="kebab"):
    fail_on: list[str] | str | None = None
    skip: tuple[str, ...] = ()
    rules: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    accept: tuple[Acceptance, ...] = ()


def load_config(path: Path | None = None, start: Path = Path()) -> Config:
    """Read `path`, or else the nearest bundlescan.toml from `start` up to the root of its repository."""
    path = path or _find(start)
    if path is None:
        return Config(path=start / FILE_NAME)
    try:
        return parse_config(path.read_bytes(), path)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from error


def parse_config(data: bytes, path: Path) -> Config:
    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
        _check_keys(table, _ConfigFile)
        for entry in table["accept"] if isinstance(table.get("accept"), list) else ():
            if isinstance(entry, dict):
                _check_keys(entry, Acceptance)
                entry.update({side: _as_javascript(entry[side]) for side in ("old", "new") if side in entry})
        document = msgspec.convert(table, _ConfigFile)
        for acceptance in document.accept:
            _check_acceptance(acceptance)
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8, as TOML must be: save it as UTF-8") from error
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise UsageError(f"{path}: {str(error).replace('`$.', '`')}") from error
    fail_on = document.fail_on.split(",") if isinstance(document.fail_on, str) else document.fail_on
    return Config(
        path=path,
        fail_on=None if fail_on is None else tuple(word.strip() for word in fail_on),
        skip=tuple(pattern.strip() for pattern in document.skip),
        rules=tuple(path.parent / folder for folder in document.rules),
        exclude=document.exclude,
        accept=document.accept,
    )


def add_acceptances(path: Path, acceptances: Iterable[Acceptance]) -> None:
    """Append entries to the file, keeping its comments, layout, line ends and byte order mark."""
    import tomlkit

    try:
        original = path.read_bytes().decode() if path.exists() else ""
        text = original.removeprefix("\ufeff").replace("\r\n", "\n")
        entries = [_as_table(each) for each in acceptances]
        document = tomlkit.parse(text)
        if isinstance(inline := document.get("accept"), tomlkit.items.Array):
            inline.extend(entries)
            text = tomlkit.dumps(document)
        else:
            text = "\n\n".join(filter(None, [text.rstrip("\n"), tomlkit.dumps({"accept": entries})]))
        text = text.replace("\n", "\r\n") if "\r\n" in original else text
        _replace(path.resolve(), ("\ufeff" if original.startswith("\ufeff") else "") + text)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def _as_table(acceptance: Acceptance) -> dict[str, object]:
    """The reason stands last."""
    table: dict[str, object] = msgspec.to_builtins(acceptance)
    return dict(sorted(table.items(), key=lambda item: item[0] == "reason"))


def _replace(path: Path, text: str) -> None:
    """A full disk or a kill leaves the old file whole."""
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_bytes(text.encode())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _find(start: Path) -> Path | None:
    here = start.resolve()
    for folder in (here, *here.parents):
        if (folder / FILE_NAME).exists():
            return (start if folder == here else folder) / FILE_NAME
        if (folder / ".git").exists():
            break
    return None


def _check_keys(table: Mapping[str, Any], shape: type[Struct]) -> None:
    known = shape.__struct_encode_fields__
    for key in table:
        if key in known:
            continue
        if shape is Acceptance and key in _ConfigFile.__struct_encode_fields__:
            raise ValueError(f"`{key}` stands inside an [[accept]] entry: move it above the first one")
        from difflib import get_close_matches

        raise ValueError(f"unknown key `{key}`: did you mean `{get_close_matches(key.lower(), known, 1, 0)[0]}`?")


def _check_acceptance(acceptance: Acceptance) -> None:
    if not acceptance.reason.strip():
        raise ValueError(f"the acceptance of {acceptance} needs a `reason`")
    if sum(map(bool, (acceptance.fact, acceptance.edit, acceptance.gap))) != 1:
        raise ValueError(f"an acceptance of {acceptance.package} needs exactly one of `fact`, `edit` and `gap`")
    if acceptance.fact and not (acceptance.hazard or acceptance.versions) and acceptance.old is acceptance.new is None:
        raise ValueError(f"the acceptance of {acceptance.package} {acceptance.fact} needs `old`, `new` or `hazard`")
    if (acceptance.edit or (acceptance.fact and acceptance.versions)) and len(acceptance.versions) != 2:
        name = acceptance.edit or acceptance.fact
        raise ValueError(f"the acceptance of {acceptance.package} {name} needs two `versions`: the old and the new")


def _as_javascript(value: Any) -> Any:
    """People write `old = 2` as readily as `old = "2"`."""
    return str(value).lower() if isinstance(value, int | float) else value
