import hashlib
import json
from base64 import b64encode

import pytest

from bundlescan import gate
from bundlescan.inputs.config import load_config
from tests.gate.repository import lock
from tests.gate.sdks import IMPORT, RETRIES, client, drift, lines, looping
from tests.support.registry import Registry, status


def test_from_a_bump_to_the_calling_line_and_both_ways_out(repo, registry, cli):
    for minor in range(9):
        registry.publish("sdk", f"1.{minor}.0", client(retries=2 if minor < 3 else 5), type="module")
    registry.publish("sdk", "2.0.0", client(retries=9), type="module")
    source = IMPORT + "ask({ maxRetries: 1 });\nask({ prompt });\n"
    repo.commit({"package-lock.json": lock({"sdk": "1.0.0"}), "src/app.ts": source, "bundlescan.toml": "# Ours.\n"})
    repo.git("checkout", "-b", "bump")
    repo.commit({"package-lock.json": lock({"sdk": "1.8.0"})})

    failed = cli("check", "--format", "json", cwd=repo.path)
    found = next(drift for drift in failed.json["packages"][0]["drift"] if drift["fact"] == RETRIES)
    assert failed.code == 1
    assert [(u["file"], u["line"], u["relies"]) for u in found["usages"]] == [
        ("src/app.ts", 2, False),
        ("src/app.ts", 3, True),
    ]
    assert found["introduced_in"] == "1.3.0"
    assert len(set(registry.downloads)) <= 6

    repo.write({"src/app.ts": source.replace("{ prompt }", "{ prompt, maxRetries: 2 }")})
    cleared = cli("check", cwd=repo.path)
    assert (cleared.code, "sets maxRetries" in " ".join(cleared.stdout.split())) == (0, True)

    repo.write({"src/app.ts": source})
    assert cli("accept", "--reason", "more retries are fine", cwd=repo.path).code == 0
    assert (repo.path / "bundlescan.toml").read_text().startswith("# Ours.\n")
    accepted = cli("check", cwd=repo.path)
    assert (accepted.code, "adds an acceptance" in accepted.stdout) == (0, True)

    repo.commit()
    repo.write({"package-lock.json": lock({"sdk": "1.0.0"})})
    reverted = cli("check", "--base", "HEAD", cwd=repo.path)
    assert (reverted.code, "stale" in reverted.stdout, "adds an" in reverted.stdout) == (0, False, False)
    repo.write({"package-lock.json": lock({"sdk": "2.0.0"})})
    further = cli("check", "--base", "HEAD", cwd=repo.path)
    assert (further.code, "stale" in further.stdout) == (1, True)


@pytest.mark.parametrize(
    ("source", "fails"),
    [
        ("ask({ maxRetries: 0 })", False),
        ("const options = { maxRetries: 1 }; ask({ ...options })", False),
        ("other(); new Client().close()", False),
        ("ask({ maxRetries: 1, ...rest })", True),
        ("const mine = (options) => ask(options); mine({ maxRetries: 1 })", False),
        ("export const mine = (options) => ask(options)", True),
        ("retry(ask)", True),
        ("askTwice('calls ask itself')", True),
        ("ask({ maxRetries: 1 }); ask({ maxRetries: 1, ;", True),
        ({}, True),
        ({"app.ts": "load({ plugins: ['sdk'] })"}, True),
    ],
)
def test_a_default_fails_unless_it_provably_cannot_reach(bump, source, fails):
    report = bump(client(), client(retries=5), source)
    assert (report.exit_code, drift(report, RETRIES).cleared) == (int(fails), not fails)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("c.get('/', { timeout: 5 })", False),
        ("c.get('/', { timeout: 0 })", True),
        ("c.get('/', { timeout: 60 * 1000 })", False),
        ("c.get('/', { timeout: Number(wait) || 5 })", False),
        ("c.get('/', { timeout: Number(wait) })", True),
        ("c.get('/', { timeout: wait ?? 5 })", True),
        ("c.get('/', { timeout: end - start })", True),
        ("c.get('/')", True),
        ("export const all = new Map([[1, c]]); all.get(1).get()", True),
        ("use(c)", False),
    ],
)
def test_a_method_is_found_through_its_instance(bump, call, expected):
    report = bump(client(), client(timeout=9), f"const c = new Client();\n{call}")
    assert lines(drift(report, "default:Client.get.timeout")) == [(3, expected)]
    assert report.exit_code == expected


@pytest.mark.parametrize(
    "changed", [looping(condition="response.finishReason === 'tool-calls'"), looping(history="[response.message]")]
)
@pytest.mark.parametrize(
    ("options", "fails"),
    [("tools, maxSteps: 5", True), ("tools, ...rest", True), ("tools, maxSteps: 1", False), ("tools", False)],
)
def test_loop_and_history_drift_reach_each_call_that_can_take_a_second_pass(bump, changed, options, fails):
    assert bump(looping(), changed, f"generate({{ model, {options} }})").exit_code == fails


@pytest.mark.parametrize(("options", "fails"), [("tools", True), ("tools, maxSteps: 3", False)])
def test_setting_the_cap_clears_a_change_of_its_default(bump, options, fails):
    assert bump(looping(cap=1), looping(cap=20), f"generate({{ model, {options} }})").exit_code == fails


@pytest.mark.parametrize(("imported", "fails"), [("ask", True), ("askTwice", True), ("other", False)])
def test_another_package_that_imports_the_entry_point_keeps_it_failing(bump, registry, imported, fails):
    registry.publish("kit", "1.0.0", f'import {{ {imported} }} from "sdk"; export const go = () => {{ {imported}() }};')
    kit = {"kit": {"version": "1.0.0", "peerDependencies": {"sdk": "*"}}}
    source = 'import { go } from "kit"; go(); ask({ maxRetries: 1 })'
    assert bump(client(), client(retries=5), source, others=kit).exit_code == fails


@pytest.mark.parametrize(("script", "level"), [("start", "fail"), ("build", "review")])
def test_a_script_that_runs_the_package_may_reach_any_change(bump, script, level):
    files = {"app.ts": IMPORT + "other()", "package.json": {"scripts": {script: "sdk-cli now"}}}
    report = bump(client(), client(retries=5), files, bin={"sdk-cli": "index.js"})
    assert drift(report, RETRIES).level == level


def test_only_the_workspace_that_moved_is_searched(bump):
    files = {"a/app.ts": IMPORT + "ask({ maxRetries: 1 })", "b/app.ts": IMPORT + "ask()"}
    report = bump(client(), client(retries=5), files, place="a:sdk", others={"b:sdk": "2.0.0"})
    assert ([usage.file for usage in drift(report, RETRIES).usages], report.exit_code) == (["a/app.ts"], 0)


def test_yarn_classic_sees_a_move_in_package_json_alone_and_unlisted_peers(repo, registry, run_gate):
    registry.publish("sdk", "1.0.0", client(), type="module")
    registry.publish("sdk", "2.0.0", client(retries=5), type="module")
    registry.publish("kit", "1.0.0", 'export { ask } from "sdk"', peerDependencies={"sdk": "*"})
    source = IMPORT + 'other(); require("kit").ask()'
    entries = "".join(f'{name}@^{n}:\n  version "{n}.0.0"\n' for name, n in [("sdk", 1), ("sdk", 2), ("kit", 1)])
    repo.commit({"yarn.lock": entries, "package.json": {"dependencies": {"sdk": "^1", "kit": "^1"}}})
    repo.write({"package.json": {"dependencies": {"sdk": "^2", "kit": "^1"}}, "app.ts": source})
    assert lines(drift(run_gate("check"), RETRIES)) == [(2, True)]


@pytest.mark.parametrize(("changed", "fails"), [(client(retries=5), True), (client(quiet="true"), False)])
def test_in_a_transitive_package_only_what_is_watched_fails(bump, changed, fails):
    report = bump(client(), changed, {}, place="kit>sdk", others={"kit": "1.0.0"})
    assert ([(package.name, package.via) for package in report.packages], report.exit_code) == (
        [("sdk", ["kit"])],
        fails,
    )


def test_an_alias_is_fetched_by_its_real_name_and_never_from_the_lockfiles_address(repo, registry, run_gate):
    def locked(version):
        return lock({"mine": {"name": "sdk", "version": version, "resolved": f"{registry.url}elsewhere.tgz"}})

    registry.publish("sdk", "1.0.0", client(), type="module")
    registry.publish("sdk", "2.0.0", client(retries=5), type="module")
    repo.commit({"package-lock.json": locked("2.0.0"), "app.js": 'require("mine").ask()'})
    repo.write({"package-lock.json": locked("1.0.0")})
    found = drift(run_gate("check"), RETRIES)
    assert (found.old.value, found.new.value, lines(found)) == ("5", "2", [(1, True)])
    assert "elsewhere.tgz" not in registry.downloads


def test_the_lockfiles_hash_is_verified_and_a_changed_one_fails(bump, repo, run_gate):
    assert bump(client(), client(), {}).exit_code == 0
    wrong = "sha512-" + "A" * 86 + "=="
    repo.write({"package-lock.json": lock({"sdk": {"version": "2.0.0", "integrity": wrong}})})
    assert run_gate("check").exit_code == 3
    repo.write({"package-lock.json": lock({"sdk": {"version": "1.0.0", "integrity": wrong}})})
    report = run_gate("check")
    assert (report.exit_code, "hash in the lockfile changed" in report.packages[0].failures[0]) == (1, True)
    report = run_gate("check", fail_on=["none"])
    assert (report.exit_code, "hash in the lockfile changed" in report.notes[0]) == (0, True)


def test_a_weaker_kind_of_hash_is_confirmed_by_the_tarball(repo, registry, run_gate):
    dist = registry.publish("sdk", "1.0.0", client())
    repo.commit({"package-lock.json": lock({"sdk": {"version": "1.0.0", "integrity": dist["integrity"]}})})
    for digest, code in ((bytes.fromhex(dist["shasum"]), 0), (hashlib.sha1(b"other").digest(), 3)):
        entry = {"version": "1.0.0", "integrity": f"sha1-{b64encode(digest).decode()}"}
        repo.write({"package-lock.json": lock({"sdk": entry})})
        assert run_gate("check").exit_code == code


def test_loose_copies_of_the_lockfile_are_judged_for_the_project(bump, repo, tmp_path, cli):
    bump(client(), client(retries=5), {"package.json": {}, "app.ts": IMPORT + "other()"})
    for n in (1, 2):
        (tmp_path / f"{n}.json").write_text(json.dumps(lock({"sdk": f"{n}.0.0"})))
    (tmp_path / "stranger.ts").write_text(IMPORT + "ask()")
    assert cli("check", "--old", tmp_path / "1.json", "--new", tmp_path / "2.json", cwd=repo.path).code == 0


def test_all_that_a_change_does_to_its_own_gate_is_shown(repo, run_gate):
    repo.commit({"package-lock.json": lock({}), "bundlescan.toml": 'skip = ["a"]\nrules = ["ours"]'})
    repo.write({"bundlescan.toml": 'skip = ["a", "b"]\nrules = ["ours", "more"]\nexclude = ["src"]\nfail-on = "none"'})
    assert [note.removeprefix("This change ") for note in run_gate("check").notes[1:]] == [
        "adds a skip: b",
        "excludes files: src",
        "adds the rules in more.",
        "sets fail-on to none.",
    ]


@pytest.mark.parametrize("code", [401, 403, 404])
def test_a_private_package_is_a_gap_until_it_is_skipped(repo, registry, run_gate, code):
    registry.fail("", status(code))
    repo.write({".npmrc": f"{registry.url.removeprefix('http:')}:_authToken=${{ACME_TOKEN}}"})
    repo.commit({"package-lock.json": lock({"@acme/kit": "1.0.0"})})
    repo.write({"package-lock.json": lock({"@acme/kit": "2.0.0"})})
    report = run_gate("check")
    assert (report.exit_code, 'skip = ["@acme/*"]' in report.packages[0].gaps[0].reason) == (3, True)
    assert "ACME_TOKEN" in report.packages[0].gaps[0].reason
    repo.write({"bundlescan.toml": 'skip = ["@acme/*"]'})
    registry.requests.clear()
    report = run_gate("check")
    assert (report.exit_code, report.skipped, registry.requests) == (0, ["@acme/kit"], [])
    assert report.notes == ["This change adds a skip: @acme/*"]


def test_a_git_dependency_is_listed_and_not_fetched(repo, registry, run_gate):
    old, new = ({"fork": {"version": "1.0.0", "resolved": f"git+ssh://git.example.test/f.git#{c}"}} for c in "ab")
    repo.commit({"package-lock.json": lock(old)})
    repo.write({"package-lock.json": lock(new)})
    report = run_gate("check")
    assert (report.exit_code, report.packages[0].not_scanned, registry.requests) == (0, "it is installed from git", [])


def test_a_new_direct_dependency_is_listed_and_audited(repo, registry, run_gate):
    registry.publish("sdk", "1.0.0", looping(), type="module")
    repo.commit({"package-lock.json": lock({"old": "1.0.0"})})
    repo.write({"package-lock.json": lock({"sdk": "1.0.0"}), "app.ts": IMPORT + "generate({ model, tools })"})
    report = run_gate("check")
    assert (report.added, report.removed, report.exit_code) == (["sdk@1.0.0"], ["old@1.0.0"], 0)
    assert lines(next(h for h in report.packages[0].hazards if h.rule == "single-call-by-default")) == [(2, True)]
    assert run_gate("check", fail_on=["hazard"]).exit_code == 1


def test_with_nothing_bumped_it_points_to_audit(repo, registry, run_gate):
    repo.commit({"package-lock.json": lock({"sdk": "1.0.0"})})
    report = run_gate("check")
    assert (report.exit_code, "bundlescan audit" in report.notes[0], registry.requests) == (0, True, [])


def test_an_accepted_loop_fails_again_when_only_its_count_moves_on(bump, repo, registry, run_gate):
    report = bump(looping(cap=2), looping(cap=3), "generate({ model, tools })")
    gate.accept(report, load_config(start=repo.path), reason="fine")
    assert run_gate("check").exit_code == 0
    registry.publish("sdk", "3.0.0", looping(cap=4), type="module")
    repo.write({"package-lock.json": json.dumps(lock({"sdk": "3.0.0"}))})
    assert drift(run_gate("check"), "loop:generate.maxSteps").fails


def test_accept_takes_only_what_is_named(bump, repo):
    report = bump(client(), client(retries=5, quiet="true"), "ask()")
    entries = gate.accept(report, load_config(start=repo.path), reason="fine", only=["ask.max*"])
    assert [(entry.fact, entry.old, entry.new) for entry in entries] == [(RETRIES, "2", "5")]


def test_a_call_through_a_facade_is_pointed_at(bump, registry):
    registry.publish("kit", "1.0.0", 'export * from "sdk";', type="module", dependencies={"sdk": "*"})
    files = {"app.ts": 'import { ask } from "kit";\nask();'}
    report = bump(client(), client(retries=5), files, place="kit>sdk", others={"kit": "1.0.0"})
    assert (report.exit_code, lines(drift(report, RETRIES))) == (1, [(2, True)])


def test_a_failure_knows_its_line_in_the_lockfile(bump, repo):
    place = bump(client(), client(retries=5), {}).packages[0].locked_at
    assert '"integrity"' in (repo.path / place.file).read_text().splitlines()[place.line - 1]


PARTS = """
class Files {{
  constructor(client) {{ this.client = client; {warm} }}
  create(options = {{}}) {{ return send(options.timeout ?? {timeout}); }}
  upload() {{ return this.create(); }}
}}
class Chat {{
  constructor(client) {{ this.client = client; }}
  create(body) {{ return send(body); }}
  parse(body) {{ return this.create(body); }}
  attach() {{ return this.client.files.create(); }}
}}
export class Client {{
  chat = new Chat(this);
  constructor() {{ this.files = new Files(this); }}
}}
"""


@pytest.mark.parametrize(
    ("call", "warm", "fails"),
    [
        ("c.chat.parse({})", "", False),
        ("c.files.create({ timeout: 1 }); c.chat.parse({})", "", False),
        ("c.files.upload()", "", True),
        ("c.chat.attach()", "", True),
        ("c.chat.parse({})", "this.upload();", True),
        ("use(c.chat); export const f = (x) => x.attach()", "", True),
    ],
)
def test_the_parts_of_a_client_are_told_apart(bump, call, warm, fails):
    old, new = (PARTS.format(timeout=timeout, warm=warm) for timeout in (1, 2))
    assert bump(old, new, f"const c = new Client();\n{call}").exit_code == fails


@pytest.mark.parametrize("module", ["sdk", "sdk/ask", "sdk/ask.js", "sdk/unlisted"])
def test_each_subpath_has_its_own_default_export(bump, module):
    def files(retries):
        ask = f"export default function ask({{ maxRetries = {retries} }}) {{ return send(maxRetries); }}"
        return {"index.js": "export default function greet(name) { return name; }", "ask.js": ask}

    source = {"app.js": f'import run from "{module}"; run({{}})'}
    report = bump(files(2), files(5), source, exports={".": "./index.js", "./ask": "./ask.js"})
    assert report.exit_code == (module != "sdk")


def test_an_accepted_loop_is_stored_readably_and_covers_the_revert_of_a_renamed_cap(bump, repo, run_gate):
    new = looping(condition="response.finishReason === 'tool-calls'").replace("maxSteps", "maxTurns")
    report = bump(looping(), new, "generate({ model, tools, maxSteps: 3, maxTurns: 3 })")
    (entry,) = gate.accept(report, load_config(start=repo.path), reason="fine")
    assert (entry.old, entry.versions) == (drift(report, entry.fact).old.value, ("1.0.0", "2.0.0"))
    repo.commit()
    repo.write({"package-lock.json": lock({"sdk": "1.0.0"})})
    reverted = run_gate("check")
    assert (reverted.exit_code, reverted.notes) == (0, [])


def test_a_default_that_went_away_is_followed_in_the_old_release(bump):
    report = bump(client(), client().replace("maxRetries = 2", "maxRetries"), "askTwice('calls ask itself')")
    assert drift(report, RETRIES).reach.id == "relied-on"


@pytest.mark.parametrize(
    ("file", "setting"),
    [(".npmrc", "registry={}"), (".yarnrc.yml", "npmRegistryServer: {}"), ("bunfig.toml", 'install.registry = "{}"')],
)
def test_a_nested_projects_names_go_to_its_own_registry_only(repo, registry, cli, file, setting):
    with Registry() as private:
        for n in (1, 2):
            private.publish("sdk", f"{n}.0.0", looping(cap=n), type="module")
        files = {f"web/{file}": setting.format(private.url), "web/app.ts": IMPORT + "generate({ model, tools })"}
        repo.commit({"web/package-lock.json": lock({"sdk": "2.0.0"}), **files})
        repo.write({"web/package-lock.json": lock({"sdk": "1.0.0"})})
        assert cli("check", "--format", "html", cwd=repo.path).code == 1
        assert cli("audit", "--format", "html", cwd=repo.path).code == 1
        assert [cli(command, cwd=repo.path).code for command in ("accept", "check")] == [0, 0]
    assert registry.requests == []


def test_a_function_under_a_namespace_is_called_inside_by_its_plain_name(bump):
    def sdk(depth):
        parse = f"function parse({{ depth = {depth} }} = {{}}) {{ return walk(depth); }}"
        return parse + "\nexport const utils = { parse };\nexport function other() { return parse(); }"

    assert drift(bump(sdk(1), sdk(2), "other()"), "default:utils.parse.depth").fails


CLIENT = """
class Files { list() { return fetch("/%s") } }
class Users { list() { return fetch("/users") } remove() {} }
Files.prototype.count = () => 0;
export class Client { constructor() { this.files = new Files(); this.users = new Users() } }
"""


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("client.users.list();\nclient.files.count();", []),
        ("client.users.list();\nclient.files.list();", [3]),
        ("const ways = { a: () => client.users };\nways[process.argv[2]]();", []),
    ],
)
def test_a_method_is_not_taken_for_its_namesake(bump, source, lines):
    app = {"app.js": 'import { Client } from "sdk"; const client = new Client();\n' + source}
    (package,) = bump(CLIENT % "files", CLIENT % "documents", app).packages
    assert [usage.line for edit in package.edits if edit.fails for usage in edit.usages] == lines


def test_a_default_that_only_names_the_release_does_not_fail(bump):
    old = 'export const ask = (o) => fetch("/v1", { body: JSON.stringify({ q: o.q }) })'
    new = 'export const ask = (o) => fetch("/v1", { body: JSON.stringify({ q: o.q, origin: o.origin ?? "js@2.0.0" }) })'
    assert (
        drift(bump(old, new, {"app.js": 'import { ask } from "sdk"; ask({})'}), "default:ask.origin").level == "review"
    )


def test_a_namesake_under_another_subpath_is_not_the_export_in_use(bump):
    def sdk(start):
        code = "export function pick({ weekStartsOn = %d } = {}) { return draw(weekStartsOn) }"
        return {"index.js": code % 1, "other.js": code % start}

    exports = {".": "./index.js", "./other": "./other.js"}
    assert bump(sdk(0), sdk(6), {"app.js": 'import { pick } from "sdk"; pick()'}, exports=exports).exit_code == 0


def test_a_new_option_that_allows_what_was_allowed_does_not_fail(bump):
    old = "export function get(o) { return send(join(o)) }"
    new = "export function get({ allowAbsoluteUrls = true, ...o }) { return send(join(o, allowAbsoluteUrls)) }"
    assert bump(old, new, {"app.js": 'import { get } from "sdk"; get({})'}).exit_code == 0


def test_two_cases_that_became_one_do_not_fail(bump):
    def sdk(*cases):
        body = "".join(f'if ({test}) parts.push({{ type: "tool", id: o.id, name: {name} }});' for test, name in cases)
        send = 'fetch("/v1", { body: JSON.stringify({ parts }) })'
        return f"export function ask(o) {{ const parts = []; {body} return {send} }}"

    old = sdk(('o.name === "search"', '"search"'), ('o.name === "code"', '"code"'))
    new = sdk(('o.name === "search" || o.name === "code"', "o.name"))
    assert bump(old, new, {"app.js": 'import { ask } from "sdk"; ask(input)'}).exit_code == 0
