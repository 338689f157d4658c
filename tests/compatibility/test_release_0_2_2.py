"""What release 0.2.2 documented, and what users stored with it, keeps working. fixtures/stored/README.md says more."""

import inspect
import json
import shutil
from pathlib import Path

import pytest

import bundlescan
from bundlescan import api
from bundlescan.cli.commands import bundlescan as command_line
from bundlescan.model import report as model
from tests.support.command import run

STORED = Path(__file__).parents[2] / "fixtures" / "stored" / "0.2.2"
PROMISED = json.loads((STORED / "interface.json").read_text())
SDK = """export async function run({ model, tools, messages, maxSteps = %d }) {
  for (let step = 0; step < maxSteps; step++) messages = (await model.doGenerate({ tools, messages })).messages;
}"""


def missing(names, present):
    return [name for name in names.split() if name not in present]


@pytest.mark.parametrize(("name", "options"), PROMISED["commands"].items())
def test_a_command_has_its_options(name, options):
    command = command_line
    for word in name.split():
        command = command.get_command(None, word)
    assert missing(options, [flag for parameter in command.params for flag in parameter.opts]) == []


@pytest.mark.parametrize(("name", "parameters"), PROMISED["functions"].items())
def test_a_function_has_its_parameters_in_their_order(name, parameters):
    present = getattr(bundlescan, name).__code__.co_varnames
    assert [each for each in present if each in parameters.split()] == parameters.split()


def test_the_functions_take_their_keywords():
    assert missing(PROMISED["keywords"], inspect.get_annotations(api.Options)) == []


@pytest.mark.parametrize(("name", "attributes"), PROMISED["classes"].items())
def test_a_part_of_a_report_has_its_attributes(name, attributes):
    assert missing(attributes, dir(getattr(model, name))) == []


def test_the_schema_has_every_key(cli):
    schema = cli("schema").json
    parts = {"": schema, **schema["$defs"]}
    assert [key for name, keys in PROMISED["json"].items() for key in missing(keys, parts[name]["properties"])] == []


@pytest.fixture
def sdk(registry):
    for number in (1, 2):
        registry.publish("sdk", f"{number}.0.0", SDK % number, type="module")
    return "sdk@1.0.0,2.0.0"


def test_a_report_has_every_required_key_and_each_format(sdk):
    report = bundlescan.scan(sdk, jobs=1)
    assert all(bundlescan.render(report, format) for format in PROMISED["formats"].split())
    document = json.loads(bundlescan.render(report, "json"))
    (package,) = document["packages"]
    fact = package["facts"][0]
    parts = {"": document, "package": package, "fact": fact, "run": fact["runs"][0]}
    parts |= {"drift": package["drift"][0], "hazard": package["hazards"][0]}
    assert [key for name, part in parts.items() for key in missing(PROMISED["required"][name], part)] == []
    assert (document["schema"], document["exit_code"]) == (1, 1)


def test_each_word_of_fail_on_means_what_it_did(sdk):
    codes = {word: bundlescan.scan(sdk, fail_on=word, jobs=1).exit_code for word in PROMISED["fail-on"].split()}
    assert [word for word, code in codes.items() if code == 1] == ["drift", "default", "loop", "hazard"]


def test_the_ids_that_configs_and_rules_name_are_still_there(isolated):
    rules = bundlescan.load_rules()
    assert missing(PROMISED["hazards"], [rule.id for rule in rules.hazards]) == []
    assert missing(PROMISED["topics"], [rule.id for rule in rules.watches]) == []


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(STORED, tmp_path / "stored") / "after"


def test_stored_rules_load_and_their_examples_hold(cli, project):
    result = cli("rules", "test", "my-rules", cwd=project)
    assert (result.code, result.stdout.splitlines()[-1]) == (0, "5 of 5 rules passed"), result.output


@pytest.mark.real
def test_stored_acceptances_hold(project, real_cache):
    lockfiles = "--old", "../before/package-lock.json", "--new", "package-lock.json"
    checked = run("check", *lockfiles, "--format", "json", "--cache-dir", real_cache, cwd=project)
    accepted = [each for package in checked.json["packages"] for each in package["drift"] if each.get("accepted")]
    assert {each["fact"]: each["verdict"] for each in accepted} == {
        "default:anthropic.doGenerate.maxOutputTokens": "accepted",
        "default:anthropic.doStream.maxOutputTokens": "accepted",
        "loop:generateText.stopWhen": "accepted",
        "default:urlencoded.depth": "accepted",
    }
    assert [note for note in checked.json["notes"] if "stale" in note] == []
    assert run("audit", "--cache-dir", real_cache, cwd=project).code == 0
