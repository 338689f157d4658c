"""What a function goes on to do with a default: fall back again, clamp it, or overwrite the field that holds it."""

from collections.abc import Sequence

from bundlescan.analyses.flow.site import Site
from bundlescan.evaluate.choices import Choice, choice
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Instance
from bundlescan.evaluate.operators import Unary, unary
from bundlescan.evaluate.settling import Silence
from bundlescan.evaluate.things import listed
from bundlescan.evaluate.values import Opaque, Symbolic, Value, call, member, name_of, opened, parts, truth
from bundlescan.evaluate.walking import given_in
from bundlescan.ir.functions import written_field
from bundlescan.ir.terms import CallTerm, held

CLAMPS = ("Math.min", "Math.max")


def follow_up(frame: Frame, sites: Sequence[Site]) -> None:
    """Gives each site the value that is left in the end."""
    fallbacks = [site for site in sites if site.choice]
    if chained := [site for site in fallbacks if isinstance(site.value, Symbolic) and not site.value.is_object]:
        _fall_back_again(frame, chained)
    constants = [site for site in fallbacks if not isinstance(site.value, Symbolic)]
    if constants and not frame.function.keys.isdisjoint(("min", "max")):
        _clamp(frame, constants)
    if constants and type(frame.this) is Instance and not frame.this.complete:
        _overwrite(frame, frame.this, constants)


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
    """`Math.min(options.wait ?? 60, 10)` and `wait = Math.min(wait, 10)` leave nobody the 60."""
    stored = {(field := written_field(act)).value: field.key or act.name for act in frame.function.acts if act.name}
    stored = {held(term): key if type(key) is str else "" for term, key in stored.items()}
    inline = {each.term for each in frame.function.candidates}
    for site in sites:
        current: Value = site.choice
        for each in frame.function.calls:
            clamp, term = frame.evaluate(each.slot), each.slot.term
            if type(clamp) is not Opaque or name_of(clamp.target) not in CLAMPS or type(term) is not CallTerm:
                continue
            is_only_use = not inline.isdisjoint(term.arguments) or (stored.get(term),) == site.option.path[-1:]
            passed = [site.value if part is current else opened(part) for part in parts(clamp.arguments)]
            if is_only_use and current in parts(clamp.arguments) and all(type(part) is float for part in passed):
                site.value, current = call(clamp.target, None, listed(passed)), clamp
                inline.add(each.slot)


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
