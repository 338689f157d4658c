"""The rules in docs/rules.md, used as a reader would use them."""

import re
from pathlib import Path
from typing import get_args

import pytest

from bundlescan.rulebook.fact_rules import Field, Setting

MANUAL = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")


@pytest.fixture
def folder(tmp_path):
    for number, text in enumerate(re.findall(r"```yaml\n(.*?)```", MANUAL, re.S)):
        (tmp_path / f"{number}.yml").write_text(text)
    return tmp_path


def test_their_examples_hold(cli, folder):
    result = cli("rules", "test", folder)
    total = MANUAL.count("```yaml")
    assert (result.code, result.stdout.splitlines()[-1]) == (0, f"{total} of {total} rules passed"), result.output


def test_a_pattern_and_a_hazard_change_the_verdict(registry, cli, folder):
    for version, timeout in ("1.0.0", 5000), ("1.1.0", 90000):
        code = f'import {{ get }} from "toolbox"; export const run = (o) => send(get(o, "timeout", {timeout}));'
        registry.publish("sdk", version, code)
    assert cli("sdk@1").code == 0
    result = cli("sdk@1", "--rules", folder, "--format", "json")
    (package,) = result.json["packages"]
    assert (result.code, [(drift["old"], drift["new"]) for drift in package["drift"]]) == (1, [("5000", "90000")])
    assert package["hazards"][0]["message"] == "run: timeout defaults to 90000."


def test_a_broken_one_ends_the_run(cli, folder):
    path = folder / "0.yml"
    path.write_text(path.read_text().replace("names:", "nmes:"))
    result = cli("sdk", "--rules", folder)
    assert result.code == 2
    assert f"{path}:5: unknown key `nmes`; the nearest is `names`." in result.stderr


def test_every_field_and_setting_is_described():
    assert [name for name in get_args(Field) + get_args(Setting) if f"`{name}`" not in MANUAL] == []
