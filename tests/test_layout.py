"""Data flows one way: a stage imports only from those before it."""

import ast
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parent.parent / "bundlescan"
STAGES = [
    *("errors", "model", "runtime", "inputs", "npm", "rulebook"),
    *("ir", "frontend", "modules", "evaluate", "rehearsal", "analyses", "prose"),
    *("changes", "policy", "pipeline", "gate", "report", "api", "cli"),
]
MODULES = [path for path in sorted(PACKAGE.rglob("*.py")) if path.parent != PACKAGE or not path.name.startswith("_")]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def stage_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_only_from_earlier_ones(stage):
    later = tuple(f"bundlescan.{each}." for each in STAGES[STAGES.index(stage) + 1 :])
    own = [path for path in MODULES if stage_of(path) == stage]
    assert own
    assert [(path.name, name) for path in own for name in imported(path) if f"{name}.".startswith(later)] == []


def test_every_module_belongs_to_a_stage():
    assert {stage_of(path) for path in MODULES} == set(STAGES)


@pytest.mark.parametrize("stage", ["ir", "evaluate", "modules", "analyses", "changes"])
def test_only_the_front_end_sees_a_syntax_tree(stage):
    names = [name for path in MODULES if stage_of(path) == stage for name in imported(path)]
    assert [name for name in names if name.startswith("tree_sitter")] == []


def test_no_file_imports_in_a_circle():
    files = {".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path for path in MODULES}
    files = {name.removesuffix(".__init__"): path for name, path in files.items()}
    targets = {
        name: {each if each in files else each.rpartition(".")[0] for each in imported(path)} - {name}
        for name, path in files.items()
    }
    assert len([*TopologicalSorter(targets).static_order()]) >= len(files)


def test_one_name_means_one_class():
    trees = [ast.parse(path.read_text()) for path in MODULES]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []
