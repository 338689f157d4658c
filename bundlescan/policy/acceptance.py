"""What the project has decided to live with."""

from bundlescan.policy.rule import VerdictRule

ACCEPTED = VerdictRule(
    "accepted",
    "quiet",
    "accepted: {reason}",
    "An `[[accept]]` entry in bundlescan.toml covers the change, hazard or gap.",
)
