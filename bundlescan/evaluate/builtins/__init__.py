"""What a package uses and does not define: the standard library, compilers' helpers and its dependencies."""

from bundlescan.evaluate.builtins import helpers, standard
from bundlescan.evaluate.builtins.helpers import helper
from bundlescan.evaluate.builtins.outside import Builtin, External, FileText, Keys, New, PrivateField, constructed
from bundlescan.evaluate.builtins.standard import builtin

__all__ = [
    "MUTATORS",
    "Builtin",
    "External",
    "FileText",
    "Keys",
    "New",
    "PrivateField",
    "builtin",
    "constructed",
    "helper",
]

MUTATORS = dict.fromkeys(standard.MUTATORS, 0) | {f"helper {role}": at for role, at in helpers.MUTATORS.items()}
"""The position of the argument that each changes. It is also what they give here."""
