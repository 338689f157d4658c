"""Where a constant is written down."""

from bundlescan.evaluate.choices import Choice
from bundlescan.evaluate.frames import Frame, Unread
from bundlescan.evaluate.functions import Call, Closure
from bundlescan.evaluate.linking import Namespace
from bundlescan.evaluate.objects import Fields, Merged, Without
from bundlescan.evaluate.things import Getter
from bundlescan.evaluate.values import Borrowed, Derived, Symbolic, Value, core, forced, opened
from bundlescan.frontend.patterns import unnumbered
from bundlescan.ir.terms import GlobalTerm, MemberTerm, Term, held
from bundlescan.modules.module import Unit


def definition_of(term: Term, frame: Frame) -> tuple[Unit, int] | None:
    """For a fallback that names a module's constant, or a key of one, the statement and the offset in it."""
    match held(term):
        case GlobalTerm(name):
            name, module = frame.unit.current(name), frame.unit.module
            specifier, exported = module.imports.get(name, ("", name))
            exporter = module.behind(specifier)
            home = exporter.home(exported) if exporter else next(iter(module.writers.get(name, ())), None)
        case MemberTerm(GlobalTerm() as target, str(name)):
            home = home_of(opened(frame.evaluate(target)), name)
        case _:
            return None
    return (home, max(home.text.find(unnumbered(name).encode()), 0)) if home else None


def home_of(value: Value, key: str) -> Unit | None:
    """The statement that gives an object's key its value."""
    waiting, seen = [value], set[Value]()
    while waiting:
        if (each := waiting.pop()) in seen:
            continue
        seen.add(each)
        if isinstance(each, Fields) and key in each.entries:
            home = _home_of_entry(each, key)
        else:
            home = each.module.home(key) if type(each) is Namespace else None
            waiting += _made_from(each)
        if home:
            return home
    return None


def _home_of_entry(value: Fields, key: str) -> Unit | None:
    entry = value.entries[key]
    if type(entry) is Unread:
        return entry.frame.unit
    if type(getter := forced(entry)) is Getter and type(function := core(getter.function)) is Closure:
        return function.outer.unit
    if type(entry) is Borrowed:
        return home_of(entry.source, key)
    is_described = isinstance(entry, Derived) and isinstance(entry.argument, Symbolic)
    return home_of(entry.argument, "value") if is_described and isinstance(entry, Derived) else None


def _made_from(value: Value) -> list[Value]:
    match value:
        case Fields():
            return [value.base]
        case Merged():
            return value.layers
        case Without():
            return [value.base]
        case Choice():
            return [*value.arms]
        case Call():
            return [value.this]
    return []
