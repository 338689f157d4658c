import pytest

from bundlescan.model.code import CodeChanges, OneSidedDefault, Precedent
from bundlescan.model.facts import Location, Row, Variant
from tests.changes.made import broken, changes, default, entry, history, loop, release, report

d = default


def computed(name, value, **fields):
    return default(name, value, computed=True, **fields)


def cjs(value):
    return (Variant(value, Location("index.cjs", 1)),)


FAILS = {
    "now falls back to the constructor's": ([entry("C.f", "timeout")], [computed("C.f:timeout", "this.timeout")]),
    "changed": ([d("f:indent", "2")], [d("f:indent", "4")]),
    "constant changed": ([d("PROTOCOL_VERSION", '"a"')], [d("PROTOCOL_VERSION", '"b"')]),
    "becomes computed": ([d("f:quiet", "true")], [computed("f:quiet", "Boolean(x)")]),
    "was computed": ([computed("f:quiet", "Boolean(x)")], [d("f:quiet", "true")]),
    "watched goes with its option": ([d("f:maxSteps", "2")], [entry("f")]),
    "watched and computed": ([computed("f:timeout", "a(b)")], [computed("f:timeout", "c(b)")]),
    "half understood, with another result": (
        [computed("f:credentials", '(… === "text") ? "omit" : …(…)')],
        [computed("f:credentials", '(… === "text") ? "include" : ….get(…)')],
    ),
    "watched helper gives more": (
        [computed("f:maxTokens", "a(b)", meaning="1|2")],
        [computed("f:maxTokens", "a(b)", meaning="1|4")],
    ),
    "gains a limit": ([entry("f")], [d("f:depth", "32")]),
    "gains a temperature of 0": ([entry("f", "temperature")], [d("f:temperature", "0")]),
    "gains a stop condition": ([entry("f")], [d("f:stopWhen", "count(5)")]),
    "gains a default under an old parent": ([entry("f", "retry")], [d("f:retry.delay", "5")]),
    "gains a default under an old option": ([entry("f", "cache")], [d("f:ttl", "5", needs=("cache",))]),
    "gains a default under an alias": ([entry("g")], [d("f:depth", "5", aliases=("g",))]),
    "gains a default as it moves": ([entry("f", subpath="./a")], [d("f:depth", "5")]),
    "changed under an alias": ([d("g:a", "1")], [d("f:a", "2", aliases=("g",))]),
    "changed by position": ([d("f:a", "1", position=1)], [d("f:arg2", "2", position=1)]),
    "an alias becomes its own function": ([d("f:a", "1", aliases=("g",))], [d("f:a", "1"), d("g:a", "2")]),
    "a version option is not the own version": ([d("f:version", '"v1"')], [d("f:version", '"v2"')]),
    "a switch is no message text": ([d("f:warning", "false")], [d("f:warning", "true")]),
    "one build changed": ([d("f:a", "1")], [d("f:a", "1", variants=cjs("2"))]),
    "changed beside a gap": ([d("f:a", "1")], [d("f:a", "2"), broken("other.js")]),
    "max calls": ([loop("f:cap")], [loop("f:cap", (10, 0, "unlimited"))]),
    "a loop gains its cap": ([loop("f", ("unlimited",) * 3, "true")], [loop("f:cap")]),
    "gains a loop": ([entry("f")], [loop("f:cap")]),
    "loses its loop": ([loop("f:cap")], [entry("f")]),
    "history": ([history("f", "replaced")], [history("f", "appended")]),
    "meaning": ([loop("f:cap", meaning="a")], [loop("f:cap", meaning="b")]),
    "builds change places": ([d("f:a", "1", variants=cjs("2"))], [d("f:a", "2", variants=cjs("1"))]),
    "a word is no message text": ([d("f:warning", '"throw"')], [d("f:warning", '"ignore"')]),
    "computed, with another literal": ([computed("f:locale", 'a() ?? "en"')], [computed("f:locale", 'a() ?? "de"')]),
    "a switch is no user agent": ([d("f:sendUserAgent", "false")], [d("f:sendUserAgent", "true")]),
    "a safety option is never off": ([entry("f", "rejectUnauthorized")], [d("f:rejectUnauthorized", "false")]),
}
REVIEW = {
    "half understood, with the same result": (
        [computed("f:credentials", '(… === "text") ? "omit" : …(…)')],
        [computed("f:credentials", '(… === "function") ? "omit" : ….get(…)')],
    ),
    "a merge gains a key with the value of another": (
        [d("f:a", "true", line=1, rule="merged-defaults")],
        [d(name, "true", line=1, rule="merged-defaults") for name in ("f:a", "f:b")],
    ),
    "goes while its option stays": ([d("f:indent", "2")], [entry("f", "indent")]),
    "dotted goes while its option stays": ([d("f:a.b", "2")], [entry("f", "a b")]),
    "watched goes with its function": ([d("f:timeout", "2")], []),
    "gains true": ([entry("f")], [d("f:streamUsage", "true")]),
    "gains a format": ([entry("f", "format")], [d("f:format", '"base64"')]),
    "gone beside a gap": ([d("f:a", "1"), d("f:b", "1")], [entry("f", "a b"), d("f:b", "1"), broken("other.js")]),
    "a predicate whose meaning is not known": ([loop("f:cap")], [loop("f:cap", predicate="step < cap && ok")]),
    "a new option caps an old loop": (
        [loop("run:maxTurns"), entry("f")],
        [loop("run:maxTurns"), loop("f:maxTurns", via=("run",))],
    ),
    "computed, not watched": ([computed("f:id", "a()")], [computed("f:id", "b()")]),
    "goes with its option": ([d("f:indent", "2")], [entry("f")]),
    "computed goes": ([computed("f:id", "a()")], [entry("f", "id")]),
    "what HTTP does anyway": ([entry("f", "method")], [d("f:method", '"GET"')]),
    "new and code": ([entry("f")], [d("f:now", "Date.now")]),
    "under a new parent": ([entry("f")], [d("f:retry.delay", "5")]),
    "internal": ([d("f:timeout", "1", public=False)], [d("f:timeout", "2", public=False)]),
    "an uncounted loop shows under one more entry point": (
        [loop("run:maxTurns"), entry("f", "maxTurns")],
        [loop("run:maxTurns"), loop("f:maxTurns", ("unknown",) * 3, "turn++ < most")],
    ),
    "to unknown": ([loop("f:cap")], [loop("f:cap", ("unknown", 0, 10))]),
    "from unknown": ([loop("f:cap", ("unknown",) * 3)], [loop("f:cap", (1, "unlimited", 1))]),
    **{
        f"new and {value}": ([entry("f")], [d("f:maxRetries", value)])
        for value in ("false", "null", "0", "{}", "[]", '""', "Infinity")
    },
    "code that was not understood goes": ([computed("f:timeout", "…(…, 8) * 1000")], [entry("f", "timeout")]),
    "an empty fallback in another function": ([d("f:name", '"a"')], [d("f:name", '""', via=("nameOf",))]),
    "some other version": ([d("f:version", '"7.1.0"')], [d("f:version", '"8.0.0"')]),
    "a family's stamp": ([d("f:specificationVersion", '"v2"')], [d("f:specificationVersion", '"v3"')]),
    "a watched version follows the package's": ([d("f:apiVersion", '"1.0.0"')], [d("f:apiVersion", '"2.0.0"')]),
}
QUIET = {
    "a new option falls back on an old one": (
        [d("C:baseURL", '"a"'), entry("C.send")],
        [d("C:baseURL", '"a"'), d("C.send:otherURL", '"a"', inherits="baseURL")],
    ),
    "a placeholder": ([d("C:apiKey", '"<Missing Key>"')], [d("C:apiKey", '"Missing Key"')]),
    "one of two names goes": ([d("A:timeout", "1", line=1), d("B:timeout", "1", line=1)], [d("B:timeout", "1")]),
    "goes with its function": ([d("f:indent", "2")], []),
    "new with its old name": ([entry("f", "old_model")], [computed("f:model", "old_model")]),
    "new, fed by its old name": ([d("f:size", "9", line=7)], [d("f:size", "9", line=7), d("f:maxSize", "9", line=7)]),
    "no longer experimental": ([d("f:experimental_a", "9")], [d("f:experimental_a", "9"), d("f:a", "9")]),
    "under a new option": ([entry("f")], [d("f:ttl", "5", needs=("cache",))]),
    "new function": ([], [d("f:timeout", "5")]),
    "new, and the default export of another subpath": (
        [entry("main", aliases=("default",))],
        [entry("main", aliases=("default",)), d("codes:timeout", "5", aliases=("default",))],
    ),
    "new constant": ([], [d("TIMEOUT", "5")]),
    "new subpath": ([d("f:a", "1")], [d("f:a", "1"), d("f:a", "2", subpath="./next")]),
    "new loop in a new function": ([], [loop("f:cap")]),
    "message": ([d("f:errorMessage", '"Too long"')], [d("f:errorMessage", '"Too big"')]),
    "error text": ([d("AbortError:reason", '"It ended"')], [d("AbortError:reason", '"It stopped"')]),
    "user agent": ([d("f:headers.User-Agent", '"a"')], [d("f:headers.User-Agent", '"b"')]),
    "own version by name": ([d("VERSION", '"0.1.0"')], [d("VERSION", '"0.2.0"')]),
    "own version by value": ([d("f:tag", '"pkg/1.0.0"')], [d("f:tag", '"pkg/2.0.0"')]),
}
NO_DRIFT = {
    "moved": ([d("f:a", "1")], [d("f:a", "1", file="chunk.js", line=9)]),
    "renamed": ([d("g:a", "1")], [d("f:a", "1", aliases=("g",))]),
    "default export renamed": ([d("g:a", "1", aliases=("default",))], [d("f:a", "1", aliases=("default",))]),
    "other subpath": ([d("f:a", "1", subpath="./x")], [d("f:a", "1")]),
    "spelling": ([d("f:stopWhen", "a(1)")], [d("f:stopWhen", "b(1)", spellings=("a(1)",))]),
    "meaning": ([computed("f:timeout", "a(b)", meaning="1|2")], [computed("f:timeout", "c(d)", meaning="1|2")]),
    "parameter renamed": ([d("f:size", "1", position=0)], [d("f:arg1", "1", position=0)]),
    "two functions become one": ([d("f:a", "1"), d("g:a", "1")], [d("f:a", "1", aliases=("g",))]),
    "predicate respelled": ([loop("f:cap", meaning="m")], [loop("f:cap", predicate="i < n", meaning="m")]),
    "its file is a gap": ([d("f:timeout", "1")], [entry("f", "timeout"), broken("index.js")]),
    "its file was a gap": ([entry("f"), broken("index.js")], [d("f:timeout", "1")]),
    "its renamed chunk is a gap": ([d("f:timeout", "1", file="a.js")], [entry("f", "timeout"), broken("b.js")]),
    "its constant is in a gap": ([d("f:timeout", "1")], [computed("f:timeout", "LIMIT"), broken("limits.js")]),
    "the release is a gap": ([d("f:timeout", "1")], [broken()]),
}


LEVELS = {"fail": FAILS, "review": REVIEW, "quiet": QUIET}


@pytest.mark.parametrize(("level", "case"), [(level, case) for level, cases in LEVELS.items() for case in cases])
def test_a_change_has_its_level(level, case):
    (drift,) = report(*LEVELS[level][case]).drift
    assert (drift.level, drift.fails) == (level, level == "fail")


@pytest.mark.parametrize(
    ("name", "value", "precedent", "level"),
    [
        *[("indent", "0", Precedent(kind), "fail") for kind in ("other-value", "told-apart", "no-limit")],
        *[("timeout", "5", Precedent(kind), "quiet") for kind in ("same", "gates-new-code")],
        ("timeout", "5", Precedent("still-there"), "review"),
        ("timeout", "5", Precedent(), "fail"),
        ("timeout", "0", Precedent(), "review"),
        ("indent", "5", Precedent(), "review"),
        ("indent", "5", Precedent(in_request=True), "fail"),
        ("indent", "0", Precedent(in_request=True), "review"),
    ],
)
@pytest.mark.parametrize("order", [1, -1], ids=["appears", "goes away"])
def test_what_the_other_release_did_decides(name, value, precedent, level, order):
    releases = [[entry("f", name)], [d(f"f:{name}", value)]][::order]
    finding = d(f"f:{name}", value)
    evidence = CodeChanges(defaults=(OneSidedDefault(order == 1, name, finding.locations[0], precedent),))
    steps = {tuple(report(*releases).versions): evidence}
    assert [drift.level for drift in report(*releases, code=steps).drift] == [level]


@pytest.mark.parametrize(
    ("old", "new", "keep"),
    [
        ([d("f:retry.limit", "2")], [d("f:retry.limit", "3")], "retry: { limit: 2 }"),
        ([d("f:headers.x-a", "2")], [d("f:headers.x-a", "3")], 'headers: { "x-a": 2 }'),
        ([d("f:size", "2", position=1)], [d("f:size", "3", position=1)], "2 as argument 2"),
        ([d("f:timeout", "2")], [entry("f", "timeout")], "timeout: 2"),
        ([d("f:timeout", "2")], [entry("f")], None),
        ([d("TIMEOUT", "2")], [d("TIMEOUT", "3")], None),
        ([computed("f:timeout", "a(b)")], [d("f:timeout", "3")], None),
    ],
)
def test_how_to_keep_the_old_behaviour(old, new, keep):
    assert [drift.next_step.keep for drift in report(old, new).drift] == [keep]


def table(*rows, otherwise="4096"):
    """Each row is (operator, text, value)."""
    listed = [Row(f"model {operator} {text}", value, (("model", operator, text),)) for operator, text, value in rows]
    return [computed("f:maxTokens", repr(rows), rows=(*listed, Row("otherwise", otherwise)))]


@pytest.mark.parametrize(
    ("old", "new", "rows"),
    [
        (table(("===", "a", "1")), table(("===", "a", "2")), [('model === "a"', "1", "2")]),
        (table(("===", "a", "1")), table(("===", "a", "1"), ("===", "b", "2")), [('model === "b"', "4096", "2")]),
        (table(("===", "a", "1")), table(("===", "a", "1"), otherwise="9"), [("otherwise", "4096", "9")]),
        ([d("f:maxTokens", "4096")], table(("includes", "a", "1")), [('model.includes("a")', "4096", "1")]),
        (table(("===", "a", "1"), ("===", "b", "2")), table(("===", "b", "2"), ("===", "a", "1")), []),
        (table(("includes", "a", "1")), table(("startsWith", "ab", "1"), ("includes", "a", "1")), []),
        (table(("===", "a", "1")), table(("===", "a", "1"), ("===", "b", "4096")), []),
    ],
)
def test_a_table_drifts_row_by_row(old, new, rows):
    package = report(old, new)
    assert [(row.condition, row.old, row.new) for drift in package.drift for row in drift.rows] == rows
    assert package.fails == bool(rows)


@pytest.mark.parametrize(
    ("condition", "others", "level"),
    [
        ("fresh === true", [], "quiet"),
        ("old && fresh", [], "quiet"),
        ("old", [], "fail"),
        ("!fresh", [], "fail"),
        ("old || fresh", [], "fail"),
        ("fresh", [d("f:fresh", "true")], "fail"),
    ],
)
def test_a_new_row_is_quiet_only_if_a_caller_must_set_a_new_option(condition, others, level):
    new = computed("f:size", "…", rows=(Row(condition, "2"), Row("otherwise", "1")))
    package = report([d("f:size", "1"), entry("f", "size old")], [new, entry("f", "size old fresh"), *others])
    assert [drift.level for drift in package.drift if drift.fact == "default:f.size"] == [level]


@pytest.mark.parametrize(("kept", "level"), [([], "review"), ([d("old:size", "2", line=1)], "quiet")])
def test_a_new_export_of_code_that_may_be_old_is_quiet_if_an_old_export_answers_for_it(kept, level):
    (drift,) = report(kept, [*kept, d("new:size", "2", line=1)], code={}).drift
    assert drift.level == level


def test_fail_on_review_fails_what_is_for_review_and_keeps_its_level():
    (drift,) = report(*REVIEW["gains true"], fail_on=frozenset({"review"})).drift
    assert (drift.level, drift.fails) == ("review", True)


@pytest.mark.parametrize("case", NO_DRIFT)
def test_is_no_drift(case):
    package = report(*NO_DRIFT[case])
    assert package.drift == []
    assert not package.fails


def test_drift_in_one_build_names_that_build():
    package = report(*FAILS["one build changed"])
    assert changes(package) == [("1", "2", True)]
    assert package.drift[0].new.locations[0].file == "index.cjs"


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        (["drift"], ["default", "loop"]),
        (["hazard"], ["default", "loop"]),
        (["loop"], ["loop"]),
        (["none"], []),
        ([], []),
    ],
)
def test_fail_on_chooses_the_kinds(words, kinds):
    package = report(
        [d("f:a", "1"), loop("f:cap")], [d("f:a", "2"), loop("f:cap", (5, 0, 5))], fail_on=frozenset(words)
    )
    assert [drift.new.kind for drift in package.drift if drift.fails] == kinds


def test_what_a_release_that_was_cut_short_seems_to_lack_is_for_review():
    old = release("1.0.0", [d("f:timeout", "1"), d("f:maxRetries", "2")])
    package = report(old, release("2.0.0", [d("f:timeout", "2")], cut_short=True))
    levels = {drift.fact: drift.level for drift in package.drift}
    assert levels == {"default:f.timeout": "fail", "default:f.maxRetries": "review"}
    assert "too large" in package.notes[0]


@pytest.mark.parametrize(("value", "level"), [("5", "review"), ("6", "fail")])
def test_a_method_that_only_repeats_the_default_of_its_class(value, level):
    package = report([d("C:timeout", "5"), entry("C.f", "timeout")], [d("C:timeout", "5"), d("C.f:timeout", value)])
    assert [drift.level for drift in package.drift] == [level]


def test_a_watched_default_that_is_computed_is_no_mere_name():
    old = [computed("f:timeout", "pick(model)", meaning="computed")]
    assert report(old, [entry("f", "timeout")]).fails
