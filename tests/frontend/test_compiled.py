"""Compiled forms that the builds of fixtures/builds do not give."""

import pytest

from tests.frontend.facts import analyse, defaults

FILL = "const tools = { fill: (options) => options.size ?? 5 };\n"


@pytest.mark.parametrize(
    "code",
    [
        FILL + "export async function run(options) { return await (0, tools.fill)(options) }",
        FILL + "export function* run(options) { return yield (0, tools.fill)(options) }",
        "var L; (function (L) { L.W = 5 })(L || (exports.L = L = {}));\nexports.run = o => o.size ?? exports.L.W",
        "var _a;\nconst C = (() => { class C {} _a = C; C.SIZE = 5; return C })();\n"
        + "export const run = (options) => options.size ?? _a.SIZE;",
    ],
    ids=["await of a sequence", "yield of a sequence", "exported enum", "class in a function"],
)
def test_the_default_is_found(code):
    assert defaults(code)["run.size"] == "5"


def test_setting_a_private_field_gives_the_value():
    code = """function __privateSet() {} var _kept = new WeakMap();
        export class Box { fill(options) { return __privateSet(this, _kept, options).size ?? 5 } }"""
    assert defaults(code) == {"Box.fill.size": "5"}


def test_a_wrapped_module_that_exports_its_class_first():
    code = """function __commonJS() {}
        var load = __commonJS((exports, module) => {
          exports = module.exports = function () {};
          exports.Box = Box;
          function Box() {}
          Box.prototype.fill = (options) => options.size ?? 5;
        });
        exports.Box = load().Box;"""
    assert defaults(code) == {"Box.fill.size": "5"}


def test_a_variable_for_a_prototype():
    code = "export function Box() {}\nvar methods = Box.prototype;\nmethods.fill = (options) => options.size ?? 5;"
    assert defaults(code) == {"Box.fill.size": "5"}


@pytest.mark.parametrize(
    "step",
    [
        "__privateSet(this, _turn, (_a = __privateGet(this, _turn), _a++, _a))",
        "__privateSet(this, _turn, __privateGet(this, _turn) + 1)",
        "__privateWrapper(this, _turn)._++",
    ],
)
def test_a_compiled_private_counter(step):
    code = f"""
        function __privateAdd() {{}} function __privateGet() {{}} function __privateSet() {{}}
        var _turn = new WeakMap();
        export class Agent {{
          constructor() {{ __privateAdd(this, _turn, 0) }}
          async run({{ model, messages, maxTurns = 4 }}) {{
            var _a;
            while (__privateGet(this, _turn) < maxTurns) {{
              {step}; messages.push(await model.doGenerate({{ messages }}))
            }}
          }}
        }}"""
    assert [each.loop.max_calls.default for each in analyse(code).findings if each.loop] == [4]
