"""What else `this.key` may be in a method: a subclass may differ, and a constructor may not have set it yet."""

from collections.abc import Iterator

from bundlescan.analyses.flow.statements import is_this
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.functions import Closure, Receiver, class_kind
from bundlescan.evaluate.linking import Linker
from bundlescan.evaluate.values import MISSING, Value, core
from bundlescan.ir.functions import Function, written_field
from bundlescan.ir.terms import UNDEFINED, CallTerm, MemberTerm, held
from bundlescan.modules.module import Unit
from bundlescan.modules.on_demand import Modules


def lineage(kind: Receiver) -> list[Value]:
    """The constructors of a class and its ancestors. The last is no closure where that one is not at hand."""
    found: list[Value] = [kind.constructor] if kind.constructor else []
    for each in found:
        if type(each) is Closure and (parent := core(each.parent)) is not UNDEFINED and parent not in found:
            found.append(parent)
    return found


def has_foreign_parent(method: Frame, linker: Linker) -> bool:
    """Code that is not at hand may then call the method."""
    kinds = filter(None, (_class_in(method.unit, name, linker) for name in method.unit.statement.writes))
    own = [kind for kind in kinds if any(each.function is method.function for _, each in kind.methods)]
    return any(type(each) is not Closure for kind in own for each in lineage(kind))


def _class_in(unit: Unit, name: str, linker: Linker) -> Receiver | None:
    value = linker.written(unit, name) if b"extends" in unit.text else MISSING
    return None if value is MISSING else class_kind(value)


def subclasses(kind: Receiver, linker: Linker, modules: Modules) -> Iterator[Receiver]:
    if (constructor := kind.constructor) is None:
        return
    own, names = constructor.outer.unit, [constructor.function.name]
    importers = modules.sources.importers_of_file(own.module.path)
    for name in names:
        for path, text in modules.sources.extending.items():
            is_near = name.encode() in text or path in importers
            for unit in modules[path].units if is_near else ():
                for written in unit.statement.writes if unit is not own else ():
                    other = _class_in(unit, written, linker)
                    parents = [each.function for each in lineage(other)[1:] if type(each) is Closure] if other else []
                    if other and constructor.function in parents and written not in names:
                        names.append(written)
                        yield other


def runs_before_set(kind: Receiver, method: Function, key: str) -> bool:
    """Whether a constructor may call a method before it sets a field."""
    methods, called = dict(kind.methods), []
    for act in kind.frame.function.acts:
        if act.kind == "write" and act.name == "this" and written_field(act).key == key:
            break
        if type(call := held(act.term)) is CallTerm and type(call.callee) is MemberTerm and is_this(call.callee.target):
            called += [call.callee.key] if act.kind == "call" and type(call.callee.key) is str else []
    else:
        return False
    for name in called:
        if name in methods:
            if methods[name].function is method:
                return True
            called += sorted(methods[name].function.keys.difference(called))
    return False
