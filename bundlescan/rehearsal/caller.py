"""The caller, who passes a model, a tool and a message, and leaves out every option but the one under test."""

from collections.abc import Hashable

from bundlescan.ir.terms import UNDEFINED
from bundlescan.rehearsal.machine import FunctionValue, Machine, Recognised
from bundlescan.rehearsal.values import AnyKey, CallerValue, Object, Reply, Trace, Unknown, Value

MOST_ARGUMENTS = 8
MOST_INSTANCES = 6
DEEPEST_OPTION = 12
_TEXTS = {("message", "role"): "user", ("part", "type"): "text", ("tool", "type"): "function"}
_ITEMS = {"content": "part", "tools": "tool", "messages": "message"}


def arguments_for(machine: Machine, call: tuple[str, ...]) -> list[Value]:
    """For one of the calls that lead to the entry point: a constructor, a factory, or the entry point itself."""
    return [_made(machine, CallerValue(None, str(position), "", call)) for position in range(MOST_ARGUMENTS)]


def option_of(machine: Machine, holder: CallerValue, key: Hashable, is_optional: bool) -> Value:
    """Code that reads a field of an option without a test could not run without that option."""
    if not is_optional:
        require(machine, holder)
    if key in ("length", "size"):
        if holder.role == "text":
            return Unknown(Trace.SIZE | Trace.INPUT, True, "number")
        return 1.0 if holder.truth else UNDEFINED
    if len(holder.path) > DEEPEST_OPTION:
        return UNDEFINED
    if type(key) is not str or key.isdigit():
        return item_of(machine, holder, key) if key in ("0", holder.any_key) or isinstance(key, Unknown) else UNDEFINED
    if text := _TEXTS.get((holder.role, key)):
        return text
    if key.startswith("@@") and not key.lower().endswith("iterator") and is_marked(machine, holder, key):
        return True  # A package may tell its instances by a symbol.
    option = holder.members.get(key)
    if key not in holder.members:
        role = "" if key.startswith(("@@", "#")) else machine.vocabulary.role_of_option(key, holder.role)
        if holder.path[0] == "0" and holder.parent is None and "request" in machine.words(key):
            role = ""  # What an agent is asked goes to its method, and not to its constructor or factory.
        option = holder.members[key] = _made(machine, CallerValue(holder, key, role))
    if type(option) is CallerValue and holder.path[0] and _is_given_with(machine, holder, option.role):
        require(machine, holder)
    if type(option) is CallerValue and option.role and holder.truth:
        option.truth = True
    return option


def _is_given_with(machine: Machine, holder: CallerValue, role: str) -> bool:
    """The caller passes a model and tools, and so the objects that hold them."""
    if holder.parent is None:
        return role in ("tools", "model")
    return role == "tools" and "holder" in machine.words(holder.name)


def item_of(machine: Machine, holder: CallerValue, key: Hashable = None) -> Value:
    """A list or table from the caller has one item."""
    if type(key) is Reply and key.part == "name" and holder.role != "tools":
        return CallerValue(holder, "tool", "tool")
    if "*" not in holder.members:
        item = CallerValue(holder, "*", _ITEMS.get(holder.role, "text" if type(key) is AnyKey else "needed"))
        class_ = machine.findings.instances.get(item.path)
        holder.members["*"] = machine.instance_of(class_, item.path) if class_ else item
    return holder.members["*"]


def cast(machine: Machine, option: CallerValue, method: str = "") -> None:
    """Starts again with an instance of the package's own class in place of the option, if one has the `method`."""
    name = option.parent.name.removesuffix("s") if option.name == "*" and option.parent else option.name
    is_stand_in = (
        "holder" in machine.words(name)
        or option.role in ("tool", "tools")
        or (option.role == "model" and "agent" not in machine.words(name))
    )
    instances = machine.findings.instances
    may_be_instance = option.path[0] and option.truth and not is_stand_in and option.path not in instances
    if may_be_instance and len(instances) < MOST_INSTANCES and (class_ := machine.class_for(name, method)):
        instances[option.path] = class_
        raise Recognised


def is_marked(machine: Machine, option: CallerValue, mark: str) -> bool:
    """Whether the option is an instance of one of the package's classes. A model or a tool has only the base class."""
    cast(machine, option)
    is_base = option.role in ("model", "tool") and option.role == machine.vocabulary.role_of_option(mark)
    return is_base and bool(option.truth) and "agent" not in machine.words(option.name)


def choose(machine: Machine, key: CallerValue, table: Object) -> None:
    """Starts again with a key that picks a provider from a table of them."""
    names = [name for name, value in table.fields.items() if type(name) is str and type(value) is FunctionValue]
    if len(names) > 1 and key.path[0] and key.name != "*" and not machine.tally.progress.calls:
        machine.findings.chosen[key.path] = max(names, key=lambda name: "given-model" in machine.words(name))
        raise Recognised


def has_named_its_tools(machine: Machine) -> bool:
    """Whether the code has read the name of the caller's tool, and so has put it wherever it belongs."""
    return any(each.name == "name" and each.parent and each.parent.role == "tool" for each in machine.notes.options)


def require(machine: Machine, option: CallerValue | None) -> None:
    while option is not None and not option.truth and not is_cap(machine, option):
        option.truth, option = True, option.parent


def is_cap(machine: Machine, option: CallerValue) -> bool:
    names_a_cap = machine.vocabulary.is_cap
    return names_a_cap(option.name) or (
        option.parent is not None and names_a_cap(f"{option.parent.name}.{option.name}")
    )


def _made(machine: Machine, option: CallerValue) -> Value:
    setting = machine.notes.setting
    if setting and setting.path == option.path:
        return setting.value
    if (chosen := machine.findings.chosen.get(option.path, True)) is not True:
        return chosen
    if class_ := machine.findings.instances.get(option.path):
        return machine.instance_of(class_, option.path)
    paths = [*machine.findings.chosen, *([setting.path] if setting else [])]
    option.truth = any(path[: len(option.path)] == option.path for path in paths)
    machine.notes.options.append(option)
    return option
