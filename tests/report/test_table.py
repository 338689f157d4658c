import re

from hypothesis import given, settings
from hypothesis import strategies as st

from bundlescan.model.report import PackageReport, Report, Verdict
from bundlescan.report import render
from bundlescan.report.matrix import Matrix
from bundlescan.report.text import contrast, width_of
from tests.changes.made import broken, default, entry, history, loop, report
from tests.report.samples import wide


def table(*releases, command="scan", **view):
    return render(Report(command, [report(*releases)]), **view)


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def retries(value):
    return [
        default("ask:maxRetries", str(value), line=3),
        default("ask:timeout", "1000"),
        default("ask:color", '"red"'),
    ]


def test_a_range_shows_the_matrix_the_change_and_the_verdict():
    lines = lines_of(table(retries(2), retries(2), retries(5), retries(5)))
    assert lines[:12] == [
        "pkg 1.0.0..4.0.0 (4 versions)",
        "",
        "from 1.0.0 3.0.0",
        "to 2.0.0 4.0.0",
        "! ask.maxRetries 2 !5",
        "ask.timeout 1000 =",
        "! fails = as before",
        "1 more fact with --all",
        "",
        "Changes",
        "! ask.maxRetries: 2 -> 5",
        "in 3.0.0, index.js:3: the default changed",
    ]
    assert lines[-1] == "FAIL: 1 change fails the gate."


def test_all_shows_the_rows_that_were_counted():
    output = table(retries(2), retries(5), show_all=True)
    assert 'ask.color "red" =' in lines_of(output)
    assert "with --all" not in output


def test_colour_adds_nothing_but_colour():
    plain, coloured = (table(retries(2), retries(5), color=color) for color in (False, True))
    assert coloured != plain
    assert lines_of(re.sub(r"\x1b\[[\d;]+m", "", coloured)) == lines_of(plain)


def test_a_reverted_change_is_shown_and_passes():
    lines = lines_of(table(retries(2), retries(5), retries(2)))
    assert "ask.maxRetries 2 ~5 ~2" in lines
    assert lines[-1].startswith("PASS")


def test_a_version_that_was_not_read_has_its_own_column():
    output = table(retries(2), [broken()], retries(2))
    assert {"ask.maxRetries 2 ? 2", "? pkg@2.0.0: unreadable"} <= set(lines_of(output))
    assert "INCOMPLETE" in output


def test_one_change_in_a_helper_is_told_once():
    def shared(value):
        return [default(f"{owner}:maxRetries", value, line=9) for owner in ("ask", "embed", "stream")]

    lines = lines_of(table(shared("2"), shared("3")))
    assert {"! ask.maxRetries +2 more 2 !3", "also embed.maxRetries, stream.maxRetries"} <= set(lines)
    assert lines[-1] == "FAIL: 1 change fails the gate."


def test_a_loop_says_what_changed_when_its_count_did_not():
    assert "! run.maxTurns (loop) 10 calls !new condition" in lines_of(
        table([loop("run:maxTurns", meaning="a")], [loop("run:maxTurns", predicate="step < cap && more", meaning="b")])
    )
    lines = lines_of(table([loop("run:maxTurns")], [loop("run:maxTurns", (10, 0, "unlimited"))]))
    assert "! run.maxTurns (loop) 10 calls !0 or null differs" in lines
    assert "! run.maxTurns (loop): with null: up to 10 model calls -> with null: no limit" in lines


def test_one_release_tells_its_hazards_worst_first():
    unlimited = ("unlimited",) * 3
    output = table([loop("net:maxIter", unlimited), loop("run:maxIter", (1, 1, 1)), history("run", "replaced")])
    assert re.findall(r"^\* (\S+)", output, re.M)[:2] == ["unbounded-by-default", "history-replaced"]
    assert "run.maxIter one call one call one call replaced" in lines_of(output)
    assert "--fail-on hazard" in output.splitlines()[-1]


def test_a_package_without_facts_says_so():
    assert "No default or agent loop was found." in table([entry("ask")])


def test_a_routine_update_fits_a_screen():
    quiet = [PackageReport(f"package-{number}", ["1.0.0", "1.0.1"]) for number in range(100)]
    output = render(Report("check", [*quiet, report(retries(2), retries(5))], added=["a@1"] * 50))
    assert len(output.splitlines()) <= 12
    assert "Nothing fails in 100 packages" in output


def test_cleared_changes_say_why_and_are_then_counted():
    bump = wide(6, "check")
    for drift in bump.packages[0].drift:
        drift.reach = Verdict("out-of-reach", "quiet", "cannot reach the project: it is set")
    output = render(bump)
    assert output.count("cannot reach the project: it is set") == 3
    assert "7 more changes cannot reach the project" in output
    assert render(bump, show_all=True).count("it is set") == 10


def test_more_changes_than_columns_still_fit_and_say_so():
    output = render(wide(60))
    assert max(map(width_of, output.splitlines())) <= 80
    assert "a column can hold several changes" in output


def test_a_column_that_holds_a_change_and_its_revert_says_so():
    matrix = Matrix(report(*([default("ask:maxRetries", value)] for value in "1211")))
    (cells,) = matrix.cells(matrix.rows, matrix.columns(matrix.rows, most=2))
    assert [(cell.finding.value, cell.change) for cell in cells] == [("1", ""), ("1", "reverted")]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["1", "2", "absent", "unread"]), min_size=1, max_size=8))
def test_each_version_shows_its_own_value(values):
    releases = {"absent": [entry("ask", "maxRetries")], "unread": [broken()]}
    matrix = Matrix(report(*(releases.get(value) or [default("ask:maxRetries", value)] for value in values)))
    columns = matrix.columns(matrix.rows)
    for cells in matrix.cells(matrix.rows, columns):
        assert values == [
            "unread" if cell.unread else cell.finding.value if cell.finding else "absent"
            for cell in cells
            for _ in range(columns[cell.start].first, columns[cell.end - 1].last + 1)
        ]


@given(st.text("ab", max_size=200), st.text("ab", max_size=200), st.integers(12, 60))
def test_cut_values_still_show_where_they_differ(start, end, width):
    old, new = contrast(f"{start}1{end}", f"{start}2{end}", width)
    assert "1" in old and "2" in new
    assert max(len(old), len(new)) <= width


def test_long_names_that_differ_in_the_middle_stay_apart():
    names = [f"AbstractChatCompletionRunner.{method}:maximumChatCompletionRetries" for method in ("ask", "plan")]
    output = table(*([default(name, value) for name in names] for value in ("1", "2")))
    labels = [line.split()[1] for line in output.splitlines() if line.startswith("! …")]
    assert [label.partition(".")[0] for label in labels] == ["…ask", "…plan"]


def test_a_value_that_only_names_the_release_is_told_last():
    first = [default("VERSION", '"1.0.0"'), default("gone:size", "3")]
    changes = table(first, [default("VERSION", '"2.0.0"')]).partition("Changes")[2]
    assert changes.index("gone.size") < changes.index("VERSION")
