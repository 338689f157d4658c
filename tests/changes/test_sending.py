"""What a provider sends is for review when it changes, even in a patch that speaks only of fixes."""

import pytest

from tests.changes.test_edits import shown

ARGS = "const args = { model: this.modelId, temperature, user: options.user };"
LOOP = "const messages = []; for (const part of prompt) { %s } const args = { model: this.modelId, messages };"
CHANGES = {
    "a key that some models lose": ARGS + "«|if (this.modelId.startsWith('o5')) args.temperature = undefined»",
    "a key that one model loses": ARGS + "«|if (this.modelId === 'o5-mini') delete args.temperature»",
    "a text that became a list": "const args = { role: 'user', content: «options.text|[{ text: options.text }]» };",
    "a prefix": "const args = { model: «this.modelId|`models/${this.modelId}`», temperature };",
    "a helper": "const args = { name: options.name, parameters: «options.schema|sanitize(options.schema)» };",
    "a part that is skipped": LOOP % "«|if (part.type === 'thought') continue;» messages.push({ text: part.text })",
    "a part that is now sent": LOOP
    % "if (part.type === 'thought') { g(); «|messages.push({ thought: part.text })» } else messages.push(part)",
    "one more request": ARGS + "«|await fetch(this.statsUrl)»",
}
SAME = {
    "a warning": ARGS + "«|if (temperature != null) warn({ setting: 'temperature' })»",
    "a new kind of part": LOOP % "«|if (part.type === 'video') messages.push({ url: part.url });» messages.push(part)",
    "a part that a new option skips": LOOP % "«|if (options.skipEmpty && !part.text) continue;» messages.push(part)",
}


def provider(body):
    code = f"""export class Model {{
      async doGenerate({{ prompt, temperature }}, options) {{
        {body}
        return fetch(this.url, {{ body: JSON.stringify(args) }})
      }}
    }}"""
    return shown(code, changelog="- Fix a crash")


@pytest.mark.parametrize("body", CHANGES.values(), ids=CHANGES)
def test_it_is_for_review(body):
    assert provider(body) == [("review", "request")]


@pytest.mark.parametrize("body", SAME.values(), ids=SAME)
def test_old_callers_send_the_same(body):
    assert provider(body) == []


def test_two_objects_that_trade_places():
    code = "export const f = (o) => use({ «...o.preset, ...o.headers|...o.headers, ...o.preset» })"
    assert shown(code, changelog="- Fix a crash") == [("review", "option")]
