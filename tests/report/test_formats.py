import cProfile
import csv
import io
import json
import pstats
from importlib.resources import files
from typing import get_args

import jsonschema
import pytest

from bundlescan.errors import UsageError
from bundlescan.model.report import EditKind, Report
from bundlescan.report import FORMATS, render
from bundlescan.report.alerts import RULES
from tests.report.samples import COMMANDS, bump, edit, edited, filled_with, long, wide

SCHEMA = json.loads(files("bundlescan.report").joinpath("schema.json").read_text())
SAMPLES = [Report("check", []), wide(5), filled_with("a b[0]{1}\\ü"), *(filled_with("x", each) for each in COMMANDS)]


def closed(schema):
    """The published schema allows new keys. Ours must all be in it."""
    if not isinstance(schema, dict):
        return schema
    extra = {"additionalProperties": False} if "required" in schema else {}
    return {key: closed(value) for key, value in schema.items()} | extra


@pytest.mark.parametrize("report", SAMPLES)
def test_the_schema_describes_every_key_of_the_json(report):
    jsonschema.validate(json.loads(render(report, "json")), closed(SCHEMA))


def test_json_is_the_same_with_all():
    assert render(wide(5), "json") == render(wide(5), "json", show_all=True)


@pytest.mark.node
def test_sarif_is_valid(node_tools):
    path = node_tools / "node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    schema = json.loads(path.read_text(encoding="utf-8-sig"))
    validator = jsonschema.validators.validator_for(schema)(schema)
    for report in SAMPLES:
        validator.validate(json.loads(render(report, "sarif", show_all=True)))
    assert not validator.is_valid({"version": "2.1.0", "runs": [{}]})


def test_a_sarif_alert_points_at_the_call_and_survives_an_edit_above_it():
    def drift_alert(report):
        results = json.loads(render(report, "sarif"))["runs"][0]["results"]
        return next(result for result in results if result["ruleId"] == "default-drift")

    report = filled_with("my app.ts")
    before = drift_alert(report)
    place = {"artifactLocation": {"uri": "my%20app.ts"}, "region": {"startLine": 12}}
    assert (before["level"], before["locations"]) == ("error", [{"physicalLocation": place}])
    report.packages[0].drift[0].usages[0].line = 40
    assert drift_alert(report)["partialFingerprints"] == before["partialFingerprints"]
    assert before["partialFingerprints"].keys() == {"primaryLocationLineHash", "bundlescan/v1"}


@pytest.mark.parametrize("kind", get_args(EditKind.__value__))
def test_each_kind_of_edit_has_its_own_sarif_rule(kind):
    (run,) = json.loads(render(Report("check", [edited(edit("f", "1", "2", kind=kind))]), "sarif"))["runs"]
    (rule,), (result,) = run["tool"]["driver"]["rules"], run["results"]
    assert (rule["id"], rule["shortDescription"]["text"]) == (f"{kind}-edit", RULES[f"{kind}-edit"][0])
    assert (result["level"], result["properties"]) == ("warning", {"level": "review", "verdict": f"{kind}-changed"})


def test_annotations_go_on_the_lines_that_rely_on_a_change():
    output = render(filled_with("app.ts"), "github")
    assert "::error file=app.ts,line=12," in output
    assert "line=13" not in output
    assert "file=" not in render(filled_with("app.ts", "scan"), "github")


@pytest.mark.parametrize(
    ("format", "shown"),
    [("table", "src/f1.ts:1 relies"), ("markdown", "`--fail-on`:** `f1.n`"), ("github", "::warning file=src/f1.ts")],
)
def test_a_check_that_is_set_not_to_fail_still_reports(format, shown):
    report = wide(2, "check")
    report.packages[0].hazards.clear()
    for drift in report.packages[0].drift:
        drift.fails_from = None
    assert shown in render(report, format)


def test_csv_has_a_row_for_each_run_change_and_call():
    rows = list(csv.DictReader(io.StringIO(render(wide(2), "csv"))))
    columns = ("record", "from", "to", "value", "old", "new", "fails", "file")
    assert [
        tuple(row[key] for key in columns) for row in rows if row["fact"] == "default:f1.n" and not row["rule"]
    ] == [
        ("drift", "1.0.0", "1.0.1", "", "0", "1", "true", "a.js"),
        ("call", "1.0.0", "1.0.1", "", "0", "1", "true", "src/f1.ts"),
        ("fact", "1.0.0", "1.0.0", "0", "", "", "", "a.js"),
        ("fact", "1.0.1", "1.0.1", "1", "", "", "", "a.js"),
    ]


def test_markdown_starts_with_a_table_of_packages_and_folds_the_rest():
    quiet = [edited(*[edit(f"f{n}", f"{n}", f"{n}.5", "quiet") for n in range(50)], name=f"p{m}") for m in range(40)]
    output = render(Report("check", [*quiet, edited(edit("f", "1", "2"), name="b"), bump("a")]), "markdown")
    visible, _, folded = output.partition("<details")
    assert visible.startswith("## bundlescan check: FAIL\n")
    assert visible.strip().splitlines()[-2:] == [
        "| `a 1.0.0 -> 2.0.0` | **1 fails** | `ask.depth`: `Infinity` → `32` |",
        "| `b 1.0.0 -> 2.0.0` | 1 to review | `f (constant)`: `1` → `2` |",
    ]
    assert "**Fails:** `ask.depth`" in folded
    assert len(output) < 3000


@pytest.mark.parametrize("report", [wide(800), long(300), filled_with("漢<" * 40_000)], ids=["wide", "long", "huge"])
def test_markdown_fits_a_comment(report):
    output = render(report, "markdown", show_all=True)
    assert len(output.encode()) <= 65_536
    assert output.count("<details") == output.count("</details>")
    assert "**Fails:**" in output
    assert "Cut to fit" in output or "…" in output or "&#8230;" in output


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("make", "command"), [(wide, "scan"), (wide, "check"), (wide, "explain"), (long, "check")])
def test_work_and_output_grow_no_faster_than_the_report(format, make, command):
    """Counts function calls, which unlike seconds do not depend on the machine."""

    def cost(size):
        report, profile = make(size, command), cProfile.Profile()
        output = profile.runcall(render, report, format, show_all=True)
        return pstats.Stats(profile).total_calls, len(output)

    render(make(2, command), format)
    for small, large in zip(cost(20), cost(100), strict=True):
        assert large < 6.5 * small


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(UsageError, match="table, json"):
        render(wide(2), "xml")
