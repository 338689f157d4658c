"""How an option that a call has set can be lost again, before the package looks at it."""

from collections.abc import Iterator, Sequence
from functools import reduce

from bundlescan.analyses.flow.graph import Node
from bundlescan.analyses.uses.acts import deeds_in
from bundlescan.evaluate.choices import Choice, outcomes
from bundlescan.evaluate.frames import Frame
from bundlescan.evaluate.values import Given, Value, carried, is_nullish, keys, member, opened, parts
from bundlescan.ir.terms import RECEIVER, UNDEFINED

type Keys = tuple[Value, ...]


def holders_of(node: Node, option: Given) -> list[Keys]:
    """Where the client that an entry point makes keeps an option, such as `options.timeout`."""
    client = node.kind.instance if node.kind else opened(node.frame.evaluate(node.frame.function.result))
    endings = [option.path[start:] for start in range(1, len(option.path) + 1)]
    paths = ((key, *ending) for key in keys(client) for ending in endings)
    return [path for path in paths if option in carried(reduce(member, path, client))]


def rewriters_of(node: Node, option: Given) -> Iterator[Frame]:
    """The methods of that client which put other options in the place of the first."""
    kind = node.kind
    for path in holders_of(node, option) if kind else ():
        for frame in (method.frame(kind) for _, method in kind.methods) if kind else ():
            if RECEIVER in frame.function.mutated and is_lost(frame.mutated(RECEIVER), path, option):
                yield frame
    for frame, act, _ in deeds_in(node.frame) if not kind else ():  # A factory keeps them in a variable.
        if act.variable and frame.function.assigns_outside(act):
            first = frame.evaluate(act.variable)
            for rest in (option.path[len(each.path) :] for each in carried(first) if option.is_under(each)):
                if is_lost(frame.evaluate(act.term), rest, option):
                    yield frame


def is_lost(holder: Value, path: Sequence[Value], option: Given) -> bool:
    value = reduce(member, path, holder)
    return option not in carried(value) or any(map(is_nullish, outcomes(value)))


def switches_of(passed: Value, option: Given) -> Iterator[Given]:
    """The other options that decide whether one is passed on, as `stream` does in `o.stream ? {} : o`."""
    if type(passed := opened(passed)) is Choice and UNDEFINED in outcomes(passed):
        tested: list[Value] = [passed.test]
        for each in tested:
            tested += parts(each) if len(tested) < 30 else ()
        for each in tested:
            if type(each) is Given and each.root is option.root and len(each.path) > 1 and not option.is_under(each):
                yield each
        for arm in passed.arms if passed.width < 10 else ():
            yield from switches_of(arm, option) if type(arm) is Choice else ()
