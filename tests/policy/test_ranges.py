import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundlescan.errors import UsageError
from bundlescan.policy.fail_on import check_fail_on
from tests.changes.made import broken, changes, default, entry, loop, release, report

STATES = {"-": [entry("f", "depth")], "x": [], "?": [broken()], "!": [broken("index.js")]}


def values(text):
    """One release for each word: a value, `-` for no default, `x` for no function, `?` and `!` for gaps."""
    return report(*(STATES.get(word, [default("f:depth", word)]) for word in text.split()))


def runs(package):
    return [(run.first[0], run.last[0], run.finding.value) for fact in package.facts for run in fact.runs]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 1 2", [("1", "2", True)]),
        ("1 2 3", [("1", "2", True), ("2", "3", True)]),
        ("1 2 1", [("1", "2", False), ("2", "1", False)]),
        ("1 - 1", [("1", None, False), (None, "1", False)]),
        ("1 2 1 3", [("1", "2", False), ("2", "1", False), ("1", "3", True)]),
        ("1 2 3 2", [("1", "2", True), ("2", "3", False), ("3", "2", False)]),
        ("x 1 2", [(None, "1", False), ("1", "2", False)]),
        ("- x 1", [(None, "1", True)]),
        ("1 ? 1", []),
        ("1 ! 1", []),
        ("1 ? 2", [("1", "2", True)]),
        ("1 ! 2", [("1", "2", True)]),
        ("1 2 ?", [("1", "2", True)]),
        ("! 1 1", []),
        ("1 ! -", [("1", None, True)]),
    ],
)
def test_the_ends_decide(text, expected):
    assert changes(values(text)) == expected


def test_drift_across_a_gap_names_the_scanned_neighbours():
    package = values("1 1 ? 2 2")
    assert [(drift.from_version, drift.to_version) for drift in package.drift] == [("2.0.0", "4.0.0")]
    assert (len(package.versions), [gap.version for gap in package.gaps]) == (5, ["3.0.0"])


def test_a_step_of_a_range_keeps_its_own_reason():
    assert [(drift.verdict.id, drift.reason.partition(";")[0]) for drift in values("x 1 2").drift] == [
        ("new-export", "it comes with a new export"),
        ("not-at-the-start", "the default changed"),
    ]


def test_two_options_of_one_object_of_defaults_are_two_causes():
    old, new = ([default(name, value, line=5) for name in ("f:a", "f:b", "g:a")] for value in "12")
    fa, fb, ga = (drift.cause for drift in report(old, new).drift)
    assert fa == ga != fb


def test_runs():
    assert runs(values("1 1 2 - 2")) == [("1", "2", "1"), ("3", "3", "2"), ("5", "5", "2")]


def test_a_run_has_the_place_and_spelling_of_its_last_release():
    package = report(
        [default("f:stopWhen", "a(1)", line=1)],
        [default("f:stopWhen", "b(1)", line=2, spellings=("a(1)",))],
        [default("f:stopWhen", "b(1)", line=3, spellings=("a(1)",))],
    )
    assert runs(package) == [("1", "3", "b(1)")]
    assert package.facts[0].runs[0].finding.locations[0].line == 3
    assert package.notes == ["a and b are one function, so the change of name is no drift."]


def test_a_renamed_owner_keeps_its_row_and_its_old_names():
    [fact] = report([default("a:x", "1")], [default("b:x", "1", aliases=("a",))], [default("b:x", "1")]).facts
    assert (fact.id, fact.aliases) == ("default:b.x", ["a"])


def test_a_parameter_keeps_its_real_name():
    [fact] = report([default("f:timeout", "1", position=1)], [default("f:arg2", "1", position=1)]).facts
    assert (fact.id, fact.topic) == ("default:f.timeout", "timeouts")


def test_a_clash_adds_the_subpath():
    package = report([default("f:a", "1", subpath="./x"), default("f:a", "2"), default("f:a", "3", public=False)])
    assert {fact.id: fact.runs[0].finding.value for fact in package.facts} == {
        "default:f.a@./x": "1",
        "default:f.a": "2",
        "default:f.a#2": "3",
    }


def test_default_exports_of_two_subpaths_are_not_one():
    old, new = ([default(f"{name}:a", "1", aliases=("default",), subpath=f"./{name}")] for name in "fg")
    assert len(report(old, new).facts) == 2


def test_one_change_in_a_helper_is_one_cause():
    old, new = ([default("f:a", v, line=5), default("g:a", v, line=5), default("h:a", v, line=9)] for v in "12")
    f, g, h = (drift.cause for drift in report(old, new).drift)
    assert f == g != h


@pytest.mark.parametrize(
    ("option", "quoted"),
    [("maxRetries", "Raise the max retries"), ("indent", "Fix a typo\nRaise the max retries")],
)
def test_the_changelog_is_quoted(option, quoted):
    new = release(
        "1.0.1", [default(f"f:{option}", "3")], changelog="### Fixes\n- Fix a typo\n- 1a2b3c4: Raise the max retries"
    )
    assert report([default(f"f:{option}", "2")], new).drift[0].changelog == quoted


def test_a_line_that_does_not_name_the_change_is_not_quoted_across_several_releases():
    new = release("1.0.5", [default("f:indent", "3")], changelog="- Fix a typo")
    assert report([default("f:indent", "2")], new).drift[0].changelog is None


def test_an_internal_copy_of_a_change_has_its_cause():
    new = [default("f:depth", "32"), default("inner:depth", "32", public=False)]
    package = report([default("f:depth", "9"), default("inner:depth", "9", public=False)], new)
    outer, inner = package.drift
    assert outer.cause == inner.cause


def test_no_javascript_is_not_scanned():
    package = report(*(release(version, [], has_javascript=False) for version in ("1.0.0", "2.0.0")))
    assert (package.not_scanned, package.gaps) == ("no JavaScript", [])


def test_losing_all_javascript_is_a_gap_and_gaining_it_is_none():
    code, none = [default("f:timeout", "1")], release("9.0.0", [], has_javascript=False)
    lost, gained = report(code, none), report(none, code)
    assert (lost.drift, [gap.version for gap in lost.gaps]) == ([], ["9.0.0"])
    assert (gained.fails, gained.gaps, gained.not_scanned) == (False, [], None)


@pytest.mark.parametrize("words", [["hazards"], ["none", "drift"]])
def test_a_wrong_fail_on_is_refused(words):
    with pytest.raises(UsageError, match=words[0]):
        check_fail_on(words)


names = st.sampled_from([f"{owner}:{option}" for owner in "fg" for option in ("timeout", "indent", "maxSteps")])
defaults = st.builds(default, names, st.sampled_from(["0", "1", "2"]), computed=st.booleans(), public=st.booleans())
counts = st.sampled_from([1, 5, "unlimited", "unknown"])
loops = st.builds(loop, st.sampled_from(["f:maxSteps", "g:maxSteps"]), st.tuples(counts, counts, counts))
contents = st.lists(
    defaults | loops, max_size=6, unique_by=lambda finding: (finding.kind, finding.owner, finding.option)
)
quick = settings(max_examples=150)


def failing(package):
    return {drift.fact for drift in package.drift if drift.fails}


@quick
@given(contents, st.randoms())
def test_a_release_against_itself_gives_nothing(parts, random):
    package = report(parts, random.sample(parts, len(parts)))
    assert (package.drift, package.fails) == ([], False)
    assert [len(fact.runs) for fact in package.facts] == [1] * len(parts)


@quick
@given(st.lists(contents, min_size=3, max_size=5))
def test_a_range_fails_where_its_ends_do_and_only_where_they_differ(releases):
    whole, ends = report(*releases), report(releases[0], releases[-1])
    changed = {drift.fact for drift in ends.drift if drift.fails and drift.old and drift.new}
    assert changed <= failing(whole) <= {drift.fact for drift in ends.drift}
    assert len({fact.id for fact in whole.facts}) == len(whole.facts)


@quick
@given(contents, contents)
def test_a_gap_between_two_releases_changes_no_verdict(old, new):
    assert changes(report(old, [broken()], new)) == changes(report(old, new))


def test_a_bundle_that_repeats_a_change_has_its_cause():
    places = [("f", ".", 5), ("f", "./browser", 7), ("g", "./other", 9)]
    old, new = ([default(f"{f}:a", v, subpath=subpath, line=line) for f, subpath, line in places] for v in "12")
    main, browser, other = (drift.cause for drift in report(old, new).drift)
    assert main == browser != other


@pytest.mark.parametrize(("old", "new", "causes"), [('"small-model-1"', '"small-model-2"', 1), ('"on"', '"off"', 2)])
def test_one_long_text_that_is_replaced_in_two_places_is_one_cause(old, new, causes):
    before, after = ([default("f:model", v, line=5), default("g:modelName", v, line=9)] for v in (old, new))
    assert len({drift.cause for drift in report(before, after).drift}) == causes
