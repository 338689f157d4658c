"""Drops the choices and merges that cannot be defaults, so that they are neither stored nor evaluated."""

from bundlescan.ir.terms import SPREAD, Term, in_slot, is_a

DEEPEST = 7


def may_be_default(term: Term, slots: list[Term], reads: dict[int, set[object]]) -> bool:
    """A default tests the very thing that one of its arms gives. `reads` keeps what the test in each slot reads."""
    term = in_slot(term, slots)
    if type(term) is not tuple or term[0] != "choice":
        return not is_a(term, "object") or _may_override(term[1], slots)
    _, test, then, otherwise = term
    if type(test) is int and (test is then or test is otherwise):
        return True
    tested = reads.setdefault(test, set()) if type(test) is int else set()
    if not tested:
        _collect(test, slots, tested, DEEPEST)
    if _gives(then, slots, tested, DEEPEST):
        return True
    return not _is_a_case(in_slot(test, slots)) and _gives(otherwise, slots, tested, DEEPEST)


def _is_a_case(test: Term) -> bool:
    """`kind === "text"` fails for an absent option, so the rest of a long `switch` holds no fallback for it."""
    return is_a(test, "binary") and test[1] == "===" and type(test[3]) is str and not is_a(test[2], "typeof")


def _may_override(entries: tuple[tuple[Term, Term], ...], slots: list[Term]) -> bool:
    """False for `{ type, ...(id ? { id } : {}) }`, where each spread only adds keys."""
    keys: list[Term] = []
    waiting = [(entries, DEEPEST)]
    for some, depth in waiting:
        for key, value in some:
            if key != SPREAD:
                keys.append(key)
                continue
            value = in_slot(value, slots)
            if is_a(value, "choice") and depth:
                arms = value[2:3] if value[3] == value[1] else value[2:]  # `id && { id }` spreads no `id`.
                waiting.append((tuple([(SPREAD, arm) for arm in arms]), depth - 1))
            elif is_a(value, "object") and depth:
                waiting.append((value[1], depth - 1))
            elif type(value) is tuple:
                return True
    return not all(type(key) is str for key in keys) or len(set(keys)) < len(keys)


def _collect(term: Term, slots: list[Term], found: set[object], depth: int) -> None:
    """The slots and the keys that a test reads. It takes in the objects too: `options ? options.size : 5`."""
    if type(term) is str:
        found.add(term)
    elif type(term) is int:
        if term not in found and depth:
            found.add(term)
            _collect(slots[term], slots, found, depth)
    elif type(term) is tuple and term and depth:
        if term[0] == "member":
            found.add(_key(term))
        elif term[0] in ("choice", "not", "nullish", "undefined", "typeof", "binary", "field"):
            for part in term[1:]:
                _collect(part, slots, found, depth - 1)
        elif term[0] == "call":
            for part in term[2]:
                _collect(part, slots, found, depth - 1)
            if type(term[1]) is tuple and term[1][0] == "member":
                _collect(term[1][1], slots, found, depth - 1)


def _gives(term: Term, slots: list[Term], tested: set[object], depth: int) -> bool:
    if type(term) is int:
        return term in tested or _gives(slots[term], slots, tested, depth)
    if type(term) is not tuple or not depth:
        return False
    if term[0] == "member":
        return _key(term) in tested or (type(term[1]) is int and term[1] in tested)
    if term[0] == "choice":
        return _gives(term[2], slots, tested, depth - 1) or _gives(term[3], slots, tested, depth - 1)
    if term[0] == "binary" and term[1] == "*":  # another unit
        return _gives(term[2], slots, tested, depth - 1) or _gives(term[3], slots, tested, depth - 1)
    if term[0] == "call":  # a conversion or a check of the option
        inputs = (*term[2][:3], term[1][1]) if type(term[1]) is tuple and term[1][0] == "member" else term[2][:3]
        return depth > 1 and any(_gives(part, slots, tested, depth - 2) for part in inputs)
    return term[0] in ("varying", "grown") and _gives(term[1], slots, tested, depth - 1)


def _key(member: Term) -> str:
    """As text, since the index 1.0 would pass for the slot 1."""
    return str(member[2]) if type(member[2]) in (str, float) else ""
