"""What one project leaves of a change's level, by how surely its code reaches the change."""

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bundlescan.model.verdict import Usage, Verdict
from bundlescan.policy import absences, defaults
from bundlescan.policy.rule import ChangeExample, VerdictRule, swap

type LoadedBy = Literal["production", "tests", "tools", "nothing"]
"""The most important part of a project that can load a package."""
SCOPES: tuple[LoadedBy, ...] = ("production", "tests", "tools", "nothing")


class Certainty(IntEnum):
    """How surely some code reaches a change."""

    NONE = 0
    """It is shown not to."""
    UNLIKELY = 1
    """No name in the code leads there, but a value went where it cannot be followed."""
    POSSIBLE = 2
    SURE = 3


class Touch(Struct, frozen=True):
    """What one place in a project has to do with a change."""

    way: Certainty
    why: str
    usage: Usage | None = None
    in_production: bool = True
    is_direct: bool = True
    """False where another package makes the call."""


def _example(app: str, option: str = "timeout", file: str = "app.js") -> ChangeExample:
    package = f"export function ask({{ {option} = «5000|1000» }} = {{}}) {{ return send({option}); }}"
    return replace(swap(package, app=f'import {{ ask }} from "pkg";\n{app}'), app_file=file)


RELIED_ON = VerdictRule(
    "relied-on",
    "fail",
    "production code reaches it{why}",
    "A call in production code relies on what changed, directly or through another package.",
    _example("ask();"),
)
NOT_RULED_OUT = VerdictRule(
    "not-ruled-out",
    "fail",
    "could not check whether it reaches the project{why}",
    "Production code may reach the change, and it is one that breaks programs most often: a timeout, a limit or "
    "another watched default, a loop, the history or a request.",
    _example("export const handler = (options) => ask(options);"),
)
MAY_REACH = VerdictRule(
    "may-reach",
    "review",
    "could not check whether it reaches the project{why}",
    "Production code may reach the change, but nothing shows that it does. The option is not a watched one, or its "
    "default came or went and only other packages make the call.",
    _example("export const handler = (options) => ask(options);", "indent"),
)
UNLIKELY_TO_REACH = VerdictRule(
    "unlikely-to-reach",
    "review",
    "it probably does not reach the project{why}",
    "No name in the code leads to the change. That is no proof, because a value went where it cannot be followed.",
    swap(
        "export class Client { ask({ timeout = «5000|1000» } = {}) { return send(timeout); } }",
        app='import { Client } from "pkg";\nregister(new Client());',
    ),
)
NOT_FOLLOWED = VerdictRule(
    "not-followed",
    "review",
    "the package is too large to check whether it reaches the project",
    "In a package with over 8 MB of JavaScript, the way to a change is followed only when the change can fail.",
)
OUTSIDE_PRODUCTION = VerdictRule(
    "outside-production",
    "review",
    "{why}",
    "Only tests or development tools reach the change, or nothing loads the package.",
    _example("ask();", file="app.test.js"),
)
TRANSITIVE_EDIT = VerdictRule(
    "transitive-edit",
    "review",
    "the project does not import this package itself",
    "An edit, or a change in how a default is computed, in a package that only other packages import. They were "
    "written against it, and often changed with it.",
)
SET_BY_OTHERS = VerdictRule(
    "transitive-default",
    "review",
    "only other packages make the call{why}",
    "A default or a limit came or went in a function that only other packages call. Most such changes are a new guard "
    "against hostile input, or belong to a new feature.",
)
OUT_OF_REACH = VerdictRule(
    "out-of-reach",
    "quiet",
    "cannot reach the project: {why}",
    "Every use of the package was followed, and none is affected.",
    _example("ask({ timeout: 5000 });"),
)
NO_SOURCE = VerdictRule(
    "no-source",
    "fail",
    "no source was found that shows which parts are used",
    "The project has a lockfile and no JavaScript or TypeScript, so every change of a direct dependency counts.",
)
HAZARD_RELIED_ON = VerdictRule(
    "hazard-relied-on",
    "fail",
    "a call relies on it",
    "`audit` found a call in production code that relies on it.",
)
HAZARD_IN_TESTS = VerdictRule(
    "hazard-in-tests", "review", "only tests rely on it", "`audit` found such calls only in tests or tools."
)
HAZARD_AVOIDED = VerdictRule(
    "hazard-avoided", "quiet", "no call is known to rely on the hazard", "`audit` lists each call with the reason."
)
GAP_OUTSIDE_PRODUCTION = VerdictRule(
    "gap-outside-production",
    "quiet",
    "{why}",
    "Something was not read, but production code cannot load it. It is a note, and does not change the exit code.",
)

_LOADED_BY: dict[LoadedBy, str] = {
    "tests": "only tests load this package",
    "tools": "only development tools load this package",
    "nothing": "nothing in the project loads this package",
}


def by_scope(scope: LoadedBy) -> Verdict:
    """For a change in a package that production code does not load."""
    return OUTSIDE_PRODUCTION(why=_LOADED_BY[scope])


def gap_by_scope(scope: LoadedBy) -> Verdict:
    return GAP_OUTSIDE_PRODUCTION(why=_LOADED_BY[scope])


def without_source(is_direct: bool, is_weighty: bool, is_edit: bool) -> Verdict:
    if is_direct:
        return NO_SOURCE()
    touch = Touch(Certainty.POSSIBLE, "other packages import this one")
    return TRANSITIVE_EDIT() if is_edit else by_touches([touch], is_weighty=is_weighty)


def is_unproven(own: Verdict) -> bool:
    """Whether a default came or went, and nothing shows that the other release had another value there."""
    return own.id in (absences.IS_ON.id, absences.NO_LIMIT.id)


def is_changed_code(own: Verdict) -> bool:
    """A default that is computed on both sides says no more than an edit does."""
    return own.id == defaults.OTHER_RESULT.id


def by_audit(roles: Collection[str]) -> Verdict:
    """`roles` are those of the files whose calls rely on a hazard."""
    return (HAZARD_RELIED_ON if "production" in roles else HAZARD_IN_TESTS if roles else HAZARD_AVOIDED)()


def by_touches(touches: Sequence[Touch], *, is_weighty: bool, is_unproven: bool = False) -> Verdict:
    """`is_weighty` holds for a watched default, a loop, the history and a request. There is at least one touch."""
    live = [touch for touch in touches if touch.way]
    if not live:
        return OUT_OF_REACH(why=" or ".join(dict.fromkeys(touch.why for touch in touches)))
    worst = max(live, key=lambda touch: (touch.in_production, touch.way, touch.is_direct))
    if not worst.in_production:
        return OUTSIDE_PRODUCTION(why="only tests or development tools reach it")
    # A report shows each usage with its own note.
    why = "" if worst.usage else f": {worst.why}"
    if worst.way is Certainty.UNLIKELY:
        return UNLIKELY_TO_REACH(why=why)
    is_own = any(touch.is_direct and touch.in_production and touch.way > Certainty.UNLIKELY for touch in live)
    is_weak = is_unproven and not is_own
    if worst.way is Certainty.SURE:
        return (SET_BY_OTHERS if is_weak else RELIED_ON)(why=why)
    return (NOT_RULED_OUT if is_weighty and not is_weak else MAY_REACH)(why=why)
