"""What a project leaves of a change, by which of its code reaches it."""

import pytest

from tests.gate.sdks import IMPORT, RETRIES, client, drift, lines, looping

DEV = {"package.json": {"devDependencies": {"sdk": "*"}}, "app.ts": "main()"}
QUIET = "default:ask.quiet"


@pytest.mark.parametrize(
    ("files", "level"),
    [
        ({"src/a.ts": IMPORT + "ask()"}, "fail"),
        ({"src/a.test.ts": IMPORT + "ask()", "src/a.ts": IMPORT + "ask({ maxRetries: 1 })"}, "review"),
        ({"vite.config.ts": IMPORT + "ask()", "src/a.ts": ""}, "review"),
        ({"test/helper.ts": IMPORT + "ask()", "src/a.ts": 'import "../test/helper"'}, "fail"),
        ({"src/a.test.ts": IMPORT + "other()", "src/a.ts": ""}, "quiet"),
        ({"src/a.ts": 'import type { ask } from "sdk"'}, "review"),
        (
            {"scripts/seed.js": IMPORT + "ask()", "package.json": {"scripts": {"seed": "node scripts/seed.js"}}},
            "review",
        ),
        ({"scripts/job.js": IMPORT + "ask()", "package.json": {"scripts": {"start": "node scripts/job.js"}}}, "fail"),
        (DEV, "review"),
        (DEV | {"app.ts": IMPORT + "ask()"}, "fail"),
    ],
)
def test_the_level_follows_the_code_that_reaches_a_change(bump, run_gate, files, level):
    report = bump(client(), client(retries=5), files)
    assert (drift(report, RETRIES).level, report.exit_code) == (level, level == "fail")
    assert run_gate("check", fail_on=["review"]).exit_code == (level != "quiet")


@pytest.mark.parametrize(("call", "level"), [("ask()", "fail"), ("export const f = (o) => ask(o)", "review")])
def test_an_option_that_is_not_watched_fails_only_for_a_call_that_relies_on_it(bump, call, level):
    found = drift(bump(client(), client(quiet="true"), call), QUIET)
    assert (found.level, [usage.checked for usage in found.usages]) == (level, [level == "fail"])


def test_a_large_tool_is_compared_only_for_the_strict_gate(bump, registry, run_gate):
    padding = "\n// " + "x" * 300_000
    package = bump(client() + padding, client(retries=5) + padding, DEV).packages[0]
    assert (package.unread_tool, package.drift) == (True, [])
    assert run_gate("check", fail_on=["review"]).exit_code == 1


def test_what_only_a_tool_installs_is_not_fetched(bump, registry):
    files = DEV | {"package.json": {"devDependencies": {"kit": "*"}}}
    report = bump(client(), client(retries=5), files, place="kit>sdk", others={"kit": "1.0.0"})
    assert (report.exit_code, report.packages[0].unread_tool, registry.downloads) == (0, True, [])


@pytest.mark.parametrize(("files", "code"), [({"app.ts": IMPORT + "other()"}, 3), (DEV, 0), ({"app.ts": ""}, 0)])
def test_a_gap_counts_only_where_production_code_may_load_it(bump, files, code):
    report = bump(client(), client() + "function broken( {", files)
    assert (report.exit_code, bool(report.packages[0].excused_gaps)) == (code, not code)


KIT = """import { ask } from "sdk";
export const plain = () => ask({});
export const careful = () => ask({ quiet: false });
export const idle = () => 1;"""


@pytest.mark.parametrize(("called", "level"), [("plain", "fail"), ("careful", "quiet"), ("idle", "quiet")])
def test_a_call_relies_on_a_change_through_another_package(bump, registry, called, level):
    registry.publish("kit", "1.0.0", KIT, type="module", dependencies={"sdk": "*"})
    files = {"app.ts": f'import * as kit from "kit";\nkit.{called}();'}
    found = drift(bump(client(), client(quiet="true"), files, place="kit>sdk", others={"kit": "1.0.0"}), QUIET)
    assert found.level == level
    assert [(usage.line, usage.through) for usage in found.usages if usage.relies] == [(2, "kit")] * (level == "fail")


def provider(text=1, image=1):
    return f"""
class Text {{ run(options) {{ return send(options.maxTokens ?? {text}); }} }}
class Image {{ draw(options) {{ return send(options.maxImages ?? {image}, options.timeout ?? {image}); }} }}
export function createProvider() {{ return {{ text: () => new Text(), image: () => new Image() }}; }}
"""


@pytest.mark.parametrize(("changed", "code"), [(provider(text=2), 1), (provider(image=2), 0)])
def test_a_provider_that_is_handed_on_implicates_only_the_methods_that_its_receiver_calls(
    bump, registry, changed, code
):
    kit = "export const write = (p) => p.text().run({}); export const paint = (p) => p.image().draw({});"
    registry.publish("kit", "1.0.0", kit, type="module")
    source = 'import { createProvider } from "sdk"; import { write } from "kit"; write(createProvider())'
    assert bump(provider(), changed, {"app.ts": source}, others={"kit": "1.0.0"}).exit_code == code


@pytest.mark.parametrize(("model", "code"), [('"big-2"', 1), ('"small-2"', 0), ("process.argv[2]", 1)])
def test_a_literal_model_is_judged_by_its_row(bump, model, code):
    def sdk(big):
        return f"""const most = (model) => model.startsWith("big") ? {big} : model.startsWith("small") ? 100 : 50;
        export function ask({{ model, maxTokens }}) {{ return send(maxTokens ?? most(model)); }}"""

    assert bump(sdk(1000), sdk(2000), f"ask({{ model: {model} }})").exit_code == code


def test_a_cap_of_one_is_not_cleared_when_its_meaning_changes(bump):
    old = looping(cap=3)
    assert bump(old, old.replace("step < max", "step <= max"), "generate({ model, tools, maxSteps: 1 })").exit_code == 1


@pytest.mark.parametrize(("call", "level"), [("ask({ tools })", "fail"), ("other()", "quiet")])
def test_an_edit_counts_where_its_function_can_run(bump, call, level):
    def sdk(body):
        ask = f'export const ask = (o) => fetch("/", {{ method: "POST", body: JSON.stringify({{ {body} }}) }});'
        return ask + "export const other = () => 1;"

    files = {"app.ts": f'import * as sdk from "sdk"; sdk.{call}'}
    report = bump(sdk("tools: o.tools"), sdk("tools: o.tools, store: true"), files)
    assert [edit.level for edit in report.packages[0].edits if edit.kind == "request"] == [level]


def test_a_second_run_parses_nothing(bump, repo, run_gate, monkeypatch):
    first = bump(client(), client(retries=5), "ask({ maxRetries: 1 })")
    with monkeypatch.context() as patch:
        patch.delattr("bundlescan.frontend.summaries.Summaries.outline")
        assert run_gate("check").packages == first.packages
    repo.write({"app.ts": IMPORT + "ask()"})
    assert lines(drift(run_gate("check"), RETRIES)) == [(2, True)]


def test_a_peer_that_is_a_development_tool_is_not_loaded_in_production(bump, registry):
    registry.publish("kit", "1.0.0", "require(process.env.PLUGIN).ask()", peerDependencies={"sdk": "*"})
    manifest = {"dependencies": {"kit": "*"}, "devDependencies": {"sdk": "*"}}
    kit = {"kit": {"version": "1.0.0", "peerDependencies": {"sdk": "*"}}}
    assert (
        bump(client(), client(retries=5), {"package.json": manifest, "app.js": 'require("kit")'}, others=kit).exit_code
        == 0
    )


@pytest.mark.parametrize(("module", "is_read"), [("kit", False), ("kit/build", True)])
def test_a_dependency_of_a_subpath_that_nobody_imports_is_not_loaded(bump, registry, module, is_read):
    files = {
        "index.js": "export const go = () => 1",
        "build.js": 'import { ask } from "sdk"; export const go = () => ask()',
    }
    registry.publish("kit", "1.0.0", files, type="module", exports={".": "./index.js", "./build": "./build.js"})
    source = {"app.ts": f'import {{ go }} from "{module}"; go()'}
    report = bump(client(), client(retries=5), source, place="kit>sdk", others={"kit": "1.0.0"})
    assert (report.exit_code, report.packages[0].unread_tool) == (is_read, not is_read)


@pytest.mark.parametrize(("method", "level"), [("wait", "fail"), ("search", "quiet")])
def test_a_call_inside_a_method_counts_only_where_the_method_is_used(bump, method, level):
    def sdk(retries):
        return f"""export function poll({{ tries = {retries} }}) {{ return send(tries); }}
        export class Client {{ wait() {{ return poll({{}}); }} search() {{ return send(); }} }}"""

    source = {"app.js": f'import {{ Client }} from "sdk"; new Client().{method}()'}
    assert drift(bump(sdk(1), sdk(2), source), "default:poll.tries").level == level
