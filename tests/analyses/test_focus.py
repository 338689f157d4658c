"""What is loaded and linked for a project that imports only part of a package."""

from bundlescan.analyses import Analyzer
from bundlescan.modules.reach import Reachable
from tests.analyses.analysis import release, rules

COMMONJS = {
    "client.js": 'const { pick } = require("./shared.js");\nexports.render = (o) => pick(o);',
    "server.js": "exports.stream = (o) => o.chunkSize ?? 512;",
    "shared.js": "exports.pick = (o) => o.timeout ?? 5;",
}


def test_a_commonjs_entry_point_is_read_only_if_something_imported_loads_it():
    analyzer = Analyzer(rules())
    analyzer.imported = frozenset({"./client"})
    facts = analyzer.analyze(release(COMMONJS, exports={f"./{path[:-3]}": f"./{path}" for path in COMMONJS}))
    assert {*analyzer.loaded.modules} == {"client.js", "shared.js"}
    assert {each.owner for each in facts.findings} == {"render", "pick"}


def digest(used="5", unused="1", chunk="chunk-A.js", exported="first"):
    files = {
        "index.js": f'export {{ {exported} as run, other }} from "./{chunk}";',
        chunk: f"const N = {used};\nexport const first = () => N, second = () => -N;\nexport const other = {unused};",
    }
    return Reachable(Analyzer(rules()).load(release(files)), frozenset({(".", "run")})).digest


def test_the_digest_changes_only_with_what_can_be_reached():
    assert digest() == digest(unused="2") == digest(chunk="chunk-B.js")
    assert len({digest(), digest(used="6"), digest(exported="second")}) == 3
