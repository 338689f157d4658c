import pytest

import bundlescan
from bundlescan.errors import UsageError
from bundlescan.inputs.config import load_config
from tests.gate.repository import lock

BY_MODEL = """
function most(m) { if (m.includes("big")) return %d; if (m.includes("mid")) return 8000; return 4096 }
export function ask({ model, maxTokens = most(model) }) { return send(model, maxTokens) }
"""
SHARED = """
function call({ maxRetries = %d }) { return send(maxRetries) }
export const ask = (o) => call(o), embed = (o) => call(o), stream = (o) => call(o);
"""
APP = 'import * as sdk from "sdk"; sdk.ask({ model: pick() }); sdk.embed({}); sdk.stream({})'


class Project:
    """Its main branch locks the first release."""

    def __init__(self, repo, registry, releases, **manifest):
        self.repo = repo
        for number, code in enumerate(releases, 1):
            registry.publish("sdk", f"{number}.0.0", code, type="module", **manifest)
        repo.commit({"package-lock.json": lock({"sdk": "1.0.0"}), "app.js": APP})

    def check(self, number):
        self.repo.write({"package-lock.json": lock({"sdk": f"{number}.0.0"})})
        return bundlescan.check(self.repo.path, base="main", jobs=1)

    def accept(self, number, *only):
        return bundlescan.accept(self.check(number), reason="read", only=only, root=self.repo.path)


@pytest.fixture
def project(repo, registry):
    return lambda *releases: Project(repo, registry, releases)


def stale(report):
    return [note for note in report.notes if "stale" in note]


def test_one_cause_is_one_entry(project):
    app = project(SHARED % 2, SHARED % 5)
    assert [(entry.fact, entry.old, entry.new) for entry in app.accept(2)] == [("default:ask.maxRetries", "2", "5")]
    report = app.check(2)
    assert [drift.accepted for drift in report.packages[0].drift] == [True] * 3
    assert report.exit_code == 0


def test_the_entries_that_a_change_adds_are_named_in_one_note(project):
    app = project(*(f"export function ask({{ a = {n}, b = {n} }}) {{ return send(a, b) }}" for n in (1, 2)))
    app.accept(2)
    assert app.check(2).notes == ["This change adds 2 acceptances for sdk (ask.a, ask.b): read"]


def test_any_name_of_a_cause_chooses_it(project):
    assert len(project(SHARED % 2, SHARED % 5).accept(2, "stream.maxRetries")) == 1


def test_a_computed_default_is_stored_by_its_releases(project):
    app = project(BY_MODEL % 32000, BY_MODEL % 64000, BY_MODEL % 64000 + "// later", BY_MODEL % 99000)
    (entry,) = app.accept(2)
    assert entry.versions == ("1.0.0", "2.0.0")
    assert load_config(start=app.repo.path).accept == (entry,)
    reports = [app.check(number) for number in (2, 3, 4)]
    assert [(report.exit_code, len(stale(report))) for report in reports] == [(0, 0), (0, 0), (1, 1)]


def test_a_change_to_review_is_accepted_only_by_name(project):
    old, new = (f"export function ask({{ indent{each} }}) {{ return pad(indent) }}" for each in ("", " = 2"))
    app = project(old, new)
    assert app.accept(2) == []
    with pytest.raises(UsageError, match="matches `sdk`"):
        app.accept(2, "sdk")
    app.accept(2, "ask.indent")
    assert [drift.verdict.id for drift in app.check(2).packages[0].drift] == ["accepted"]


def test_a_file_that_cannot_be_read_is_accepted_for_its_release(project):
    files = {"index.js": 'export * from "./more.js";' + SHARED % 2, "more.js": "export const more = 1"}
    app = project(files, *[files | {"more.js": "export const = ("}] * 2)
    assert app.check(2).exit_code == 3
    assert [(entry.gap, entry.versions) for entry in app.accept(2)] == [("more.js", ("2.0.0",))]
    report = app.check(2)
    assert (report.exit_code, stale(report)) == (0, [])
    assert [each.verdict.id for each in report.packages[0].excused_gaps] == ["accepted"]
    assert app.check(3).exit_code == 3


def test_a_missing_release_is_accepted_only_by_name(project):
    app = project(SHARED % 2)
    assert (app.accept(2), app.check(2).exit_code) == ([], 3)
    assert [entry.gap for entry in app.accept(2, "sdk")] == ["*"]
    assert app.check(2).exit_code == 0


FIXED = "export function ask({ model, maxTokens = 4096 }) { return send(model, maxTokens) }"
WRITTEN_BY_0_2_2 = 'model.includes("big") ? 64000 : model.includes("mid") ? 8000 : 4096 [gives 8dbe0ebb]'
AS_AN_OUTLINE = "… ? 64000 : … ? 8000 : 4096#0123abcd [gives 8dbe0ebb]"


def stored(old, new, fact="default:ask.maxTokens"):
    return {"bundlescan.toml": f"[[accept]]\npackage='sdk'\nfact='{fact}'\nold='{old}'\nnew='{new}'\nreason='read'\n"}


@pytest.mark.parametrize("written", [WRITTEN_BY_0_2_2, AS_AN_OUTLINE])
def test_a_fingerprint_of_0_2_2_covers_its_change_and_no_further_one(project, written):
    app = project(FIXED, BY_MODEL % 64000, BY_MODEL % 32000)
    app.repo.commit(stored("4096", written))
    accepted, further = app.check(2), app.check(3)
    assert (accepted.exit_code, stale(accepted), further.exit_code) == (0, [], 1)


def test_an_entry_of_0_2_2_whose_sides_read_the_same_passes_and_is_shown(project):
    app = project(BY_MODEL % 64000, (BY_MODEL % 64000).replace("big", "huge"))
    app.repo.commit(stored(AS_AN_OUTLINE, AS_AN_OUTLINE.replace("8dbe0ebb", "11111111")))
    report = app.check(2)
    assert report.exit_code == 0
    assert [(drift.accepted, drift.level) for drift in report.packages[0].drift] == [(True, "review")]


def test_the_hash_of_a_long_value_tells_a_stored_change_from_a_further_one(project):
    tests = [" || ".join(f'm.includes("{name}-{n}")' for n in range(20)) for name in "abc"]
    app = project(*((BY_MODEL % 64000).replace('m.includes("big")', each) for each in tests))
    (drift,) = app.check(2).packages[0].drift
    app.repo.write(stored(*(f"{side.value} [gives 0000000{n}]" for n, side in enumerate((drift.old, drift.new)))))
    assert [each.verdict.id for each in app.check(2).packages[0].drift] == ["accepted"]
    assert app.check(3).exit_code == 1


SENDS = "export function ask(text) { return fetch('/v1', { body: JSON.stringify({ text%s }) }) }"


def test_an_edit_is_accepted_until_its_function_changes_again(project):
    stores = SENDS % ", store: true"
    app = project(SENDS % "", stores, stores + "\nexport const other = 1", SENDS % ", store: true, tier: 'flex'")
    assert [(entry.edit, entry.versions) for entry in app.accept(2)] == [("ask", ("1.0.0", "2.0.0"))]
    reports = [app.check(number) for number in (2, 3, 4)]
    assert [(report.exit_code, len(stale(report))) for report in reports] == [(0, 0), (0, 0), (1, 1)]
