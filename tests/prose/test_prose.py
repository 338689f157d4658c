import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bundlescan.model.release import Release
from bundlescan.prose import annotate
from tests.changes.made import default, release, rules


def read(files, options=("timeout", "maxSteps", "indent")):
    facts = release("1.2.3", [default(f"run:{option}", "1") for option in options])
    return annotate(facts, Release("pkg", "1.2.3", {}, {path: text.encode() for path, text in files.items()}), rules())


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("- `timeout` - How long to wait. Default: `5000`.", "5000"),
        ("* **timeout** `number` - Default: `3e4`", "30000"),
        ("- `options.timeout`: how long\n  - Default: 1,500 ms", "1500 ms"),
        ("### timeout\n\nHow long to wait.\nDefaults to 2 minutes.\n\n### other\nDefault: 1", "2 minutes"),
        ("| Name | Default |\n|---|---|\n| `a` | 1 |\n| `timeout` | `'10s'` |", '"10s"'),
        ("```js\nrun({\n  timeout: 1, // default is 60 * 1000\n})\n```", "60000"),
        ("Set `timeout` to wait longer. It defaults to 7.", "7"),
        ("The default `timeout` is 8 seconds.", "8 seconds"),
        ("The `timeout` is 30 seconds by default.", "30 seconds"),
        ("  name: 'timeout',\n  description: 'How long. Default: after(5).',\n},", "after(5)"),
        ("- `timeout`: defaults to 3 for streams, else 5.", "3 for streams, else 5"),
        ("- `timeout` (`Number`): how long to\n  wait (`5000`)", "5000"),
        ("- `timeout`: how long. By default, it's set to 1, which is short.", "1"),
        ("By default `timeout` is set to `after(1)`, which means one.", "after(1)"),
        ("It waits up to 5 seconds.\n\n```js\nf(1)\n```\n\nThis can be changed with `timeout`:", "up to 5 seconds"),
        ("- `timeout`: how long\n- `other`: defaults to 3", None),
        ("Unlike `timeout`, `other` defaults to 3.", None),
    ],
)
def test_markdown(text, stated):
    [mention] = read({"README.md": text}).mentions
    assert (mention.option, mention.stated) == ("timeout", stated)


@pytest.mark.parametrize(
    "text", ["A timeout defaults to 3.", "`idle_timeout` defaults to 3.", "`indent` defaults to 3."]
)
def test_other_words_are_no_mention(text):
    assert read({"README.md": text, "CHANGELOG.md": "`timeout` defaults to 3."}).mentions == ()


TYPES = """\
interface RunOptions {
    /** How many steps. */
    maxSteps?: number;
}
declare namespace Agent {
    interface Options {
        /**
         * @default 10
         */
        readonly maxSteps: number;
    }
}
export declare class Client {
    /**
     * @param {number} [opts.timeout=10 minutes] - How long.
     */
    constructor(opts: {});
    /**
     * Sends.
     * @param timeout - How long. Defaults to `5`.
     */
    send(opts: {}): void;
}
"""


@pytest.mark.parametrize("text", [TYPES, "\ufeff" + TYPES.replace("\n", "\r\n")])
def test_type_comments(text):
    mentions = read({"index.d.ts": text, "index.d.mts": text}).mentions
    assert [(each.owner, each.option, each.stated, each.location.line) for each in mentions] == [
        ("RunOptions", "maxSteps", None, 2),
        ("Agent.Options", "maxSteps", "10", 7),
        ("Client", "timeout", "10 minutes", 15),
        ("Client.send", "timeout", "5", 20),
    ]


def test_what_was_read_before_changes_nothing():
    files = {"a.d.ts": "// first read\n" + TYPES}
    assert [each.option for each in read(files, ["timeout"]).mentions] == ["timeout"] * 2
    assert [each.location.line for each in read(files).mentions] == [3, 8, 16, 21]
    assert [each.option for each in read(files, ["maxSteps"]).mentions] == ["maxSteps"] * 2


@pytest.mark.parametrize(
    "heading",
    [
        "## {}",
        "## [{}](https://example.com) (2020-01-02)",
        "# v{}",
        "## **{}**",
        "## @a/b2@{}",
        "{} / 2020-01-02\n=====",
    ],
)
def test_the_changelog_entry(heading):
    text = "## [Unreleased](https://example.com/v1.2.3...main)\n" + "".join(
        f"{heading.format(version)}\n\n### Fixed\n- in {version}\n\n" for version in ("1.2.30", "1.2.3", "1.2.3-rc.1")
    )
    assert read({"History.md": text}).changelog == "### Fixed\n- in 1.2.3"


def test_a_changelog_without_the_release_gives_none():
    assert read({"CHANGELOG.md": "## 1.2.2\n- needs other@1.2.3"}).changelog is None


PIECES = [
    "timeout",
    "`",
    "/**",
    "*/",
    "\n",
    "|",
    "- ",
    "# ",
    "@param ",
    "[",
    "=",
    "]",
    "default: ",
    "1e999",
    "{",
    "}",
    ":",
    " ",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_text_gives_lines_inside_the_file(text):
    for mention in read({"README.md": text, "index.d.ts": text}).mentions:
        assert 1 <= mention.location.line <= text.count("\n") + 1
