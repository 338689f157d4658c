"""What a package uses and does not define: the standard library, compilers' helpers and its dependencies."""

from bundlescan.link.program.builtins import helpers, standard
from bundlescan.link.program.builtins.helpers import helper
from bundlescan.link.program.builtins.outside import Builtin, External, Keys, New, PrivateField, constructed
from bundlescan.link.program.builtins.standard import builtin

__all__ = ["MUTATORS", "Builtin", "External", "Keys", "New", "PrivateField", "builtin", "constructed", "helper"]

MUTATORS = dict.fromkeys(standard.MUTATORS, 0) | {f"helper {role}": at for role, at in helpers.MUTATORS.items()}
"""The position of the argument that each changes. It is also what they give here."""
