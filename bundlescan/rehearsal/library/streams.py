"""Web streams. A stream does its work when it is read. One that nobody reads is read to its end by a task."""

from collections.abc import Callable

from bundlescan.ir.terms import UNDEFINED
from bundlescan.rehearsal.iteration import Generator, without_gaps
from bundlescan.rehearsal.machine import Builtins, FunctionValue, Machine
from bundlescan.rehearsal.members import present
from bundlescan.rehearsal.model import chunks_of
from bundlescan.rehearsal.paths import Escape, Jump, Outcome
from bundlescan.rehearsal.promises import next_task, promised, schedule
from bundlescan.rehearsal.values import (
    MISSING,
    Arguments,
    List,
    ListValue,
    Mark,
    Native,
    Object,
    Promise,
    Reply,
    Unknown,
    Value,
    argument,
    object_of,
)

BUILTINS = Builtins()
MOST_IDLE_PULLS = 20


class Stream(Object):
    __slots__ = ("pull",)

    def __init__(self, pull: Callable[[], object]) -> None:
        super().__init__()
        self.pull = pull


def _enqueue(machine: Machine, stream: Stream, chunk: Value) -> Value:
    machine.paths.write(stream, Mark.QUEUE, ListValue((*stream.items_at(Mark.QUEUE), chunk)))
    return UNDEFINED


def _close(machine: Machine, stream: Stream) -> Value:
    machine.paths.write(stream, Mark.STATE, True)
    return UNDEFINED


def _controller(machine: Machine, stream: Stream) -> Object:
    close = Native(lambda *_: _close(machine, stream))
    enqueue = Native(lambda _, given: _enqueue(machine, stream, argument(given, 0)))
    return object_of(enqueue=enqueue, close=close, terminate=close, error=close, desiredSize=1.0)


def _read(machine: Machine, stream: Stream) -> Value:
    """The next chunk, or MISSING at the end."""
    for _ in range(MOST_IDLE_PULLS):
        if queue := present(machine, ListValue(stream.items_at(Mark.QUEUE))):
            machine.paths.write(stream, Mark.QUEUE, ListValue(tuple(queue[1:])))
            return without_gaps(machine, queue[0])
        if machine.paths.truth(stream.fields.get(Mark.STATE)):
            break
        before = machine.paths.last
        stream.pull()
        if machine.paths.last is before and not next_task(machine):
            break
    return MISSING


def _hook(machine: Machine, holder: Value, name: str, *arguments: Value) -> Value:
    function = machine.member(holder, name, True)
    return machine.awaited(machine.call(function, holder, arguments)) if type(function) is FunctionValue else MISSING


def _watched(machine: Machine, stream: Stream) -> Stream:
    def drain(*_: object) -> Value:
        while "reader" not in stream.fields and _read(machine, stream) is not MISSING:
            machine.spend(10)
        return UNDEFINED

    schedule(machine, Native(drain))
    return stream


@BUILTINS.named("", "ReadableStream")
def _readable(machine: Machine, this: Value, arguments: Arguments) -> Value:
    source = argument(arguments, 0)
    stream: Stream = Stream(lambda: promised(machine, lambda: _hook(machine, source, "pull", controller)))
    controller = _controller(machine, stream)
    promised(machine, lambda: _hook(machine, source, "start", controller))
    return _watched(machine, stream)


def _as_stream(machine: Machine, value: Value) -> Stream:
    """Of a reply, or of something unknown."""
    if type(value) is not Stream:
        chunks = (
            chunks_of(machine, value) if type(value) is Reply else iter([Unknown(getattr(value, "trace", 0), True)])
        )

        def pull() -> Value:
            chunk = next(chunks, None)
            return _close(machine, stream) if chunk is None else _enqueue(machine, stream, chunk)

        stream = value = Stream(pull)
    machine.paths.write(value, "reader", True)
    return value


@BUILTINS.named("", "TransformStream")
def _transformer(machine: Machine, this: Value, arguments: Arguments) -> Value:
    hooks = argument(arguments, 0)
    stream = Stream(lambda: None)
    controller = _controller(machine, stream)

    def write(_: Value, given: Arguments) -> Value:
        if _hook(machine, hooks, "transform", argument(given, 0), controller) is MISSING:
            _enqueue(machine, stream, argument(given, 0))
        return UNDEFINED

    def close(*_: object) -> Value:
        _hook(machine, hooks, "flush", controller)
        return _close(machine, stream)

    _hook(machine, hooks, "start", controller)
    return object_of(readable=stream, writable=_sink(Native(write), Native(close)))


def _sink(write: Value, close: Value) -> Object:
    sink = object_of(write=write, close=close, releaseLock=Native(lambda *_: UNDEFINED))
    sink.fields["getWriter"] = Native(lambda *_: sink)
    return sink


@BUILTINS.named("", "WritableStream")
def _writable(machine: Machine, this: Value, arguments: Arguments) -> Value:
    hooks = argument(arguments, 0)
    write = Native(lambda _, given: _hook(machine, hooks, "write", *given))
    return _sink(write, Native(lambda *_: _hook(machine, hooks, "close")))


def _pump(machine: Machine, source: Stream, sink: Value) -> Callable[[], bool]:
    def pump() -> bool:
        if Mark.STATE in sink_state.fields:
            return False
        if (chunk := _read(machine, source)) is not MISSING:
            machine.send(sink, "write", chunk)
        elif machine.paths.truth(source.fields.get(Mark.STATE)) is not False:
            machine.paths.write(sink_state, Mark.STATE, True)
            machine.send(sink, "close")
        return chunk is not MISSING

    sink_state = Object()
    return pump


@BUILTINS.named("stream", "pipeThrough")
def _pipe_through(machine: Machine, this: Value, arguments: Arguments) -> Value:
    readable = machine.member(argument(arguments, 0), "readable")
    if type(readable) is not Stream:
        return this  # A decoder or a parser from elsewhere.
    readable.pull = _pump(machine, _as_stream(machine, this), machine.member(arguments[0], "writable"))
    return _watched(machine, readable)


@BUILTINS.named("stream", "pipeTo")
def _pipe_to(machine: Machine, this: Value, arguments: Arguments) -> Value:
    pump = _pump(machine, _as_stream(machine, this), argument(arguments, 0))

    def run() -> Value:
        while pump():
            machine.spend(10)
        return UNDEFINED

    return promised(machine, run)


@BUILTINS.named("stream", "getReader")
def _reader(machine: Machine, this: Value, arguments: Arguments) -> Value:
    stream, nothing = _as_stream(machine, this), Native(lambda *_: Promise())

    def read() -> Value:
        chunk = _read(machine, stream)
        return object_of(done=chunk is MISSING, value=UNDEFINED if chunk is MISSING else chunk)

    return object_of(read=Native(lambda *_: promised(machine, read)), releaseLock=nothing, cancel=nothing)


@BUILTINS.named("stream", "tee")
def _tee(machine: Machine, this: Value, arguments: Arguments) -> Value:
    source = _as_stream(machine, this)

    def pull() -> None:
        chunk = _read(machine, source)
        for branch in branches:
            _close(machine, branch) if chunk is MISSING else _enqueue(machine, branch, chunk)

    branches = [Stream(pull), Stream(pull)]
    return List([_watched(machine, each) for each in branches])


@BUILTINS.named("stream", "@@asyncIterator", "values")
def _iterate(machine: Machine, this: Value, arguments: Arguments) -> Value:
    stream = _as_stream(machine, this)

    def run(visit: Callable[[Value], Outcome]) -> Outcome:
        while (chunk := _read(machine, stream)) is not MISSING:
            machine.spend(10)
            if type(outcome := visit(chunk)) is Jump:
                raise Escape(outcome)
        return UNDEFINED

    return Generator(run)
