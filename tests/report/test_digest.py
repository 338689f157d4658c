"""What every format tells, since all draw it from one digest."""

import html
import json
import re

import pytest

from bundlescan.model.facts import Gap, Location, Row, Variant
from bundlescan.model.report import ExcusedGap, PackageReport, Report, Upgrade, Usage, Verdict
from bundlescan.report import FORMATS, render
from bundlescan.report.digest import Digest
from bundlescan.report.selection import narrow
from tests.changes.made import default, loop, report
from tests.report.samples import bump, edit, edited

FOR_PEOPLE = ("table", "markdown", "html", "github", "sarif")
every_format = pytest.mark.parametrize("format", FORMATS)
for_people = pytest.mark.parametrize("format", FOR_PEOPLE)


def words(report, format, **view):
    """What a reader sees, with the marked tokens in «»."""
    text = render(report, format, **view)
    if format == "sarif":
        text = json.dumps(json.loads(text), ensure_ascii=False).replace('\\"', '"').replace("\\\\", "")
    text = re.sub(r"<(script|style)>.*?</\1>", "", text, flags=re.S)
    text = re.sub(r"<mark>|<(del|ins)><b>", "«", re.sub(r"</mark>|</b></(del|ins)>", "»", text))
    return " ".join(html.unescape(re.sub(r"</?\w[^<>]*>|`", "", text)).replace("%3A", ":").split())


def verdict(*packages, command="scan"):
    return str(Digest(Report(command, list(packages))).verdict)


@every_format
def test_a_failure_has_its_verdict_its_next_step_and_the_accept_command(format):
    package = bump(calls=[Usage("src/parsers.js", 4, True)])
    text = words(Report("check", [package], accept_options=["--base", "main"]), format)
    assert "default-changed" in text and "src/parsers.js" in text
    if format == "json":
        assert '"keep": "depth: Infinity"' in text and '"accept": "bundlescan accept ask.depth"' in text
    else:
        assert "add depth: Infinity" in text and "bundlescan accept ask.depth --base main" in text


@for_people
def test_a_call_that_could_not_be_checked_is_not_said_to_rely(format):
    text = words(Report("check", [bump(calls=[Usage("a.js", 4, True, "its options are spread", False)])]), format)
    assert "could not be checked" in text and "relies on it" not in text


@for_people
def test_a_call_through_another_package_is_not_told_to_set_the_option(format):
    package = bump(calls=[Usage("a.js", 4, True, through="express")])
    package.via = ["express"]
    text = words(Report("check", [package]), format)
    assert "through express" in text and "depth: Infinity " not in text.replace("ask.depth", "")


@for_people
def test_an_edit_shows_both_sides_with_the_tokens_that_differ(format):
    padding = "aVeryLongArgument, " * 9
    change = edit("send", f"post({padding}wait, 30)", f"post({padding}wait, 50)", reaches=["Client.ask"])
    text = words(Report("check", [edited(change)]), format)
    assert all(part in text for part in ("wait, «30»", "wait, «50»", "Client.ask", "constant-changed"))


@pytest.mark.parametrize("format", ["table", "markdown", "github", "sarif"])
def test_five_changes_to_review_are_shown_and_the_rest_counted(format):
    update = Report("check", [edited(*(edit(f"helper{number}", f"{number}", "99") for number in range(8)))])
    text = words(update, format)
    assert set(re.findall(r"helper(\d)", text)) == set("01234")
    assert "3 more changes to review" in text
    assert "helper7" in words(update, format, show_all=True)


@every_format
def test_the_verdict_line_says_what_was_covered(format):
    edits = [edit(f"f{number}", f"{number}", "99", "review" if number < 2 else "quiet") for number in range(14)]
    assert "14 functions changed; 2 to review, 12 others (--all)" in words(Report("scan", [edited(*edits)]), format)


@every_format
def test_a_package_in_which_nothing_was_understood_is_no_plain_pass(format):
    text = words(Report("scan", [PackageReport("opaque", ["1.0.0", "2.0.0"])]), format)
    assert "PASS, BUT UNCHECKED" in text and "othing was understood in opaque" in text


@every_format
def test_a_loop_that_was_not_understood_is_in_the_verdict_line(format):
    package = report(*[[loop("run:maxSteps", ("unknown",) * 3)]] * 2)
    assert "1 agent loop not understood" in words(Report("scan", [package]), format)


def test_accepted_changes_take_a_line_each():
    package = edited(*(edit(f"f{number}", f"{number}", "99", "fail") for number in range(40)))
    for each in package.edits:
        each.acceptance = Verdict("accepted", "quiet", "accepted: fine")
    output = render(Report("check", [package]))
    assert len(output.splitlines()) < 15
    assert "35 more accepted changes" in output and "40 accepted" in output


def test_the_verdict_word_is_plain_only_when_all_was_checked():
    opaque, types = PackageReport("opaque", ["1", "2"]), PackageReport("types", ["1", "2"], not_scanned="no JavaScript")
    assert verdict(edited()) == "PASS: no function changed"
    assert verdict(edited(), opaque, command="check").startswith("PASS, PARTLY UNCHECKED")
    assert verdict(PackageReport("added", ["1"]), command="check").startswith("PASS: ")
    assert verdict(types).startswith("PASS, BUT UNCHECKED")
    assert verdict(edited(), types, command="check").startswith("PASS: ")
    assert verdict(bump(edits=[edit("f", "1", "2", "fail")])).startswith("FAIL: 1 change and 1 code edit fail;")


@every_format
def test_a_table_default_shows_the_rows_that_moved(format):
    def tokens(large):
        rows = (Row("isLarge(model)", large), Row("isSmall(model)", "1024"), Row("otherwise", "4096"))
        return [default("ask:maxTokens", f"… ? {large} : … ? 1024 : 4096", rows=rows, computed=True)]

    text = words(Report("check", [report(tokens("64000"), tokens("128000"))]), format)
    assert re.search(r"isLarge\(model\).{0,30}64000.{0,20}128000|64000,128000.*isLarge", text)
    assert format not in FOR_PEOPLE or "… ?" not in text


@for_people
def test_a_change_in_one_build_names_it(format):
    other = Location("index.cjs", 8)
    package = report(
        [default("ask:maxRetries", "3")], [default("ask:maxRetries", "3", variants=(Variant("5", other),))]
    )
    assert re.search(r"only in index\.cjs.{0,6}3.{1,8}5", words(Report("scan", [package]), format))


@for_people
def test_text_for_people_has_no_digest(format):
    package = report(*([default("ask:onError", f"(error) => {{…}}#{digest * 8}")] for digest in "ab"))
    text = words(Report("scan", [package]), format, show_all=True)
    assert "ask.onError" in text and not re.search("aaaaaaaa|bbbbbbbb", text)


@every_format
def test_an_excused_gap_and_an_unjudged_call_are_told_and_pass(format):
    package = edited()
    package.excused_gaps = [ExcusedGap(Gap("2.0.0", "big.js", "too large"), Verdict("accepted", "quiet", "we know"))]
    package.unjudged = [Usage("src/agent.ts", 7, False, "its tools come from elsewhere", False)]
    audit = Report("audit", [package])
    text = words(audit, format)
    assert all(part in text for part in ("big.js", "we know", "src/agent.ts", "its tools come from elsewhere"))
    assert (audit.exit_code, "1 agent call could not be judged" in text) == (0, True)


@every_format
def test_outdated_tells_how_far_each_package_can_go_and_what_is_in_the_way(format):
    blocked, free, current = bump("a", calls=[Usage("src/a.js", 4, True)]), edited(name="b"), edited(name="c")
    blocked.upgrade = Upgrade("1.0.0", "1.7.0", "3.1.0", "2.0.0")
    free.upgrade, current.upgrade = Upgrade("1.0.0", "2.9.0", "2.9.0"), Upgrade("1.0.0", "1.0.0", "1.0.0")
    text = words(Report("outdated", [current, free, blocked]), format)
    assert all(part in text for part in ("1.7.0", "3.1.0", "2.9.0", "ask.depth", "src/a.js", "2 of 3 dependencies"))
    assert "FAIL" not in text and "::error" not in text
    assert format == "json" or "bundlescan accept ask.depth --scan a@1.0.0,2.0.0" in text


@pytest.mark.parametrize("format", ["table", "markdown", "html", "csv"])
def test_outdated_does_not_hide_changes_to_review_on_the_way_to_the_latest(format):
    package = edited(edit("f", "1", "2"))
    package.upgrade = Upgrade("1.0.0", "2.0.0", "2.0.0")
    text = words(Report("outdated", [package]), format)
    assert "1 to review" in text and "1 with changes to review" in text


@every_format
def test_an_edit_can_be_explained(format):
    package = edited(edit("Client.send", "wait(1)", "wait(2)", "quiet"), edit("other", "3", "4"))
    text = words(Report("explain", [narrow(package, "send")]), format)
    assert "Client.send" in text and re.search(r"wait\(«?2", text)
    assert "other (constant)" not in text


def test_links_do_not_depend_on_what_else_is_in_the_report():
    def anchors(*packages):
        return {
            change.anchor for package in Digest(Report("check", list(packages))).packages for change in package.changes
        }

    assert anchors(bump("@a/b")) == {"a-b--ask.depth--2.0.0"}
    assert anchors(bump("@a/b")) < anchors(bump("first"), bump("@a/b", [edit("f", "1", "2", "fail")]))
    assert len(anchors(bump(), bump())) == 2
