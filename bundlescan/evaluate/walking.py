"""Looks through what a value is made of."""

from collections.abc import Iterator

from bundlescan.evaluate.values import LARGEST, Given, Symbolic, Value


def walk(start: Value, objects: int = 0, results: bool = False) -> Iterator[Symbolic]:
    """All that a value is made of, looking into objects and lists up to a depth, and maybe into what calls give."""
    seen: set[Symbolic] = set()
    stack = [(start, objects)] if isinstance(start, Symbolic) else []
    while stack:
        value, objects = stack.pop()
        if value in seen:
            continue
        seen.add(value)
        yield value
        if results and len(seen) < LARGEST and isinstance(result := value.opened(), Symbolic):
            stack.append((result, objects))
        objects -= value.is_object
        for part in value.parts() if objects >= 0 else ():
            if isinstance(part, Symbolic):
                stack.append((part, objects))


def given_in(start: Value, objects: int = 0) -> set[Given]:
    """The options among what `walk` gives. It is far quicker, as it leaves out whatever depends on none."""
    found: set[Given] = set()
    seen: set[Symbolic] = set()
    stack = [(start, objects)] if isinstance(start, Symbolic) else []
    while stack:
        value, objects = stack.pop()
        if type(value) is Given:
            found.add(value)
        elif value not in seen:
            seen.add(value)
            objects -= value.is_object
            for part in value.parts() if objects >= 0 else ():
                if isinstance(part, Symbolic) and part.roots:
                    stack.append((part, objects))
    return found
