from contextlib import suppress
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bundlescan.errors import UsageError
from bundlescan.inputs.spec import Spec, parse_spec

PIECES = ["@", "a", "/", ".", "..", ",", "npm:", "1", "^", " ", "\n", "\0", "é", "\ud800", ".tgz", "%", "?", "#"]


@pytest.mark.parametrize(
    ("text", "spec"),
    [
        ("@acme/kit", Spec("@acme/kit", ("latest",))),
        (" sdk@1.0.0, 2.0.0\n", Spec("sdk", ("1.0.0", "2.0.0"))),
        ("sdk@..next", Spec("sdk", ("", "next"), span=True)),
        ("mine@npm:@acme/kit@^2", Spec("@acme/kit", ("^2",))),
    ],
)
def test_forms(text, spec):
    assert parse_spec(text) == spec


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_text_is_refused_or_gives_a_name_that_is_safe_in_an_address(text):
    with suppress(UsageError):
        spec = parse_spec(text)
        assert quote(spec.name, safe="@/") == spec.name
        assert not {"", ".", ".."} & set(spec.name.split("/"))
        assert len(spec.items) == 2 if spec.span else all(spec.items)
