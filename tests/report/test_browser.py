"""The HTML page in headless Chromium. Set CHROMIUM where the browser is not on the PATH."""

import json
import os
import shutil
import subprocess

import pytest

import bundlescan
from tests.report.samples import filled_with

pytestmark = pytest.mark.node

BROWSERS = ("chromium", "chromium-browser", "google-chrome")
MARKUP = '<img src="x.png" onerror="console.log(1)"></script>'


def test_the_page_filters_shows_source_and_follows_the_theme(node_tools, registry, tmp_path):
    browser = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, BROWSERS)), None)
    assert browser, "needs Chromium: install it, or set CHROMIUM to its path"
    for number, retries in enumerate((2, 5, 2)):
        source = f"export function ask({{\n  maxRetries = {retries},\n  timeout = 10,\n  color = 'red',\n}}) {{}}"
        registry.publish("sdk", f"1.0.{number}", source, type="module")
    pages = {
        tmp_path / "report.html": bundlescan.scan("sdk@1", excerpts=True, jobs=1),
        tmp_path / "hostile.html": filled_with(MARKUP),
    }
    for path, report in pages.items():
        path.write_text(bundlescan.render(report, "html"), encoding="utf-8")
    urls = [path.as_uri() for path in pages]

    command = ["node", "browse.js", browser, *urls]
    done = subprocess.run(command, cwd=node_tools, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)

    assert (seen["problems"], seen["requests"]) == ([], urls)
    assert seen["atFirst"] == ["ask.maxRetries", "ask.timeout"]
    assert seen["filtered"] == ["ask.color"]
    assert seen["all"] == ["ask.maxRetries", "ask.timeout", "ask.color"]
    assert seen["changed"] == ["ask.maxRetries"]
    assert [line.split("maxRetries")[1] for line in seen["source"]] == [" = 2,", " = 5,"]
    assert seen["light"] == seen["toggled"] == "rgb(255, 255, 255)" != seen["dark"]
    assert not seen["overflowsOnAPhone"]
    assert MARKUP in seen["hostileText"]
