"""What a function goes on to do with a default: fall back again, clamp it, or overwrite the field that holds it."""

from collections.abc import Sequence
from itertools import pairwise

from bundlescan.analyses.flow.site import Site
from bundlescan.evaluate.choices import Choice, choice
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Call, Instance
from bundlescan.evaluate.operators import Unary, unary
from bundlescan.evaluate.settling import Silence
from bundlescan.evaluate.things import Thing, listed
from bundlescan.evaluate.values import Opaque, Symbolic, Value, call, carried, member, name_of, opened, parts, truth
from bundlescan.evaluate.walking import given_in
from bundlescan.ir.functions import written_field
from bundlescan.ir.terms import UNDEFINED, CallTerm, ChoiceTerm, MemberTerm, Term, held

CLAMPS = ("Math.min", "Math.max")


def follow_up(frame: Frame, sites: Sequence[Site]) -> None:
    """Gives each site the value that is left in the end."""
    fallbacks = [site for site in sites if site.choice]
    if chained := [site for site in fallbacks if isinstance(site.value, Symbolic) and not site.value.is_object]:
        _fall_back_again(frame, chained)
    constants = [site for site in fallbacks if not isinstance(site.value, Symbolic)]
    if numbers := [site for site in constants if type(site.value) is float]:
        _clamp(frame, numbers)
    if constants:
        _reassign(frame, constants)
    if constants and type(frame.this) is Instance and not frame.this.complete:
        _overwrite(frame, frame.this, constants)


def without_steps(frame: Frame, sites: list[Site]) -> list[Site]:
    """In `(options.method || "").trim() || "GET"`, the empty text is only a step on the way.

    So it is in `options.boundary || defaults.boundary || random()`, where nothing else gets the empty text.
    """
    steps: list[Value] = []
    for candidate in frame.function.candidates if any(site.value == "" for site in sites) else ():
        if type(outer := held(candidate.term)) is ChoiceTerm and (inner := outer.test) is outer.then:
            while type(call := held(inner)) is CallTerm and type(call.callee) is MemberTerm:
                inner = call.callee.target
            steps += [frame.evaluate(inner)] if inner is not outer.test or not _is_stored(frame, inner) else []
    return [site for site in sites if site.value != "" or site.choice not in steps]


def _is_stored(frame: Frame, term: Term) -> bool:
    stores = (written_field(act).value for act in frame.function.acts if act.kind in ("assign", "write"))
    return any(held(each) is held(term) for each in stores)


def _fall_back_again(frame: Frame, sites: list[Site]) -> None:
    """`options.size ?? SIZES[model] ?? 5` is two choices, and the second is about all of the first."""
    latest: dict[Site, Value] = {site: site.choice for site in sites}
    for candidate in frame.function.candidates:
        outer = frame.evaluate(candidate.term)
        for site, inner in latest.items() if type(outer) is Choice else ():
            if type(outer) is Choice and inner in outer.arms and (test := _retested(outer.test, inner, site.value)):
                site.value = choice(test[0], *[site.value if arm is inner else arm for arm in outer.arms])
                site.term, latest[site] = None, outer


def _retested(test: Value, old: Value, new: Value) -> tuple[Value] | None:
    """The same test of another value, if it only asks whether that is given."""
    if test is old:
        return (new,)
    inner = _retested(test.operand, old, new) if type(test) is Unary else None
    return (unary(test.kind, inner[0]),) if inner and type(test) is Unary else None


def _clamp(frame: Frame, sites: list[Site]) -> None:
    """`Math.min(options.wait ?? 60, 10)` and `wait = clamp(wait, 1, 10)` leave nobody the 60."""
    fields = [(written_field(act), act.name) for act in frame.function.acts if act.kind in ("assign", "write")]
    stored = {held(field.value): field.key if type(field.key) is str else name for field, name in fields}
    inline = {each.term for each in frame.function.candidates}
    latest: dict[Value, Site] = {site.choice: site for site in sites}
    for slot in (each.slot for each in frame.function.calls):
        if type(term := slot.term) is not CallTerm or not (term in stored or inline.intersection(term.arguments)):
            continue
        clamp = frame.evaluate(slot)
        if not (type(clamp) is Call or (type(clamp) is Opaque and name_of(clamp.target) in CLAMPS)):
            continue
        for site in [latest[part] for part in parts(clamp.arguments) if isinstance(part, Symbolic) and part in latest]:
            is_only_use = inline.intersection(term.arguments) or (stored.get(term),) == site.option.path[-1:]
            passed = [site.value if latest.get(part) is site else opened(part) for part in parts(clamp.arguments)]
            if is_only_use and all(type(part) is float for part in passed) and site.option in carried(clamp):
                function = clamp.target if isinstance(clamp, Opaque) else clamp.closure
                result = opened(call(function, UNDEFINED, listed(passed)))
                site.value, latest[clamp] = result if type(result) is float else site.value, site
                inline.add(slot)


def _reassign(frame: Frame, sites: list[Site]) -> None:
    """The very next statement may overwrite or delete what a variable got."""
    for one, other in pairwise(frame.function.acts):
        if one.kind != "assign" or other.kind not in ("assign", "write") or one.name != other.name.partition(".")[0]:
            continue
        for site in sites if one.guard is other.guard else ():
            before, after = frame.evaluate(one.term), frame.evaluate(other.term)
            if before is not site.choice and site.option.path and isinstance(before, Thing):
                before, after = (member(each, site.option.path[-1]) for each in (before, after))
            if before is site.choice and not isinstance(after, Symbolic):
                site.value = after


def _overwrite(frame: Frame, this: Instance, sites: list[Site]) -> None:
    """A constructor, or the field of a subclass, may replace the default after it was stored."""
    writes = (written_field(act) for act in frame.function.acts if act.kind == "write" and act.name == "this")
    fields = {frame.evaluate(each.value): each.key for each in writes if type(each.key) is str}
    for site in (site for site in sites if site.choice in fields):
        value = opened(member(this.kind.instance, fields[site.choice]))
        while type(value) is Choice and {each.path[-1:] for each in given_in(value.test)} == {site.option.path[-1:]}:
            decided = truth(Silence(frame.budget).test(value.test))
            if decided is None:
                break
            value = value.then if decided else value.otherwise
        site.value = site.value if isinstance(value, Symbolic) else value
