import gzip

import pytest

from bundlescan.analyses import Analyzer
from bundlescan.errors import UsageError
from bundlescan.model.facts import Location
from bundlescan.pipeline import Bump, Pin, Scanner, Settings
from bundlescan.pipeline.excerpts import WIDTH, excerpts_from
from tests.support.registry import corrupt, status
from tests.support.tarballs import integrity, tarball


def code(retries, timeout=1000):
    options = f"{{ maxRetries = {retries}, timeout = {timeout} }}"
    return f"// sdk\nexport function run({options} = {{}}) {{\n  return [maxRetries, timeout];\n}}\n"


def publish(registry, values, name="sdk"):
    for minor, value in enumerate(values):
        files = {"index.js": code(value), "CHANGELOG.md": f"## 1.{minor}.0\n\n- Set maxRetries in step {minor}\n"}
        registry.publish(name, f"1.{minor}.0", files)


def fresh(**settings):
    return Scanner(Settings(**{"jobs": 1, **settings}))


def changes(report):
    return [(d.to_version, d.old and d.old.value, d.new and d.new.value) for d in report.drift if d.fails]


@pytest.fixture
def analysed(monkeypatch):
    versions, analyze = [], Analyzer.analyze
    monkeypatch.setattr(
        Analyzer, "analyze", lambda self, r, *rest: versions.append(r.version) or analyze(self, r, *rest)
    )
    return versions


def test_cold_warm_offline_parallel_and_uncut_agree(registry, tmp_path, analysed):
    publish(registry, [2, 2, 2, 5, 5, 5])
    steps = []
    cold = fresh(progress=lambda *step: steps.append(step)).scan("sdk@1")
    assert changes(cold) == [("1.3.0", "2", "5")]
    assert fresh(progress=lambda *step: steps.append(step)).scan("sdk@1") == fresh(offline=True).scan("sdk@1") == cold
    assert len(analysed) == 6
    assert changes(fresh().scan("sdk@1.0.0,1.5.0")) == [("1.5.0", "2", "5")]
    assert len(registry.downloads) == 6
    assert steps == [(n + 1, 6, f"sdk@1.{n}.0") for n in range(6)]
    assert fresh(jobs=2, cache_dir=tmp_path).scan("sdk@1") == fresh(cut=False).scan("sdk@1") == cold


def test_other_rules_or_code_analyse_again_from_the_cached_tarball(registry, tmp_path, monkeypatch, analysed):
    publish(registry, [2])
    fresh().scan("sdk")
    (tmp_path / "own.yml").write_text("kind: call\nid: own\nexplanation: Ours.\nrole: model\nnames: [ask]\n")
    fresh(rule_dirs=(tmp_path,), offline=True).scan("sdk")
    monkeypatch.setattr("bundlescan.pipeline.library.code_digest", lambda: "edited")
    fresh(offline=True).scan("sdk")
    assert analysed == ["1.0.0"] * 3


def test_a_cached_verdict_is_not_used_for_another_policy_or_other_bytes(registry):
    publish(registry, [2, 5])
    assert fresh().scan("sdk@1").fails
    assert not fresh(fail_on=frozenset({"none"})).scan("sdk@1").fails
    publish(registry, [2, 2])
    assert not fresh().scan("sdk@1").fails


@pytest.mark.parametrize("fault", [corrupt, status(404), status(500)])
def test_one_bad_version_is_a_gap_that_is_neither_drift_nor_cached(registry, fault):
    publish(registry, [2, 9, 2])
    registry.fail("sdk-1.1.0.tgz", fault)
    report = fresh().scan("sdk@1")
    assert ([(gap.version, gap.file) for gap in report.gaps], report.drift) == ([("1.1.0", None)], [])
    assert report.facts
    registry.heal()
    report = fresh().scan("sdk@1")
    assert (report.gaps, len(report.drift)) == ([], 2)


@pytest.mark.parametrize(
    ("error", "reason"),
    [(KeyError("x"), "bug in bundlescan: KeyError"), (RecursionError(), "nested"), (MemoryError(), "memory")],
)
def test_an_analyzer_exception_is_a_gap_of_that_release(registry, monkeypatch, error, reason):
    publish(registry, [2, 2, 5])
    analyze = Analyzer.analyze

    def fail_once(self, release, *rest):
        if release.version == "1.1.0":
            raise error
        return analyze(self, release, *rest)

    monkeypatch.setattr(Analyzer, "analyze", fail_once)
    report = fresh().scan("sdk@1")
    assert reason in report.gaps[0].reason
    assert changes(report) == [("1.2.0", "2", "5")]


def test_what_the_user_typed_must_exist_but_a_failing_registry_is_a_gap(registry, scanner):
    with pytest.raises(UsageError, match="absent was not found"):
        scanner.scan("absent")
    registry.fail("", status(503))
    assert "HTTP 503" in scanner.scan("sdk").gaps[0].reason


def test_bumps_verify_the_lockfile_hash_and_name_the_fix_for_a_refusal(registry, scanner):
    publish(registry, [2, 5])
    good = registry.packuments["sdk"]["versions"]["1.1.0"]["dist"]["shasum"]
    old = Pin("sdk", "1.0.0")
    right, wrong, missing, private = scanner.bumps(
        [
            Bump(old, Pin("sdk", "1.1.0", good)),
            Bump(old, Pin("sdk", "1.1.0", integrity(b"other"))),
            Bump(old, Pin("sdk", "1.9.0")),
            Bump(Pin("@team/a", "1.0.0", integrity(b"a")), Pin("@team/a", "2.0.0", integrity(b"b"))),
        ]
    )
    assert changes(right) == [("1.1.0", "2", "5")]
    assert "integrity mismatch" in wrong.gaps[0].reason and not wrong.drift
    assert "does not have version 1.9.0" in missing.gaps[0].reason
    assert 'skip = ["@team/*"]' in private.gaps[0].reason


def test_a_warm_bump_with_lockfile_hashes_needs_no_registry(registry):
    pins = [Pin("sdk", v, registry.publish("sdk", v, code(v[0]))["integrity"]) for v in ("1.0.0", "2.0.0")]
    cold = fresh().bumps([Bump(*pins)])
    registry.requests.clear()
    assert (fresh().bumps([Bump(*pins)]), registry.requests) == (cold, [])


def test_diff_takes_releases_tarballs_and_folders(registry, scanner, tmp_path):
    publish(registry, [2])
    (tmp_path / "next.tgz").write_bytes(tarball("sdk", "1.1.0", code(3)))
    (tmp_path / "package.json").write_text('{"name": "sdk", "version": "1.0.0"}')
    (tmp_path / "index.js").write_text(code(4))
    assert changes(scanner.diff("sdk@latest", str(tmp_path / "next.tgz"))) == [("1.1.0", "2", "3")]
    assert changes(scanner.diff("sdk@1.0.0", str(tmp_path))) == [("1.0.0+new", "2", "4")]
    (tmp_path / "index.js").write_text(code(2))
    assert changes(fresh().diff("sdk@1.0.0", str(tmp_path))) == []


def test_diff_with_a_wrong_side(registry, scanner, tmp_path):
    publish(registry, [2])
    (tmp_path / "bad.tgz").write_bytes(gzip.compress(b"x" * 9000)[:-9])
    assert "corrupt gzip" in scanner.diff("sdk", str(tmp_path / "bad.tgz")).gaps[0].reason
    for side, message in (
        ("gone.tgz", "does not exist"),
        (str(tmp_path), "no package.json"),
        ("sdk@1..2", "one version"),
    ):
        with pytest.raises(UsageError, match=message):
            scanner.diff("sdk", side)


@pytest.mark.parametrize("ends", [("1.0.0", "1.39.0"), ("1.39.0", "1.0.0")])
def test_locate_bisects(registry, scanner, ends):
    publish(registry, [2] * 13 + [5] * 27)
    reports = scanner.bumps([Bump(*(Pin("sdk", end) for end in ends))])
    scanner.locate(reports)
    (drift,) = reports[0].drift
    assert drift.introduced_in == "1.13.0"
    assert drift.changelog == "Set maxRetries in step 13"
    assert len(registry.downloads) <= 2 + 6


@pytest.mark.parametrize(("broken", "found"), [("1.4.0", "1.2.0"), ("1.2.0", None)])
def test_locate_steps_around_a_gap_and_does_not_guess(registry, scanner, broken, found):
    publish(registry, [2, 2, 5, 5, 5, 5, 5, 5])
    registry.fail(f"{broken}.tgz", status(404))
    report = scanner.scan("sdk@1.0.0,1.7.0")
    scanner.locate([report])
    assert (report.drift[0].introduced_in, report.gaps) == (found, [])


def test_excerpts_show_both_sides_of_a_drift(registry, scanner):
    publish(registry, [2, 5])
    report = scanner.scan("sdk@1")
    scanner.add_excerpts(report)
    scanner.add_excerpts(report)
    shown = [
        (e.version, e.first_line, e.lines) for e in report.excerpts if e.location == report.drift[0].new.locations[0]
    ]
    assert shown == [("1.0.0", 1, code(2).splitlines()), ("1.1.0", 1, code(5).splitlines())]


def test_a_minified_line_is_cut_around_the_column():
    line = ("é" * 5000 + "maxRetries=2" + ";" * 5000).encode()
    places = [Location("a.js", 2, 10_001), Location("a.js", 9), Location("gone.js", 1)]
    (excerpt,) = excerpts_from({"a.js": b"// licence\r\n" + line}, "1.0.0", places)
    (text,) = excerpt.lines
    assert excerpt.first_line == 2 and "maxRetries=2" in text
    assert text[0] == text[-1] == "…" and len(text) <= WIDTH + 2


def test_what_is_remembered_serves_the_next_run(scanner):
    assert scanner.remember("project", "same files", list[str], lambda: ["first"]) == ["first"]
    later = Scanner(scanner.settings)
    assert later.remember("project", "same files", list[str], lambda: ["again"]) == ["first"]
    assert later.remember("project", "other files", list[str], lambda: ["again"]) == ["again"]
