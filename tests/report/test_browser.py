"""The HTML page in headless Chromium. Set CHROMIUM where the browser is not on the PATH."""

import json
import os
import shutil
import subprocess

import pytest

from bundlescan.model.facts import Location, Mention
from bundlescan.model.report import Report
from bundlescan.pipeline.excerpts import excerpts_from
from bundlescan.report import render
from bundlescan.report.selection import narrow
from tests.changes.made import default, history, loop, report
from tests.report.samples import bump, edit, filled_with

pytestmark = pytest.mark.node

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
MARKUP = '<img src="x.png" onerror="console.log(1)"></script>'
CONDITIONS = ("calls > 0 && !done", "calls > 1 && !done")


def sdk():
    """Twelve releases. The loop's condition changes in the second, and one of many long names in each."""

    def release(number):
        owner = "Experimental_AbstractRealtimeSession"
        timeouts = [default(f"{owner}:step{n}TimeoutMs", "30000" if n % 12 < number else "5") for n in range(40)]
        stop = loop("streamText:stopWhen", (1, 0 if number == 0 else "unlimited", 1), CONDITIONS[number > 0], line=2)
        return [stop, *timeouts, default("ask:color", '"red"'), default("ask:maxRetries", "2")]

    package = report(*map(release, range(12)))
    for version, condition in zip(package.versions, CONDITIONS, strict=False):
        comments = f"  // as of {version}\n" * 4
        files = {"index.js": f"step();\nif (\n{comments}  {condition}\n) next();\n".encode()}
        package.excerpts += excerpts_from(files, version, [Location("index.js", 2)])
    return package


def agent():
    """One release, whose loop stands in two builds."""
    package = report([loop("run:maxIter", ("unlimited",) * 3, line=1), history("run", "replaced")])
    places = [Location("index.js", 1), Location("index.cjs", 1)]
    for hazard in package.hazards:
        hazard.evidence = places
    package.excerpts += excerpts_from({place.file: b"while (true) {}" for place in places}, "1.0.0", places)
    return package


@pytest.fixture(scope="module")
def seen(node_tools, tmp_path_factory):
    browser = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    assert browser, "needs Chromium: install it, or set CHROMIUM to its path"
    folder = tmp_path_factory.mktemp("pages")
    passing = [edit(f"helper{number}", f"{number}", "0.5", "quiet", "other") for number in range(100)]
    documented = sdk()
    documented.mentions = [Mention("maxRetries", "How often to try again.", Location("README.md", 3))]
    pages = {
        "range": Report("scan", [sdk()]),
        "check": Report("check", [sdk(), bump("body-parser", passing), bump("openai")], project="shop"),
        "hazards": Report("scan", [agent()]),
        "explain": Report("explain", [narrow(documented, "maxRetries")]),
        "hostile": filled_with(MARKUP),
    }
    for name, page in pages.items():
        (folder / f"{name}.html").write_text(render(page, "html"), encoding="utf-8")
    command = ["node", "browse.js", browser, folder]
    done = subprocess.run(command, cwd=node_tools, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_the_page_loads_nothing_and_shows_markup_as_text(seen):
    assert (seen["problems"], seen["requests"]) == ([], [])
    assert MARKUP in seen["hostile"]


def test_a_check_links_each_failing_package_under_the_verdict_and_folds_what_passes(seen):
    check = seen["check"]
    assert check["title"].startswith("FAIL: check of shop")
    assert [title.split()[0] for title in check["packages"]] == ["pkg", "body-parser", "openai"]
    assert (check["passing"], check["followed"][0].split()[0]) == ([], "openai")


def test_a_condition_of_several_lines_is_marked_on_both_sides(seen):
    captions = ["Before, in 1.0.0 index.js:2", "After, in 2.0.0 index.js:2"]
    assert seen["condition"] == {"old": ["0"], "new": ["1"], "captions": captions}


def test_back_returns_to_the_cell_and_a_shared_link_opens_its_change(seen):
    assert seen["back"]["hash"].startswith("#pkg--Experimental_AbstractRealtimeSession.step")
    assert seen["back"] | {"hash": ""} == {"hash": "", "arrived": True, "returned": True, "shared": True}


def test_serious_hazards_are_on_the_first_screen_each_with_a_link_and_one_copy_of_its_code(seen):
    hazards = seen["hazards"]
    assert hazards["verdict"] == ["PASS WITH HAZARDS"]
    assert hazards["first"][:2] == ["unbounded-by-default", "history-replaced"]
    assert (hazards["hash"], hazards["shared"], hazards["sources"]) == ("#pkg--unbounded-by-default", True, 1)


def test_a_filter_never_makes_a_package_look_clean(seen):
    found = seen["filter"]
    assert found["onlyChanged"] == found["all"] > 3
    assert (found["byPackage"], len(found["warnings"])) == (["ask.depth"], 2)
    assert found["byName"] == ["streamText.stopWhen (loop)", "zero-means-unlimited"]
    assert found["none"] == ["Nothing matches “no-such-thing”."]


def test_the_boxes_choose_the_rows(seen):
    at_first, every, changed = (set(seen["rows"][key]) for key in ("atFirst", "all", "changed"))
    assert every - at_first == {"ask.color"}
    assert "ask.maxRetries" in at_first - changed and "streamText.stopWhen (loop)" in changed


def test_the_keyboard_skips_to_the_first_change_and_its_focus_stays_visible(seen):
    assert seen["keyboard"] == {"skip": True, "next": True, "hidden": 0}


def test_explain_quotes_the_docs(seen):
    assert any("How often to try again." in quote for quote in seen["explain"]["quotes"])


def test_the_theme_follows_the_system_and_its_switch(seen):
    assert seen["theme"]["light"] == seen["theme"]["toggled"] == "rgb(255, 255, 255)" != seen["theme"]["dark"]


def test_a_phone_shows_whole_names_and_the_latest_values(seen):
    assert (seen["phone"]["overflowing"], seen["phone"]["cut"]) == ([], 0)
    assert "! 30000" in seen["phone"]["values"]
