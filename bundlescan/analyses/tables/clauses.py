"""One test of an option in the condition of a row."""

import re
from typing import NamedTuple

from bundlescan.analyses.writing import literal, option_name
from bundlescan.evaluate.texts import method_result
from bundlescan.evaluate.values import ENVIRONMENT, Given
from bundlescan.ir.terms import Constant

TEXT_TESTS = ("startsWith", "endsWith", "includes")
FORMS = {"on": "{0}", "given": "{0} != null", "matches": "{1}.test({0})"}
FORMS |= {name: f"{{0}}.{name}({{1}})" for name in TEXT_TESTS}


class Clause(NamedTuple):
    option: Given
    operator: str
    """One of FORMS, or a comparison."""
    operand: Constant = None

    def __str__(self) -> str:
        subject = ("process.env." if self.option.root is ENVIRONMENT else "") + option_name(self.option)
        operand = self.operand if self.operator == "matches" else literal(self.operand)
        return FORMS.get(self.operator, f"{{0}} {self.operator} {{1}}").format(subject, operand)

    @property
    def text(self) -> str:
        """The name, part of a name or pattern that it asks for, if it does."""
        if type(self.operand) is not str or self.operator not in ("===", "matches", *TEXT_TESTS):
            return ""
        return re.sub(r"^/|/$", "", self.operand) if self.operator == "matches" else self.operand

    def implies(self, other: Clause) -> bool:
        if self == other or self.option is not other.option:
            return self == other
        if other.operator == "given":
            return self.operator != "===" or self.operand is not None
        if other.operator == "on":
            return self.operator != "given" and bool(self.operand)
        is_comparable = self.operator in ("===", other.operator) or (other.operator == "includes" and self.text)
        if not is_comparable or "matches" in (self.operator, other.operator):
            return False
        return method_result(self.operand, other.operator, [other.operand]) is True
