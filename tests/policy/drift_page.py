"""Writes the verdicts of docs/drift.md from the rules in policy/: `python -m tests.policy.drift_page`."""

from pathlib import Path
from textwrap import fill

from bundlescan.policy.catalogue import verdict_rules

PAGE = Path(__file__).parents[2] / "docs" / "drift.md"
MARK = "<!-- `python -m tests.policy.drift_page` writes all that follows. -->\n"


def page():
    parts = [PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK.strip()]
    for heading, rules in verdict_rules().items():
        parts.append(f"### {heading}")
        for rule in rules:
            parts.append(fill(f"**`{rule.id}`** ({rule.level}). {rule.explanation}", 120, break_on_hyphens=False))
            if rule.example:
                parts.append("\n".join(["```diff", *rule.example.lines(), "```"]))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
