"""How serious a change is, and who says so."""

from typing import Literal

from msgspec import Struct, field

type Level = Literal["fail", "review", "quiet"]
LEVELS: tuple[Level, ...] = ("fail", "review", "quiet")
"""Most serious first."""


def is_at_least(level: Level, other: Level) -> bool:
    return LEVELS.index(level) <= LEVELS.index(other)


class Verdict(Struct, frozen=True):
    """One answer of `policy/`. `bundlescan rules show ID` explains it."""

    id: str
    level: Level
    reason: str
    """Why, in a few words. It is for people: code tests `id` or `level`."""


class Usage(Struct):
    """A call in the user's own source."""

    file: str
    line: int
    relies: bool
    """False when the call is out of the change's or hazard's reach, for example because it sets the option."""
    note: str = ""
    checked: bool = True
    """False when the source does not show whether the call is affected."""
    through: str | None = None
    """The package that the call goes to, where that is not the changed one."""
    takes_option: bool = True
    """False where the line only leads to the change, so that setting the option there would not help."""


class NextStep(Struct, frozen=True):
    """What a reader can do about a change."""

    keep: str | None = None
    """What to write to keep the old behaviour, such as `decodeDotInKeys: true`."""
    accept: str | None = None
    """The command that accepts the change."""


class Judged(Struct, kw_only=True):
    """A drift, an edit or a hazard. Three questions are asked about it, and each is answered at most once."""

    own: Verdict
    """What does it mean for any caller?"""
    reach: Verdict | None = None
    """Does it reach this project? The answer can lower the level, and never raises it."""
    acceptance: Verdict | None = None
    """Has the project decided to live with it?"""
    fails_from: Level | None = "fail"
    """The lowest level that `fail_on` lets fail. None when `fail_on` leaves its kind out."""
    usages: list[Usage] = field(default_factory=list)
    next_step: NextStep | None = None

    @property
    def verdict(self) -> Verdict:
        """The answer that decides the level."""
        if self.acceptance:
            return self.acceptance
        return self.reach if self.reach and not is_at_least(self.reach.level, self.own.level) else self.own

    @property
    def level(self) -> Level:
        return self.verdict.level

    @property
    def reason(self) -> str:
        """Why it fails or does not, in a few words."""
        if self.reach and self.level != "quiet":
            return f"{self.own.reason}; {self.reach.reason}"
        return self.verdict.reason

    @property
    def fails(self) -> bool:
        return self.fails_from is not None and is_at_least(self.level, self.fails_from)

    @property
    def accepted(self) -> bool:
        return self.acceptance is not None

    @property
    def cleared(self) -> bool:
        """It provably cannot reach the project. `reason` says why."""
        return self.verdict is self.reach and self.level == "quiet"

    @property
    def waived(self) -> bool:
        """It would fail, but `fail_on` leaves its kind out."""
        return self.level == "fail" and not self.fails
