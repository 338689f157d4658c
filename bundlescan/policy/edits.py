"""The verdict on each difference in code."""

from bundlescan.model.code import Difference
from bundlescan.model.verdict import Verdict
from bundlescan.policy.rule import VerdictRule, swap
from bundlescan.rulebook import LOOP_CAPS, Rulebook

REQUEST_CHANGED = VerdictRule(
    "request-changed",
    "fail",
    "in what it sends, {what}",
    "A fixed key, value, header or route of a model or HTTP call changed, and no new option turns the change on.",
    swap("export function ask(text) { return fetch('/v1', { body: JSON.stringify({ text«|, store: true» }) }) }"),
)
REQUEST_MAY_DIFFER = VerdictRule(
    "request-may-differ",
    "review",
    "in what it may send, {what}",
    "The request changed under a new condition, in a value that is not fixed, in a prompt or in rewritten code.",
    swap("export function ask(o) { return fetch('/v1', { body: JSON.stringify({ «max|limit»: o.max, n: o.n }) }) }"),
)
WATCHED_CONSTANT = VerdictRule(
    "watched-constant-changed",
    "fail",
    "{what}",
    "A literal or a member of a list changed in code that is otherwise the same, and a watch rule covers its name.",
    swap("export function run(task) { return repeat(task, { maxRetries: «2|5» }) }"),
)
CONSTANT_CHANGED = VerdictRule(
    "constant-changed",
    "review",
    "{what}",
    "A literal, or a member of a list or table, changed.",
    swap("export function read(bytes) { return bytes.toString('«utf8|latin1»') }"),
)
LEFT_OUT_DIFFERS = VerdictRule(
    "left-out-differs",
    "fail",
    "leaving out `{name}` now does something else",
    "An old option is tested in another way, so that other code runs for a caller who does not set it.",
    swap("export function open(options) { if (options.host «== null|=== null») load(); return 1 }"),
)
OPTION_HANDLING = VerdictRule(
    "option-handling-changed",
    "review",
    "`{name}` {how}",
    "An old option is tested or passed on in another way, or is no longer read. Leaving it out may do the same.",
    swap("export function pad(options) { return fill(options.width «!= null|!== undefined» ? options.width : 8) }"),
)
WATCHED_DEFAULT_CODE = VerdictRule(
    "watched-default-code-changed",
    "fail",
    "the function that is the default of `{name}` changed",
    "The body of a function changed that is the default of a watched option.",
    swap("function wait(n) { return «n * n|n * n * n» }\nexport function get({ backoff = wait }) { run(backoff) }"),
)
DEFAULT_CODE = VerdictRule(
    "default-code-changed",
    "review",
    "the function that is the default of `{name}` changed",
    "The body of a function changed that runs when the caller gives none.",
    swap("function show(e) { «log|report»(e) }\nexport function run({ onError = show }) { return start(onError) }"),
)
FALLBACK_CODE = VerdictRule(
    "fallback-code-changed",
    "review",
    "the default of `{name}` is worked out in another way",
    "The expression changed that gives an option its default, and no fact states its value.",
    swap("export function save({ file, title = «file.slice(1)|file.trim()» }) { return write(file, title) }"),
)
IMPLEMENTATION_SWAPPED = VerdictRule(
    "implementation-swapped",
    "review",
    "{subject} leads to another function",
    "An export, a method or a key leads to another of the package's functions than before.",
    swap("function chat() { return a() }\nfunction fast() { return b() }\nexport { «chat|fast» as model, chat, fast }"),
)
LOOP_CODE = VerdictRule(
    "loop-code-changed",
    "review",
    "code that drives a model {how}",
    "The tests that end a run, or the messages that it keeps, changed in code that calls a model.",
    swap(
        "export async function step(model, state) {\n  const { finishReason } = await model.doGenerate(state)\n"
        "  return ['stop'«|, 'length'»].includes(finishReason)\n}"
    ),
)
NEW_CHECK = VerdictRule(
    "new-check",
    "review",
    "it raises an error in a case where it did not",
    "An old function has one more way to fail, and no new option turns that on.",
    swap("export function sign(key) { «|if (key.bits < 2048) throw new Error('weak'); »return use(key) }"),
)
LOGIC_CHANGED = VerdictRule(
    "logic-changed",
    "review",
    "{how}",
    "An old function changed in a way that old callers may notice, and the release is no mere patch whose "
    "changelog tells only of fixes. Only those that rank highest in a release get this verdict.",
)
IMPORT_CHANGED = VerdictRule(
    "import-changed",
    "review",
    "{what}",
    "A name is imported from another package, file or export than before, or an import that is there only for its "
    "effects is new or gone.",
    swap("import { parse } from '«json5|yaml»'\nexport const read = (text) => parse(text)"),
)
EXPORT_GONE = VerdictRule(
    "export-gone",
    "review",
    "{what} no longer exported",
    "An entry point that package.json names lost an export. All the lost names of a release make one item.",
    swap("«export |»function pad(text) { return fill(text) }\nexport const print = (text) => log(pad(text))"),
)
FILE_CHANGED = VerdictRule(
    "loaded-file-changed",
    "review",
    "the code loads this file, which changed and cannot be compared",
    "WASM, a native addon, a template, a prompt or JSON of over 1 MB has other bytes.",
)
BUNDLE_DIFFERS = VerdictRule(
    "bundle-differs",
    "review",
    "this minified build has a change that the readable code does not have",
    "A large minified build changed along with a readable one, which is compared in its place. The two do not agree.",
)
EDITED_STAMP = VerdictRule(
    "edited-stamp",
    "quiet",
    "only a stamp or a text changed",
    "The literal is a user agent, a build stamp, or the wording of an error, a warning or a description.",
    swap("export function check(x) { if (!x) throw new Error('«no input|input is missing»') }"),
)
EDITED_VERSION_STAMP = VerdictRule(
    "edited-version-stamp",
    "review",
    "the version stamp `{name}` changed, which other code may test",
    "The packages of one family exchange this version. All its copies make one item.",
    swap("export function model(id) { return make({ id, specificationVersion: '«v2|v3»' }) }"),
)
UNDONE = VerdictRule(
    "edit-undone",
    "quiet",
    "{step}; a later release of the range takes it back",
    "The first and the last release of the range agree. To judge one bump, name its two versions.",
)
OTHER_CODE = VerdictRule(
    "other-code-changed",
    "quiet",
    "the code {how}",
    "A function changed in a way that is of none of the other kinds. It is counted, and `--all` shows it.",
    swap("export function total(list) { return «sum|add»(list) }"),
)
_LONGEST_VALUE = 40


def judge_difference(difference: Difference, rules: Rulebook) -> Verdict:
    name, is_certain = difference.name, difference.is_certain
    match difference.kind:
        case "constant" | "request":
            return _judge_value(difference, rules)
        case "option" if is_certain:
            if rules.topic_of(name) == LOOP_CAPS:  # What leaving out a cap does is shown by the counts of its loop.
                return OPTION_HANDLING(name=name, how="is tested in another way")
            return LEFT_OUT_DIFFERS(name=name)
        case "option":
            how = {
                "removed": "is no longer read",
                "added": "has a new use",
                "replaced": "is handled in another way",
                "redirected": "is now overruled",
            }
            return OPTION_HANDLING(name=name, how=how[difference.motion])
        case "default-code" if is_certain:
            return (WATCHED_DEFAULT_CODE if rules.topic_of(name) else DEFAULT_CODE)(name=name)
        case "default-code" if difference.motion != "redirected":
            return FALLBACK_CODE(name=name)
        case "default-code":
            return IMPLEMENTATION_SWAPPED(subject=f"`{name}`" if name else "it")
        case "module":
            return _judge_link(difference)
        case "file":
            return FILE_CHANGED()
        case "bundle":
            return BUNDLE_DIFFERS()
        case "check":
            return NEW_CHECK()
        case "loop":
            is_messages = rules.means("messages", name)
            return LOOP_CODE(how="handles its messages in another way" if is_messages else "stops on other conditions")
    return OTHER_CODE(how={"added": "is new", "removed": "is gone", "replaced": "changed"}[difference.motion])


def judge_logic(difference: Difference) -> Verdict:
    how = {
        "condition": "old code runs in other cases",
        "result": "it does or gives something else",
        "step": "it does something more, with no new option to turn that on",
    }[difference.shift or "result"]
    names = _listed(difference.names)
    return LOGIC_CHANGED(how=f"{how} ({names})" if names else how)


def _judge_link(difference: Difference) -> Verdict:
    old, new, names = difference.old_value, difference.new_value, difference.names
    if names:
        more = f" and {len(names) - 3} more" if names[3:] else ""
        return EXPORT_GONE(what=f"{_listed(names)}{more} {'are' if names[1:] else 'is'}")
    if old and new:
        return IMPORT_CHANGED(what=f"`{difference.name}` was {old}, and is now {new}")
    return IMPORT_CHANGED(what=f"{old or new} is {'now' if new else 'no longer'} loaded for its effects")


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(f"`{name}`" for name in names[:3])


def _judge_value(difference: Difference, rules: Rulebook) -> Verdict:
    values = [value for value in (difference.old_value, difference.new_value) if value is not None]
    stamp = rules.noise_rule(difference.name, values)
    if stamp and stamp.review:
        return EDITED_VERSION_STAMP(name=difference.name)
    if stamp or difference.is_text:
        return EDITED_STAMP()
    if difference.kind == "request":
        return (REQUEST_CHANGED if difference.is_certain else REQUEST_MAY_DIFFER)(what=_what(difference))
    is_watched = difference.is_certain and rules.is_watched(difference.name, values)
    return (WATCHED_CONSTANT if is_watched else CONSTANT_CHANGED)(what=_what(difference))


def _what(difference: Difference) -> str:
    name = f"`{'.'.join(filter(None, (difference.row, difference.name)))}`" if difference.name else ""
    old, new = (_short(value) for value in (difference.old_value, difference.new_value))
    if difference.motion == "replaced" and difference.kind == "request" and old == new:
        return f"{name or old} is set in other cases or from another value"
    if difference.motion == "replaced":
        return (
            f"{name or 'a value'} went from {old} to {new}"
            if old and new and old != new
            else f"{name or 'a value'} {'is compared in another way' if old and old == new else 'changed'}"
        )
    subject = f"{name} ({old or new})" if name and (old or new) else name or old or new or "a value"
    return f"{subject} is {'new' if difference.motion == 'added' else 'gone'}"


def _short(value: str | None) -> str | None:
    return value and (value if len(value) <= _LONGEST_VALUE else value[: _LONGEST_VALUE - 1] + "…")
