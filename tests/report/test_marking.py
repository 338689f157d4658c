from hypothesis import given
from hypothesis import strategies as st

from bundlescan.report.marking import bracketed, fit, lines_of, mark, mark_lines, plain
from bundlescan.report.text import width_of

code = st.lists(
    st.sampled_from(["steps", ".", "length", " && ", "(", ")", "漢字", " ", "1.5", '"a"']), max_size=60
).map("".join)


def shown(old, new):
    return [plain(bracketed(side)) for side in mark(old, new)]


def test_whole_tokens_are_marked():
    assert shown("wait(1000) || a < b", "wait(1500) || a <= b") == [
        "wait(«1000») || a «<» b",
        "wait(«1500») || a «<=» b",
    ]
    assert shown('["GET", "PUT"]', '["GET"]') == ['["GET"«, "PUT"»]', '["GET"]']


def test_punctuation_between_two_differences_does_not_split_them():
    assert shown('"us-east-1"', '"eu-west-1"') == ['"«us-east»-1"', '"«eu-west»-1"']


def test_the_rows_of_a_table_are_compared_one_by_one():
    _, new = mark_lines(["a: 1,", "a: 2,"], ["a: 2,", "a: 3,"])
    assert [plain(bracketed(line)) for line in new] == ["a: «2»,", "a: «3»,"]


def test_layout_is_no_difference():
    assert shown("f(a,b)", "f(\n  a, b\n)") == ["f(a,b)", "f(\n  a, b\n)"]


@given(code, code)
def test_marking_keeps_the_text_and_what_is_left_is_the_same_on_both_sides(old, new):
    sides = mark(f"{old}\n{new}", f"{new}\n{old}")
    assert ["\n".join(map(plain, lines_of(side))) for side in sides] == [f"{old}\n{new}", f"{new}\n{old}"]
    was, now = ("".join(text for text, differs in side if not differs) for side in sides)
    assert "".join(was.split()) == "".join(now.split())


@given(code, code, code, st.integers(28, 80))
def test_a_shortened_value_keeps_each_difference(start, middle, end, width):
    old, new = (fit(side, width) for side in mark(f"{start} 7, b {middle} 8 {end}", f"{start} 9, b {middle} 0 {end}"))
    assert [[text for text, differs in side if differs] for side in (old, new)] == [["7", "8"], ["9", "0"]]
    assert max(width_of(plain(old)), width_of(plain(new))) <= width


def test_the_side_that_lacks_something_is_cut_around_the_same_place():
    old, _ = mark("a, " * 50 + "before, after" + ", z" * 50, "a, " * 50 + "before, extra, after" + ", z" * 50)
    assert "before, after" in plain(fit(old, 30))
