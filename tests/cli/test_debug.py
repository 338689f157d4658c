import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def debug(call, tmp_path):
    def run(code, name):
        (tmp_path / "package.json").write_text('{"name": "p", "version": "1.0.0"}')
        (tmp_path / "index.js").write_text(code)
        return call("debug", tmp_path, name)

    return run


def test_the_manual_shows_its_real_output(debug):
    section = (ROOT / "docs" / "cli.md").read_text().partition("## Why a default was missed")[2]
    code, shown = re.findall(r"```\w+\n(.*?)```", section, re.S)[:2]
    assert debug(code, "send").stdout == shown.partition("\n")[2]


def test_the_guide_follows_a_default_through_files_that_exist(debug):
    guide = (ROOT / "CONTRIBUTING.md").read_text()
    assert [
        path for path in re.findall(r"`((?:bundlescan|rules)/[\w/.-]*)`", guide) if not (ROOT / path).exists()
    ] == []
    code, terms = re.findall(r"```(?:js|text)\n(.*?)```", guide, re.S)
    assert " ".join(terms.split()) in debug(code, "request").words
    assert "fact: send.maxRetries = 2, through request" in debug(code, "default:send.maxRetries").words


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("if (!o.size) throw new Error(); return use(o.size ?? 5)", "exits before it gets there"),
        ("return use(o.size ?? o.other)", "falls back to another option"),
        ("return use(o.list[0].size ?? 5)", "cannot set it by name"),
        ("return use(o.size > 9 ? 9 : o.size)", "does not select the other arm"),
        ("const kept = load(); return use(kept.size ?? 5)", "depends on nothing that a caller gives"),
        ("use(o.size ?? 0); return use(o.size ?? 5)", "likelier to be the one that counts"),
        ("return outside(o)", "handed to other"),
    ],
)
def test_it_says_why_a_site_is_no_fact(debug, body, reason):
    done = debug(f"import {{ outside }} from 'other';\nexport function run(o) {{ {body} }}", "run")
    assert re.search(f"no fact: [^\n]*{reason}", done.stdout), done.stdout


def test_a_class_shows_the_defaults_of_its_methods(debug):
    code = "export class A { constructor(o) { this.o = o } go() { return this.o.size ?? 5 } }"
    assert "fact: A.size = 5, through go" in debug(code, "A").words


def test_text_from_the_package_stays_text(debug):
    assert "\x1b" not in debug("export const run = (o) => use(o.a ?? /\x1b[2J/)", "run").stdout


def test_an_unknown_name_gets_a_hint(debug):
    done = debug("export function send() {}", "sned")
    assert (done.code, "did you mean send?" in done.stderr) == (2, True)
