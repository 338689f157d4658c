"""Where a constant is written down."""

from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Closure
from bundlescan.evaluate.objects import Fields, Getter
from bundlescan.evaluate.values import Lazy, Symbolic, Value, core, forced, opened
from bundlescan.frontend.patterns import unnumbered
from bundlescan.ir.terms import Term, in_slot, is_a
from bundlescan.modules.module import Namespace
from bundlescan.modules.units import Unit


def definition_of(term: Term, frame: Frame) -> tuple[Unit, int] | None:
    """For a fallback that names a module's constant, or a key of one, the statement and the offset in it."""
    term, home = in_slot(term, frame.body.slots), None
    if is_a(term, "global"):
        name, module = frame.unit.current(term[1]), frame.unit.module
        specifier, exported = module.imports.get(name, ("", name))
        exporter = module.behind(specifier)
        home = exporter.home(exported) if exporter else next(iter(module.writers.get(name, ())), None)
    elif is_a(term, "member") and is_a(term[1], "global") and type(term[2]) is str:
        name = term[2]
        home = home_of(opened(frame.evaluate(term[1])), name)
    return (home, max(home.text.find(unnumbered(name).encode()), 0)) if home else None


def home_of(value: Value, key: str) -> Unit | None:
    """The statement that gives an object's key its value."""
    if type(value) is Namespace:
        return value.module.home(key)
    if not isinstance(value, Fields) or key not in value.entries:
        parts = (
            [value.base]
            if isinstance(value, Fields)
            else getattr(value, "layers", None) or getattr(value, "operands", ())[1:]
        )
        return next(filter(None, (home_of(part, key) for part in reversed(parts))), None)
    entry = value.entries[key]
    maker = getattr(entry.function, "__self__", None) if type(entry) is Lazy else None
    if type(maker) is Frame:
        return maker.unit  # type: ignore[no-any-return]
    if type(getter := forced(entry)) is Getter and type(function := core(getter.operands[0])) is Closure:
        return function.outer.unit  # type: ignore[no-any-return]
    return home_of(maker, key) if isinstance(maker, Symbolic) else home_of(getattr(entry, "argument", None), "value")
