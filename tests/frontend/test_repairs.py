import pytest

from tests.frontend.facts import defaults

RUN = "export function run(o = {}) { return o.size ?? SIZE }\n"


@pytest.mark.parametrize(
    "code",
    [
        "class A {\n  #field\n  [key] = null\n  static size = 5\n}\nconst SIZE = A.size",
        "class A {\r\n  field // why\r\n\r\n  /* and */ *items() {}\r\n  static size = 5\r\n}\nconst SIZE = A.size",
        "class A { static accessor size = 5 }\nconst SIZE = A.size",
        "export { default as data } from './other.js' with { type: 'json' };\nconst SIZE = 5",
        "export * from './other.js' with {}\nconst SIZE = 5",
        "import defer * as other from './other.js'\nconst SIZE = other.void",
        "import {\n  void as SIZE,\n  void as other } from './other.js'",
        "const SIZE = 5, path = String.raw`C:\\users\\x`, nul = '\0'",
        "function using() {}\nusing(1); using.size = 5\nget: for (;;) break get\nconst SIZE = using.size",
        "import\n{ void as SIZE }\nfrom './other.js'\nwith {}\nexport\ndefault\n1",
        "class A { #a; #b\n  [one]\n  [other] = 1\n  static size = 5 }\nconst SIZE = A.size",
        'const view = <a href="?a=1&b=2" title="R & D">Tax & more {1 & 2} & <b>x</b></a>, SIZE = 5',
        "let using\nusing = 5\nconst SIZE = using",
    ],
)
def test_valid_code_that_the_grammar_rejects_is_read(code):
    assert defaults(f"{RUN}{code}", other="const five = 5\nexport {\n  five as void\n}")["run.size"] == "5"


def test_a_repair_leaves_strings_alone():
    code = "let using\nusing = 'using = accessor x'\nconst SIZE = using"
    assert defaults(RUN + code) == {"run.size": '"using = accessor x"'}
