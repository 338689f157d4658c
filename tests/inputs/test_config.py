from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundlescan.errors import UsageError
from bundlescan.inputs.config import Acceptance, Config, add_acceptances, load_config, parse_config

TEXT = """\
# Our gate.
fail-on = ["drift", "hazard"]
skip = ["@acme/*"]  # private
rules = ["ci/rules"]

[[accept]]
package = "sdk"
fact = "default:run.retries"
old = 2
new = "3"
reason = "fine"
# The end.
"""
ENTRY = Acceptance("sdk", "default:run.model", '"a"', None, reason="gone")


def parse(text):
    return parse_config(text.encode(), Path("app/bundlescan.toml"))


def test_every_key_is_read():
    config = parse(TEXT)
    assert (config.fail_on, config.rules) == (("drift", "hazard"), (Path("app/ci/rules"),))
    assert config.accept == (Acceptance("sdk", "default:run.retries", "2", "3", reason="fine"),)
    assert config.skips("@acme/kit")
    assert not config.skips("@acmeplus/kit")
    assert parse("\ufeff" + TEXT.replace("\n", "\r\n")) == config


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("skips = []", "did you mean `skip`"),
        ("fail_on = []", "did you mean `fail-on`"),
        (TEXT.replace("reason", "raeson"), "did you mean `reason`"),
        (TEXT + "skip = []", "move it above"),
        (TEXT.replace('"fine"', '" "'), "needs a `reason`"),
        ('[[accept]]\npackage = "a"\nfact = "b"\nreason = "c"', "needs `old`, `new` or `hazard`"),
        ('skip = "a"', "Expected `array`, got `str` - at `skip`"),
        ("\nskip = [", "bundlescan.toml: Invalid"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(UsageError, match=message):
        parse(text)


def test_the_search_goes_up_to_the_repository_root_and_no_further(tmp_path):
    (tmp_path / "repo" / "app").mkdir(parents=True)
    (tmp_path / "bundlescan.toml").write_text(TEXT)
    assert load_config(start=tmp_path / "repo" / "app").skip == ("@acme/*",)
    (tmp_path / "repo" / ".git").mkdir()
    assert load_config(start=tmp_path / "repo" / "app") == Config(tmp_path / "repo" / "app" / "bundlescan.toml")


@pytest.mark.parametrize("original", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n"), "# no line end", ""])
def test_adding_entries_keeps_every_byte(tmp_path, original):
    path = tmp_path / "bundlescan.toml"
    path.write_bytes(original.encode())
    add_acceptances(path, [ENTRY])
    assert path.read_bytes().startswith(original.encode())
    assert load_config(path).accept[-1] == ENTRY
    assert path.read_bytes().count(b"\r") in (0, path.read_bytes().count(b"\n"))


def test_entries_join_an_inline_list(tmp_path):
    path = tmp_path / "bundlescan.toml"
    path.write_text("accept = []  # none yet\n")
    add_acceptances(path, [ENTRY])
    assert "# none yet" in path.read_text()
    assert load_config(path).accept == (ENTRY,)


@given(st.text(min_size=1) | st.sampled_from(["\x1b[0m", "a\r\nb", '"""', "\\e"]))
def test_any_value_survives_the_file(tmp_path_factory, value):
    path = tmp_path_factory.mktemp("config") / "bundlescan.toml"
    entry = Acceptance("sdk", "default:run.text", value, reason="fine")
    add_acceptances(path, [entry])
    assert load_config(path).accept == (entry,)


STORED = """\
fail-on = ["default", "loop"]
skip = ["@acme/*"]
rules = ["tools/rules"]
exclude = ["vendor"]

[[accept]]
package = "sdk"
fact = "default:ask.model"
old = "\\"small\\""
new = "\\"large\\""
reason = "we want the larger one"

[[accept]]
package = "sdk"
fact = "default:ask.depth"
new = "32"
reason = "our forms are flat"

[[accept]]
package = "sdk"
fact = "loop:generate.maxSteps"
hazard = "single-call-by-default"
reason = "one call is meant"
"""


def test_the_format_that_users_have_stored_is_read_and_written_as_ever(tmp_path):
    """Users commit this file. A change that needs this test edited breaks their CI."""
    path = tmp_path / "bundlescan.toml"
    entries = (
        Acceptance("sdk", "default:ask.model", '"small"', '"large"', reason="we want the larger one"),
        Acceptance("sdk", "default:ask.depth", None, "32", reason="our forms are flat"),
        Acceptance("sdk", "loop:generate.maxSteps", hazard="single-call-by-default", reason="one call is meant"),
    )
    path.write_text(STORED[: STORED.index("\n[[accept]]")])
    add_acceptances(path, entries)
    assert path.read_text() == STORED
    assert load_config(path) == Config(
        path, ("default", "loop"), ("@acme/*",), (tmp_path / "tools/rules",), ("vendor",), entries
    )
