"""Encodings, and code that the grammar rejects."""

from pathlib import Path

import pytest

from tests.frontend.facts import analyse, defaults, values

SOURCE = Path(__file__).parents[2] / "fixtures" / "builds" / "src"
RUN = "function run({ size = 5 }) {}\n"


@pytest.mark.parametrize(("mark", "newline"), [(b"\xef\xbb\xbf", b"\n"), (b"", b"\r\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_byte_order_marks_and_line_ends_change_nothing(mark, newline):
    files = {path.stem: path.read_text().encode() for path in SOURCE.iterdir()}
    files["index"] += b"export const greet = ({ text = `a\nb`, other = 'c\\\nd' }) => text;\n"
    changed = {name: mark + text.replace(b"\n", newline) for name, text in files.items()}
    plain = analyse(files.pop("index"), **files)
    assert analyse(changed.pop("index"), **changed) == plain
    assert (values(plain)["greet.text"], values(plain)["greet.other"]) == ('"a\\nb"', '"cd"')


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("export { run, run as null, run as void };", "run"),
        ("import { null as nothing, void as no } from 'schemas';\nexport { run };", "run"),
        ("export { null as nothing } from 'schemas';\nexport { run };", "run"),
        ("export { null as x, /* } */ true as y } from 'schemas'; export { run }", "run"),
        ("export { run as delete };", "delete"),
        ("import data from 'data/all.json' with { type: 'json' };\nexport { run };", "run"),
    ],
)
def test_keywords_in_import_and_export_lists_are_no_gap(code, name):
    assert defaults(RUN + code) == {f"{name}.size": "5"}


@pytest.mark.parametrize(
    "broken",
    [
        "export function stop({ limit = 3 ) {}",
        "export function stop(options) { return options.limit ?? ; }",
        "export const LIMIT: number = 3;",
        "export { stop;",
        "const text = `never closed",
        "}",
    ],
)
def test_an_error_that_could_hide_a_fact_is_a_gap(broken):
    facts = analyse(f"export {RUN}{broken}")
    assert [(gap.file, gap.reason[:21]) for gap in facts.gaps] == [("index.js", "line 2 does not parse")]
    assert values(facts) == {"run.size": "5"}


def test_bytes_that_are_not_utf8():
    assert defaults(b"// caf\xe9\nexport const run = ({ name = 'caf\xe9' }) => name") == {"run.name": '"caf\ufffd"'}
