import pytest

from bundlescan.changes.changelog import quote
from tests.changes.made import default

OTHERS = "".join(f"- Fix typo number {n}\n" for n in range(4))


@pytest.mark.parametrize(
    ("entry", "quoted"),
    [
        (OTHERS + "- 1a2b3c4: Lower the max retries ([#12](https://example.com/12))", "Lower the max retries"),
        (OTHERS, None),
        (OTHERS * 4 + "- Move from node 2 to node 3", None),
        ("### Bug Fixes\n\n* Give up sooner", "Give up sooner"),
        ("Full Changelog: [v1...v2](https://example.com)\n\n### Features\n\n* Give up sooner", "Give up sooner"),
        ("- Updated dependencies [1a2b3c4]\n  - @team/utils@2.0.0", None),
    ],
)
def test_only_what_can_bear_on_the_change_is_quoted(entry, quoted):
    assert quote(entry, default("f:maxRetries", "3"), default("f:maxRetries", "2")) == quoted
