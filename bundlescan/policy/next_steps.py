"""What a reader can do about a change: keep the old behaviour, or accept the new one."""

import json
import shlex

from bundlescan.changes.change import FactChange
from bundlescan.changes.values import is_whole
from bundlescan.model.facts import Finding
from bundlescan.model.report import Fact, Hazard
from bundlescan.model.verdict import NextStep


def next_step(fact: Fact, change: FactChange) -> NextStep:
    return NextStep(_keep(change), accept_command(fact.id.partition(":")[2]))


def hazard_step(hazard: Hazard) -> NextStep | None:
    return None if hazard.level == "quiet" else NextStep(accept=accept_command(hazard.rule))


def accept_command(name: str) -> str:
    return f"bundlescan accept {shlex.quote(name)}"


def _keep(change: FactChange) -> str | None:
    """None where a caller cannot set the option, or the old value cannot be written down."""
    finding, old, absence = change.finding, change.old, change.absence
    if finding.kind != "default" or not finding.option or not finding.public:
        return None
    if old is None:
        precedent = change.precedent
        value = precedent.value or ("Infinity" if precedent.kind == "no-limit" else None)
    else:
        value = None if old.computed or (absence and not absence.has_option) else old.value
    return _setting(finding, finding.option, value) if value and is_whole(value) else None


def _setting(finding: Finding, option: str, value: str) -> str:
    if finding.owner == "process.env":
        return f"{option}={value}"
    keys = option.split(".")
    if finding.position is not None:
        inner = _nested(keys[1:], value)
        return f"{f'{{ {inner} }}' if keys[1:] else inner} as argument {finding.position + 1}"
    return _nested(keys, value)


def _nested(keys: list[str], value: str) -> str:
    """`retry: { limit: 2 }`"""
    for depth, key in enumerate(reversed(keys)):
        name = key if key.replace("$", "_").isidentifier() else json.dumps(key)
        value = f"{name}: {{ {value} }}" if depth else f"{name}: {value}"
    return value
