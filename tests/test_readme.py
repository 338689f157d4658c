"""The README's first screen shows what its command really prints."""

import re
from pathlib import Path

import pytest

from tests.support.command import run

README = (Path(__file__).parent.parent / "README.md").read_text()


@pytest.mark.real
def test_the_sample_is_a_selection_of_the_real_output(real_cache):
    spec = re.search(r"bin/bundlescan (\S+)", README)[1]
    sample = [line for line in re.search(r"```text\n(.*?)```", README, re.S)[1].splitlines() if line != "…"]
    result = run(spec, "--cache-dir", real_cache)
    printed = iter(result.stdout.splitlines())
    assert result.code == 1
    assert [line for line in sample if line not in printed] == []


def test_every_link_in_the_manual_leads_to_a_page():
    root = Path(__file__).parent.parent
    pages = [root / "README.md", *(root / "docs").glob("*.md")]
    prose = {page: re.sub(r"```.*?```", "", page.read_text(), flags=re.S) for page in pages}
    links = [(page, link) for page in pages for link in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", prose[page])]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
