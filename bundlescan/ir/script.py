"""Code as steps in the order that they run, for a rehearsal.

Terms say what a function gives, and leave out when each write happens. Counting the passes of a loop needs just that.
Every offset counts bytes from the start of the top-level statement.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Literal

from msgspec import Struct

from bundlescan.ir.terms import Constant


class Code(Struct, eq=False):
    """An expression, a pattern or a statement. Each stands for its own place in the source."""


class Span(Struct, frozen=True):
    start: int
    end: int


class Fixed(Code):
    value: Constant


class UnreadCode(Code):
    """A value that is not modelled, such as a regular expression."""


class StateMachine(Code):
    """The body of an async function or a generator that was compiled for ES5. It is not rehearsed."""


class Identifier(Code):
    """A variable. `this`, `arguments` and `super` are variables too."""

    name: str


class MemberExpression(Code):
    target: Code
    key: Code
    is_optional: bool = False
    """A `?.` stands here or earlier in the chain."""


class Spread(Code):
    """`...source` in a list, an object, a call or a pattern."""

    source: Code


class CallExpression(Code):
    callee: Code
    arguments: tuple[Code, ...]
    label: str
    """`holder.method` or `function`, as call rules see it."""
    offset: int
    is_optional: bool = False
    is_new: bool = False


class ListOf(Code):
    """A list, or the pattern that takes one apart."""

    items: tuple[Code, ...]
    offset: int = 0


class Property(Code):
    key: Code
    value: Code
    kind: Literal["value", "get", "set", "field"] = "value"
    is_static: bool = False


class ObjectOf(Code):
    """An object, or the pattern that takes one apart."""

    entries: tuple[Property | Spread, ...]


class Defaulted(Code):
    """`target = fallback` in a pattern."""

    target: Code
    fallback: Code


class Template(Code):
    parts: tuple[Code, ...]


class UnaryExpression(Code):
    operator: str
    operand: Code


class BinaryExpression(Code):
    operator: str
    left: Code
    right: Code
    span: Span


class Logical(Code):
    operator: str
    left: Code
    right: Code


class Conditional(Code):
    test: Code
    then: Code
    otherwise: Code


class Assign(Code):
    target: Code
    value: Code
    operator: str = ""
    """The `+` of `+=` and of `++`."""
    gives_old: bool = False


class Sequence(Code):
    parts: tuple[Code, ...]


class Await(Code):
    operand: Code


class Yield(Code):
    operand: Code
    delegates: bool


class Statements(Struct):
    steps: tuple[Code, ...]
    functions: tuple[Routine, ...]
    """Those that it declares, which exist from its start."""
    declares: bool


class BlockStatement(Code, dict=True):
    """Read when it first runs, which most blocks never do."""

    read: Callable[[], Statements]

    @cached_property
    def statements(self) -> Statements:
        return self.read()

    @property
    def was_read(self) -> bool:
        return "statements" in self.__dict__


class Signature(Struct):
    parameters: ListOf
    variables: tuple[str, ...]
    """Its `var` declarations."""
    body: Code
    uses_arguments: bool


class Routine(Code, dict=True):
    """A function."""

    name: str
    span: Span
    read: Callable[[], Signature]
    is_arrow: bool = False
    is_async: bool = False
    is_generator: bool = False
    sees_itself: bool = False
    """Its name is a variable inside it, as that of a function expression is."""

    @cached_property
    def signature(self) -> Signature:
        return self.read()

    @property
    def was_read(self) -> bool:
        return "signature" in self.__dict__


class ClassOf(Code):
    name: str
    parent: Code | None
    constructor: Routine | None
    members: tuple[Property | BlockStatement, ...]


class Declare(Code):
    target: Code
    value: Code
    is_hoisted: bool = False


class If(Code):
    test: Code
    then: Code
    otherwise: Code | None
    span: Span
    """Of the test."""
    only_throws: bool = False
    returned: Span | None = None
    """Of the `return` that `then` ends with."""


class Repeat(Code):
    """`while`, `do` and `for (;;)`."""

    start: Code | None
    test: Code | None
    update: Code | None
    body: Code
    tests_first: bool
    span: Span
    """Of the test, or of the keyword where there is none."""
    label: str = ""


class ForEach(Code):
    target: Code
    source: Code
    body: Code
    declares: bool
    takes_keys: bool
    span: Span
    """Of the source."""
    label: str = ""


class Labeled(Code):
    label: str
    body: Code


class Leave(Code):
    kind: Literal["return", "throw", "break", "continue"]
    value: Code
    label: str = ""


class Try(Code):
    body: Code
    error: Code | None
    handler: Code | None
    finalizer: Code | None


class Case(Struct):
    value: Code | None
    first: int
    """Where it starts among the steps of the switch."""


class Switch(Code):
    subject: Code
    cases: tuple[Case, ...]
    steps: tuple[Code, ...]
