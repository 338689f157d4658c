import pickle
import re

import pytest

from bundlescan.analyses import Analyzer
from bundlescan.errors import UsageError
from bundlescan.rulebook import load_rules
from bundlescan.runtime.cache import Cache
from tests.analyses.analysis import release

WATCH = "kind: watch\nid: mine\nexplanation: Mine.\n"
HAZARD = "kind: hazard\nid: mine\nexplanation: Mine.\n"
PATTERN = "kind: pattern\nid: mine\nexplanation: Mine.\nfinds: default\n"
HELPER = "kind: helper\nid: mine\nexplanation: Mine.\n"
CALL = "kind: call\nid: mine\nexplanation: Mine.\n"
GOOD = WATCH + "names: ['\\bfuel$']\ntopic: loop-caps\n"


def load(folder, text, **options):
    (folder / "mine.yml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_rules([folder], **options)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "holds one rule"),
        ("- a\n", 1, "holds one rule"),
        (WATCH + "names: [a\nunless: b\n", 5, "not valid YAML"),
        (WATCH.encode() + b"names: [\xff]\n", 4, "not valid YAML"),
        (GOOD + "---\n" + GOOD, 6, "second document"),
        (GOOD + "id: again\n", 6, "`id` is given twice"),
        (WATCH + "names: &a [x]\nunless: *a\n", 5, "no aliases"),
        (WATCH + "names: " + "[" * 50, 4, "nested deeper"),
        ("id: mine\nkind: wach\n", 2, "must be one of pattern"),
        (WATCH, 1, "`names` is missing"),
        (WATCH + "nmes: [a]\n", 4, "unknown key `nmes`; the nearest is `names`"),
        (GOOD + "examples:\n  match:\n    - code: x\n      find: {}\n", 9, "the nearest is `finds`"),
        (WATCH + "names: a\n", 4, "`names`: expected `array`"),
        (WATCH + "names:\n  - a\n  - (b\n", 6, "not a regular expression"),
        (GOOD.replace("mine", "my rule"), 2, "an id is made of"),
        (WATCH + "names: ['maxFuel$', 'max_fuel|FUEL']\n", 4, "never match: a name is read as lower-case words"),
        (WATCH + "names: []\n", 4, "never match: `names` is empty"),
        (WATCH + "names: [a]\nunless: [a]\n", 5, "never match: `unless`"),
        (CALL + "role: model\nnames: ['^client\\.chat\\.create$']\n", 5, "never match: a call is read as"),
        (HELPER + "acts_as: assign\nnames: [blend]\n", 5, "never match: .* starts with `_`"),
        (HELPER + "acts_as: rest\nbodies:\n  - mentions: a\n    matches: return a\n", 5, "never match: a body"),
        (PATTERN + "query: (call_expression (identifier) @name) @site\n", 5, "never match: .*`@value`"),
        (HAZARD + "message: x\nwhen:\n  kind: loops\n", 6, "never match: `kind` is never `loops`"),
        (HAZARD + "message: x\nwhen:\n  topic: timeout\n", 6, "never match: .*choose from .*timeouts"),
        (HAZARD + "message: x\nwhen:\n  computed: yes\n", 6, "never match: `computed` is never `yes`"),
        (HAZARD + "message: x\nwhen:\n  value: {above: 5, below: 2}\n", 6, "never match: .*above 5 and below 2"),
        (GOOD + "later_key: 1\nrequires: '>=99'\n", 7, "needs bundlescan >=99"),
        (GOOD + "requires: soon\n", 6, "version specifier"),
        (PATTERN + "query: |\n  (identifier) @site\n  (no_such_node) @site\n", 7, "does not compile.*no_such_node"),
        (PATTERN + "query: (identifier) @name\n", 5, "@site"),
        (PATTERN + "query: (call_expression (_) @option) @site\n", 5, "must also capture `@value`"),
        (PATTERN + 'query: ((identifier) @site (#match? @site "("))\n', 5, "does not compile"),
        (PATTERN + 'query: ((identifier) @site (#eq? @sight "a"))\n', 5, "does not compile"),
        (PATTERN.replace("default", "defaults") + "query: x\n", 4, "the nearest is `default`"),
        (HELPER + "acts_as: asign\nnames: [_a]\n", 4, "the nearest is `assign`"),
        (HELPER + "acts_as: assign\n", 1, "needs `names` or `bodies`"),
        (HELPER + "acts_as: rest\nbodies:\n  - mentions: a\n    matches: (\n", 7, "not a regular expression"),
        (HELPER + "acts_as: rest\nbodies:\n  - mentions: a\n    matches: (?u)a\n", 7, "not a regular expression"),
        (HELPER + "acts_as: rest\nbodies:\n  - mentions: a\n    match: a\n", 7, "the nearest is `matches`"),
        (HELPER + "acts_as: rest\nbodies:\n  - mentions: a\n", 6, "`matches` is missing"),
        (CALL + "role: llm\nnames: [a]\n", 4, "choose from model, step, tool, schema"),
        (CALL + "role: model\nnames:\n  - a\n  - '[a'\n", 7, "not a regular expression"),
        (HAZARD + "message: x\nwhen:\n  kind: loop\n  topik: x\n", 7, "the nearest is `topic`"),
        (HAZARD + "message: x\nwhen:\n  value:\n    abov: 1\n", 7, "the nearest is `above`"),
        (HAZARD + "message: x\nwhen:\n  value: {matches: (}\n", 6, "not a regular expression"),
        (HAZARD + "when: {kind: loop}\nmessage: a {owner.upper}\n", 5, "not one of the plain fields"),
        (HAZARD + "when: {kind: loop}\nmessage: a {owner\n", 5, "brace"),
        (HAZARD + "when: {kind: loop}\nmessage: x\nrelies:\n  option: [omited]\n", 7, "the nearest is `omitted`"),
    ],
)
def test_a_broken_rule_gets_its_file_line_and_cause(tmp_path, text, line, cause):
    with pytest.raises(UsageError, match=rf"^{re.escape(str(tmp_path / 'mine.yml'))}:{line}: .*{cause}"):
        load(tmp_path, text)


@pytest.mark.parametrize(
    "text", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n"), GOOD.encode("utf-16"), f"---\n{GOOD}requires: '>=0.1'\n"]
)
def test_a_user_rule_adds_to_a_topic_however_it_was_saved(tmp_path, text):
    assert load(tmp_path, text).topic_of("MAX_FUEL") == "loop-caps"


def test_a_user_rule_beats_a_built_in_one(tmp_path):
    assert load(tmp_path, WATCH + "names: [timeout]\nnoise: true\n").is_noise("timeout")


def test_a_user_rule_takes_the_place_of_the_built_in_one_with_its_id(tmp_path):
    rules = load(tmp_path, WATCH.replace("mine", "retries") + "names: [again]\n")
    assert (rules.topic_of("again"), rules.topic_of("maxRetries")) == ("retries", None)


def test_two_of_the_users_rules_cannot_share_an_id(tmp_path):
    (tmp_path / "first.yml").write_text(GOOD)
    with pytest.raises(UsageError, match=r"mine.yml:2: .*already taken by .*first.yml"):
        load(tmp_path, GOOD)


def test_a_users_model_call_beats_a_built_in_step(tmp_path):
    rules = load(tmp_path, CALL + "role: model\nnames: ['^brain\\.think$']\n")
    code = """export async function run({ brain, tools, messages, go = 3 }) {
      for (let n = 0; n < go; n++) {
        const reply = await brain.think(messages);
        if (reply.toolCalls.length === 0) return reply;
        messages.push(reply, await tools[reply.toolCalls[0].name].execute());
      }
    }"""
    findings = Analyzer(rules).analyze(release(code, "1.0.0")).findings
    assert [each.loop.max_calls.default for each in findings if each.loop] == [3]


@pytest.mark.parametrize("names", ["'(?i)maxFuel'", "'fuel|FUEL'", "'fuelX?'", "'[A-Za-z]+ fuel'", "fuel, FUEL"])
def test_a_rule_that_can_match_somehow_loads(tmp_path, names):
    assert load(tmp_path, f"{WATCH}names: [{names}]\n").all[-1].id == "mine"


def test_a_folder_without_rules_is_an_error(tmp_path):
    with pytest.raises(UsageError, match="holds no"):
        load_rules([tmp_path])
    with pytest.raises(UsageError, match="does not exist"):
        load_rules([tmp_path / "absent"])


def test_a_folder_named_twice_counts_once(tmp_path):
    assert load(tmp_path, GOOD).all == load_rules([tmp_path, tmp_path / "."]).all


def test_stored_rules_equal_parsed_ones_and_follow_an_edit(tmp_path):
    store = Cache(tmp_path / "cache")
    parsed = load(tmp_path, GOOD, store=store)
    assert load(tmp_path, GOOD, store=store).all == parsed.all == pickle.loads(pickle.dumps(parsed)).all
    edited = load(tmp_path, GOOD.replace("fuel", "gas"), store=store)
    assert (edited.topic_of("gas"), edited.topic_of("fuel")) == ("loop-caps", None)
    assert edited.digest != parsed.digest
