"""The reasons that a verdict can have, each with an id."""

import re

from msgspec import Struct

from bundlescan.model.verdict import Level, Verdict


class ChangeExample(Struct, frozen=True):
    """A package's index.js before and after a change that gets the verdict. The tests run every example."""

    old: str
    new: str
    app: str | None = None
    """For a verdict of `check`, the project's source. It imports the package as `pkg`."""
    app_file: str = "app.js"

    def lines(self) -> list[str]:
        """As a diff, with the lines that both sides have."""
        from difflib import Differ

        compared = Differ().compare(self.old.splitlines(), self.new.splitlines())
        package = [line.rstrip() for line in compared if not line.startswith("?")]
        return package + ([f"  // {self.app_file}", *(f"  {x}" for x in self.app.splitlines())] if self.app else [])


def swap(code: str, app: str | None = None) -> ChangeExample:
    """An example from one text, in which `«old|new»` marks each difference."""
    old, new = (re.sub(r"«(.*?)\|(.*?)»", side, code, flags=re.S) for side in (r"\1", r"\2"))
    return ChangeExample(old, new, app)


class VerdictRule(Struct, frozen=True):
    """Declare one as a constant in a module that `catalogue.py` lists, and call it to get a verdict."""

    id: str
    level: Level
    reason: str
    """What a report prints. A `{name}` in it is filled from the call's keywords."""
    explanation: str
    """A sentence or two for `rules show` and docs/drift.md."""
    example: ChangeExample | None = None

    def __call__(self, **details: object) -> Verdict:
        return Verdict(self.id, self.level, self.reason.format(**details))
