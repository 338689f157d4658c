"""Drops the choices and merges that cannot be defaults, so that they are never evaluated."""

from bundlescan.ir.terms import (
    BinaryTerm,
    CallTerm,
    ChoiceTerm,
    Entry,
    Expression,
    FieldTerm,
    GrownTerm,
    MemberTerm,
    ObjectTerm,
    Slot,
    SpreadTerm,
    Term,
    UnaryTerm,
    VaryingTerm,
    WithTerm,
    held,
)

DEEPEST = 7
type Reads = set[Slot | str]
"""The slots and the keys that a test reads."""


def may_be_default(term: Term, reads: dict[Slot, Reads]) -> bool:
    """A default tests the very thing that one of its arms gives. `reads` keeps what the test in each slot reads."""
    term = held(term)
    if type(term) is not ChoiceTerm:
        return type(term) is not ObjectTerm or _may_override(term)
    test = term.test
    if type(test) is Slot and (test is term.then or test is term.otherwise):
        return True
    if _picks_one_of_two(term):
        return True
    tested = reads.setdefault(test, set()) if type(test) is Slot else set()
    if not tested:
        _collect(test, tested, DEEPEST)
    if _gives(term.then, tested, DEEPEST):
        return True
    return not _is_a_case(held(test)) and _gives(term.otherwise, tested, DEEPEST)


def _picks_one_of_two(choice: ChoiceTerm) -> bool:
    """`mode === "fast" ? "fast" : "safe"` gives the option too, where that is valid."""
    if type(choice.then) is not str or type(choice.otherwise) is not str:
        return False
    test = held(choice.test)
    test = held(test.operand) if type(test) is UnaryTerm else test
    return type(test) is BinaryTerm and test.right in (choice.then, choice.otherwise)


def _is_a_case(test: Term) -> bool:
    """`kind === "text"` fails for an absent option, so the rest of a long `switch` holds no fallback for it."""
    if type(test) is not BinaryTerm or test.operator != "===" or type(test.right) is not str:
        return False
    return type(test.left) is not UnaryTerm or test.left.kind != "typeof"


def _may_override(merge: ObjectTerm) -> bool:
    """False for `{ type, ...(id ? { id } : {}) }`, where each spread only adds keys."""
    keys: list[Term] = []
    waiting = [(merge.entries, DEEPEST)]
    for entries, depth in waiting:
        for entry in entries:
            if isinstance(entry, Entry):
                keys.append(entry.key)
                continue
            source = held(entry.source)
            if type(source) is ChoiceTerm and depth:
                is_guard = source.otherwise == source.test  # `id && { id }` spreads no `id`.
                arms = (source.then,) if is_guard else (source.then, source.otherwise)
                waiting.append((tuple(map(SpreadTerm, arms)), depth - 1))
            elif type(source) is ObjectTerm and depth:
                waiting.append((source.entries, depth - 1))
            elif isinstance(source, Expression):
                return True
    return not all(type(key) is str for key in keys) or len(set(keys)) < len(keys)


def _collect(term: Term, found: Reads, depth: int) -> None:
    """It takes in the objects too: `options ? options.size : 5`."""
    if type(term) is str:
        found.add(term)
    elif not depth:
        return
    elif type(term) is Slot:
        if term not in found:
            found.add(term)
            _collect(term.term, found, depth)
    elif type(term) is MemberTerm:
        found.add(_key(term))
    else:
        for part in _tested_parts(term):
            _collect(part, found, depth - 1)


def _tested_parts(term: Term) -> tuple[Term, ...]:
    if type(term) is UnaryTerm:
        return (term.operand,)
    if type(term) is BinaryTerm:
        return term.left, term.right
    if type(term) is ChoiceTerm:
        return term.test, term.then, term.otherwise
    if type(term) is CallTerm:
        return *term.arguments, *_receiver(term)
    return (term.name, term.read) if type(term) is FieldTerm else ()


def _gives(term: Term, tested: Reads, depth: int) -> bool:
    if type(term) is Slot:
        return term in tested or _gives(term.term, tested, depth)
    if not depth:
        return False
    if type(term) is MemberTerm:
        if type(write := held(term.target)) is WithTerm and write.key == term.key:
            return _key(term) in tested or _gives(write.value, tested, depth - 1)  # `this._size = options.size`
        return _key(term) in tested or any(type(part) is Slot and part in tested for part in (term.target, term.key))
    if type(term) is ChoiceTerm:
        return _gives(term.then, tested, depth - 1) or _gives(term.otherwise, tested, depth - 1)
    if type(term) is BinaryTerm and term.operator == "*":  # another unit
        return _gives(term.left, tested, depth - 1) or _gives(term.right, tested, depth - 1)
    if type(term) is CallTerm:  # a conversion or a check of the option
        return depth > 1 and any(_gives(part, tested, depth - 2) for part in (*term.arguments[:3], *_receiver(term)))
    return (type(term) is VaryingTerm or type(term) is GrownTerm) and _gives(term.start, tested, depth - 1)


def _receiver(call: CallTerm) -> tuple[Term, ...]:
    return (call.callee.target,) if type(call.callee) is MemberTerm else ()


def _key(member: MemberTerm) -> str:
    return str(member.key) if type(member.key) in (str, float) else ""
