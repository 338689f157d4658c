"""Writes docs/builtin-rules.md from the rule files: `python -m tests.rulebook.builtin_page`."""

from pathlib import Path
from textwrap import fill

from bundlescan.rulebook import load_rules
from bundlescan.rulebook.book import BUILT_IN
from bundlescan.rulebook.code_rules import ProjectRule

PAGE = Path(__file__).parents[2] / "docs" / "builtin-rules.md"
INTRO = """\
# Built-in rules

`python -m tests.rulebook.builtin_page` writes this page from the files in `rules/`. `bundlescan rules show ID` prints a
rule's whole file, and [Writing rules](rules.md) explains its keys."""


def page():
    rules = load_rules()

    def link(rule):
        return f"[`{rule.id}`](../rules/{rules.paths[rule.id].relative_to(BUILT_IN).as_posix()})"

    def table(title, listed, last_column, last_cell):
        rows = [("Rule", "What it covers", last_column), ("---",) * 3]
        rows += [(link(rule), rule.explanation, last_cell(rule)) for rule in sorted(listed, key=lambda rule: rule.id)]
        lines = (" | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in row) for row in rows)
        return f"## {title}\n\n" + "\n".join(f"| {line} |" for line in lines)

    parts = [INTRO, "## Hazards\n\nWorst first. An advisory hazard never fails the gate."]
    for rule in sorted(rules.hazards, key=lambda rule: -rule.severity):
        advice = rule.advice.replace("{option}", "the option")
        notes = [f"Severity {rule.severity}", *["advisory"] * rule.advisory, *["audited"] * bool(rule.relies)]
        paragraphs = (f"{link(rule)}: {', '.join(notes).lower()}.", rule.explanation, f"**Advice.** {advice}")
        parts += [f"### {rule.id}", *(fill(text, 120, break_on_hyphens=False) for text in paragraphs)]
    parts += [
        table("Watched topics", [rule for rule in rules.watches if not rule.noise], "For example", _names),
        table("Noise", [rule for rule in rules.watches if rule.noise], "For example", _names),
        table("Patterns", rules.patterns, "Finds", lambda rule: rule.finds),
        table("Calls", rules.calls, "Role", lambda rule: rule.role),
        table("Words", rules.words, "For example", _names),
        table("Projects", [rule for rule in rules.all if isinstance(rule, ProjectRule)], "For example", _names),
        table("Libraries", rules.libraries, "Roles", _roles),
        table("Compiler helpers", rules.helpers, "Acts as", lambda rule: f"`{rule.acts_as}`"),
    ]
    return "\n\n".join(parts) + "\n"


def _roles(rule):
    return ", ".join(f"`{role}`" for role in {**rule.functions, **rule.methods})


def _names(rule):
    return ", ".join(f"`{name}`" for name in rule.examples.match[:4] if isinstance(name, str))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
