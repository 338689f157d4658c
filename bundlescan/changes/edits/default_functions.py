"""Tells whether a function is the default of an option, as in `options.onError ?? logError`."""

from collections.abc import Iterator

from bundlescan.changes.edits.bindings import Binding
from bundlescan.changes.edits.code import TopLevel
from bundlescan.changes.edits.pieces import Piece
from bundlescan.changes.edits.sides import Side
from bundlescan.changes.edits.sketches import Sketcher
from bundlescan.ir.functions import Function
from bundlescan.ir.terms import (
    CallTerm,
    ChoiceTerm,
    Entry,
    FunctionTerm,
    MemberTerm,
    ObjectTerm,
    Term,
    held,
    is_constant,
)


def default_functions(side: Side, piece: Piece) -> Iterator[tuple[str, Function]]:
    """(option, function) for those among the functions of a piece."""
    top, own = piece.top, piece.functions
    is_root = piece is side.pieces(top).all[0]
    named = [(top, option, target) for option, target in _fallbacks(side, top)]
    users = side.ancestry.users(top) if is_root and len(own) > 1 else ()
    for user in (each for each in users if _may_fall_back_on(each, top)):
        named += [(user, option, target) for option, target in _fallbacks(side, user)]
    for holder, option, target in named:
        if isinstance(target, Binding):
            yield from [(option, own[1])] if target.top is top and is_root and len(own) > 1 else ()
        elif holder is top and top.body.functions[target] in own:
            yield option, top.body.functions[target]
    if not is_root and _is_in_a_defaults_object(side, piece):
        yield piece.path[-1], own[0]


def _may_fall_back_on(user: TopLevel, function: TopLevel) -> bool:
    """Spares the lowering of the many statements that only call the function."""
    name, text = "".join(function.statement.writes[:1]).encode(), user.text
    if name not in text or _makes_a_function(function):
        return True
    return text.count(name) > text.count(name + b"(") + text.count(name + b")(")


def _makes_a_function(top: TopLevel) -> bool:
    functions = top.body.functions
    return len(functions) > 2 and type(held(functions[1].result)) is FunctionTerm


def _fallbacks(side: Side, top: TopLevel) -> list[tuple[str, Binding | int]]:
    """Found once, since one statement may wrap a whole bundle with thousands of changed functions."""
    if top not in side.fallbacks:
        side.fallbacks[top] = [*_find_fallbacks(side, top)]
    return side.fallbacks[top]


def _find_fallbacks(side: Side, top: TopLevel) -> Iterator[tuple[str, Binding | int]]:
    fold = side.fold(top)
    sketch = Sketcher(fold)
    for candidate in (each for function in top.body.functions for each in function.candidates):
        choice = held(candidate.term)
        if type(choice) is ChoiceTerm and not (is_constant(choice.then) or is_constant(choice.otherwise)):
            for given, fallback in (choice.then, choice.otherwise), (choice.otherwise, choice.then):
                option = fold.key_read(given)
                is_option = option in side.defaults or side.is_option(side.pieces(top).at(candidate.offset), given)
                if option and is_option and (target := _function_in(side, sketch, fallback)) is not None:
                    yield option, target
    for value in map(held, top.body.writes.values()):
        for entry in value.entries if type(value) is ObjectTerm else ():
            if type(entry) is Entry and type(key := entry.key) is str and key in side.defaults:
                target = sketch.target(entry.value)
                yield from [(key, target)] if isinstance(target, Binding) and side.has_default_in(top, key) else ()


def _function_in(side: Side, sketch: Sketcher, fallback: Term) -> Binding | int | None:
    """The function itself, or one that makes it, as in `stopWhen = stepCountIs(1)`."""
    call = held(fallback)
    if type(call) is not CallTerm:
        return sketch.target(call)
    callee = held(call.callee)
    if type(callee) is MemberTerm and callee.key == "bind":
        return sketch.target(callee.target)
    maker = sketch.target(callee)
    return maker if isinstance(maker, Binding) and _makes_a_function(maker.top) else None


def _is_in_a_defaults_object(side: Side, piece: Piece) -> bool:
    is_object = len(piece.path) == 2 and len(side.pieces(piece.top).all[0].functions) == 1
    return is_object and side.has_default_in(piece.top, piece.path[-1])
