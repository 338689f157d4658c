import re

from hypothesis import given, settings
from hypothesis import strategies as st

from bundlescan.model.report import PackageReport, Report, Verdict
from bundlescan.report import render
from bundlescan.report.digest import Digest
from bundlescan.report.marking import plain
from bundlescan.report.text import width_of
from tests.changes.made import broken, default, entry, history, loop, report
from tests.report.samples import bump, edit, wide


def table(*releases, command="scan", **view):
    return render(Report(command, [report(*releases)]), **view)


def matrix_of(*releases):
    return Digest(Report("scan", [report(*releases)])).packages[0].matrix


def lines_of(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def retries(value):
    return [
        default("ask:maxRetries", str(value), line=3),
        default("ask:timeout", "1000"),
        default("ask:color", '"red"'),
    ]


def test_a_range_shows_the_answer_the_change_and_the_matrix():
    assert lines_of(table(retries(2), retries(2), retries(5), retries(5)))[:14] == [
        "FAIL: pkg 1.0.0..4.0.0 (4 versions)",
        "",
        "! ask.maxRetries: 2 -> 5",
        "In 3.0.0: the default changed (index.js:3) [default-changed]",
        "> To keep the old behaviour, pass maxRetries: 2",
        "Or accept it: bundlescan accept ask.maxRetries",
        "",
        "from 1.0.0 3.0.0",
        "to 2.0.0 4.0.0",
        "ask",
        "! maxRetries 2 !5",
        "timeout 1000 =",
        "! fails = as before 1 more row (--all)",
        "",
    ]


def test_all_shows_the_rows_that_were_counted():
    output = table(retries(2), retries(5), show_all=True)
    assert 'color "red" =' in lines_of(output)
    assert "--all" not in output


def test_colour_adds_nothing_but_colour():
    plain, coloured = (table(retries(2), retries(5), color=color) for color in (False, True))
    assert coloured != plain
    assert lines_of(re.sub(r"\x1b\[[\d;]+m", "", coloured)) == lines_of(plain)


def test_a_reverted_change_is_shown_and_passes():
    lines = lines_of(table(retries(2), retries(5), retries(2)))
    assert "maxRetries 2 ~5 ~2" in lines
    assert lines[-1].startswith("PASS")


def test_a_version_that_was_not_read_has_its_own_column():
    output = table(retries(2), [broken()], retries(2))
    assert {"maxRetries 2 not read 2", "x pkg@2.0.0: unreadable"} <= set(lines_of(output))
    assert "INCOMPLETE" in output


def test_one_change_in_a_helper_is_told_once():
    def shared(value):
        return [default(f"{owner}:maxRetries", value, line=9) for owner in ("ask", "embed", "stream")]

    lines = lines_of(table(shared("2"), shared("3")))
    assert {"! ask.maxRetries +2 more 2 !3", "Also reaches embed.maxRetries, stream.maxRetries"} <= set(lines)
    assert lines[-1].startswith("FAIL: 1 change fails;")


def test_a_loop_says_what_changed_when_its_count_did_not():
    assert "! run.maxTurns (loop) 10 calls !changed" in lines_of(
        table([loop("run:maxTurns", meaning="a")], [loop("run:maxTurns", predicate="step < cap && more", meaning="b")])
    )
    lines = lines_of(table([loop("run:maxTurns")], [loop("run:maxTurns", (10, 0, "unlimited"))]))
    assert "! run.maxTurns (loop) 10 calls !0 or null differs" in lines
    assert "with null: «up to 10 model calls» -> with null: «no limit»" in lines


def test_one_release_tells_its_hazards_worst_first():
    unlimited = ("unlimited",) * 3
    output = table([loop("net:maxIter", unlimited), loop("run:maxIter", (1, 1, 1)), history("run", "replaced")])
    assert re.findall(r"^\* (\S+)", output, re.M)[:2] == ["unbounded-by-default", "history-replaced"]
    assert "run.maxIter one call one call one call replaced" in lines_of(output)
    assert output.startswith("PASS WITH HAZARDS: pkg@1.0.0\n")
    assert "--fail-on hazard" in " ".join(output.split())


def test_a_routine_update_fits_a_screen():
    quiet = [PackageReport(f"package-{number}", ["1.0.0", "1.0.1"], changed_functions=0) for number in range(100)]
    output = render(Report("check", [*quiet, report(retries(2), retries(5))], added=["a@1"] * 50))
    assert len(output.splitlines()) <= 15
    assert "Nothing fails in 100 packages" in output


def test_cleared_changes_say_why_and_are_then_counted():
    update = wide(6, "check")
    for drift in update.packages[0].drift:
        drift.reach = Verdict("out-of-reach", "quiet", "cannot reach the project: it is set")
    output = render(update)
    assert output.count("cannot reach the project: it is set") == 3
    assert "7 more changes that cannot reach the project" in output
    assert render(update, show_all=True).count("it is set") == 10


def test_more_changes_than_columns_still_fit_and_say_so():
    output = render(wide(60))
    assert max(map(width_of, output.splitlines())) <= 80
    assert "a column can hold several changes" in output


def test_all_gives_each_change_its_own_column_in_a_panel_for_its_owner():
    update = wide(9)
    update.packages[0].facts.pop(0)
    update.packages[0].drift = [drift for drift in update.packages[0].drift if "shared" not in drift.fact]
    output = render(update, show_all=True)
    assert output.count(" from  1.0.0") > 1
    assert "a column can hold several changes" not in output


def test_a_column_that_holds_a_change_and_its_revert_says_so():
    matrix = matrix_of(*([default("ask:maxRetries", value)] for value in "1211"))
    (cells,) = matrix.cells(matrix.rows, matrix.columns(matrix.rows, most=2))
    assert [plain(cell.value) for cell in cells] == ["1", "reverted"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["1", "2", "absent", "unread"]), min_size=1, max_size=8))
def test_each_version_shows_its_own_value(values):
    releases = {"absent": [entry("ask", "maxRetries")], "unread": [broken()]}
    matrix = matrix_of(*(releases.get(value) or [default("ask:maxRetries", value)] for value in values))
    columns = matrix.columns(matrix.rows)
    for cells in matrix.cells(matrix.rows, columns):
        assert values == [
            "unread" if cell.unread else cell.finding.value if cell.finding else "absent"
            for cell in cells
            for _ in range(columns[cell.start].first, columns[cell.end - 1].last + 1)
        ]


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(["1", "20", "30000"]), min_size=4, max_size=4), min_size=1, max_size=4))
def test_each_value_stands_under_its_own_version(histories):
    histories.append(["isStepCount(20)"] * 4)
    names = [f"Experimental_AbstractRealtimeSession:timeout{number}" for number in range(len(histories))]
    lines = table(
        *(map(default, names, values, strict=True) for values in zip(*histories, strict=True)), show_all=True
    ).splitlines()
    header = next(line for line in lines if re.fullmatch(r" +(from +)?1\.0\.0.*", line))
    starts = {int(match[1]) - 1: match.start() for match in re.finditer(r"(\d)\.0\.0", header)}
    for number, values in enumerate(histories):
        line = next(line for line in lines if re.match(rf".   timeout{number} ", line))
        for version, start in starts.items():
            same = version and values[version] == values[version - 1]
            assert line[start:].split(" ")[0] == ("=" if same else values[version])


def test_long_names_stay_whole_under_their_owner():
    owner, options = "Experimental_AbstractRealtimeSession", ["rtcDisconnectTimeoutMs", "maximum" * 6 + "Retries"]
    output = table(*([default(f"{owner}:{option}", value) for option in options] for value in "1234"))
    matrix = output[output.index("\n\n   ") :]
    assert {owner, *options} <= set(matrix.split())
    assert "…" not in matrix


def test_the_matrix_marks_as_many_failures_as_the_verdict_counts():
    def release(zero, retries):
        loops = [loop(f"{owner}:maxTurns", (n, zero, n), line=5) for n, owner in enumerate("ab", 1)]
        return [*loops, *(default(f"{owner}:maxRetries", retries) for owner in ("ask", "embed", "stream"))]

    output = table(release(0, "2"), release("unlimited", "3"))
    assert len(re.findall(r" !\w", output)) == 4
    assert "FAIL: 4 changes and 1 hazard fail" in output


def test_a_value_that_only_names_the_release_opens_no_column():
    releases = ([default("VERSION", f'"{number}.0.0"'), *retries(2)] for number in range(1, 5))
    lines = lines_of(table(*releases, show_all=True))
    assert {"from 1.0.0", "to 4.0.0", "VERSION its own version"} <= set(lines)


def test_a_long_range_gives_up_detail_to_fit_70_lines_and_keeps_each_failure():
    names = [f"Client.method{number}:timeout" for number in range(10)]
    package = report(*([default(name, str(n + (step > n % 3))) for n, name in enumerate(names)] for step in range(4)))
    package.edits = [edit(f"helper{number}", f"wait({number})", f"wait({number}0)") for number in range(30)]
    output = render(Report("scan", [package]))
    assert len(output.splitlines()) <= 70
    assert all(f"! {name.replace(':', '.')}" in output for name in names)
    assert re.search(r"2\d more changes to review", output)


def test_a_check_leads_with_each_failing_package_and_its_worst_change():
    worse = bump("b", [edit("send", "a: 1", "a: 2", "fail", "request")])
    assert lines_of(render(Report("check", [bump("a"), worse], project="shop")))[:5] == [
        "FAIL: check of shop",
        "! a 1.0.0 -> 2.0.0",
        "ask.depth: Infinity -> 32",
        "! b 1.0.0 -> 2.0.0",
        "ask.depth: Infinity -> 32 (and 1 more)",
    ]


def test_two_facts_from_one_line_share_a_row():
    def client(*lines):
        return [default(f"{owner}:timeout", "5", line=line) for owner, line in zip(("Base", "Sub"), lines, strict=True)]

    assert "Sub.timeout +1 more 5" in lines_of(table(client(3, 3)))
    assert {"Base.timeout 5", "Sub.timeout 5"} <= set(lines_of(table(client(3, 9))))


def test_a_computed_default_that_reads_alike_lists_a_few_of_its_own_results():
    def sized(meaning):
        return [default("ask:maxTokens", "limitOf(model)", computed=True, meaning=meaning)]

    assert "can give 1, 2, 3, …" in table(sized("1 | 2 | 3 | 40 | 9"), sized("9")).replace("«", "").replace("»", "")
