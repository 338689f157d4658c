"""Tells from a contrast whether the release without a default does what the default does."""

from bundlescan.changes.edits.clues import Inquiry
from bundlescan.changes.edits.deltas import Delta, DetailPair
from bundlescan.changes.edits.details import Detail
from bundlescan.changes.edits.outcomes import Contrast
from bundlescan.changes.edits.pieces import is_minified
from bundlescan.changes.edits.sides import Side
from bundlescan.ir.terms import CallTerm, Term, held
from bundlescan.model.code import PrecedentKind


class Scales:
    def __init__(self, inquiry: Inquiry, home: Side) -> None:
        """`home` is the release that has the default."""
        self._inquiry, self._home, self._appears = inquiry, home, home is inquiry.new

    def verdict(
        self, outcome: Contrast, readers: list[Delta], option: str, value: str
    ) -> tuple[PrecedentKind, str | None]:
        others = [each for delta in readers for each in (delta.old_details if self._appears else delta.new_details)]
        tests = {each.value for each in others if each.kind == "test" and each.name == option}
        is_tested_alike = value == "false" and tests == {"truthy"}  # Then two texts that differ are a wrong pairing.
        for pair in filter(_are_one_place, outcome.replaced):
            if not (is_tested_alike and all(each.value.startswith('"') for each in pair)):
                return "other-value", pair[not self._appears].value
        if outcome.stranded and any(x.kind == "operand" and x.value == value and _compares(x, option) for x in others):
            return "told-apart", None  # `format === "yaml"`, which `undefined` is not
        if outcome.stranded and not tests and value in ("true", "false"):
            return "other-value", "false" if value == "true" else "true"
        differing = (each for delta in readers for each in (delta.removed if self._appears else delta.added))
        coerced = (each for each in differing if each.kind == "argument" and each.name == "Boolean")
        if value == "true" and any(option in each.fold.keys_in(each.term, 3) for each in coerced):
            return "other-value", "false"  # `Boolean(options && options.quiet)`
        looks_absent = tests == {"truthy"} and value in ("false", "null", "0", '""')
        looks_absent |= value == "null" and any(each.is_rewritten for each in readers)
        if tests and outcome.stranded and value not in ("[]", "{}") and not looks_absent:
            return "told-apart", None
        if tests and any(_is_set_only_if_given(each, others, option) for each in outcome.certain):
            return "told-apart", None
        extra = [each for each in outcome.extra if not self._only_stores(each, readers, option)]
        handing = [each.holder for each in outcome.extra if each.kind == "argument" and each not in extra]
        extra = [each for each in extra if not _is_result_of(each.term, handing)]
        extra += [*outcome.stranded, *(pair[1] for pair in outcome.replaced if is_tested_alike)]
        if any(
            self.is_limit(each, value) and self._inquiry.side_of(each) is self._home
            for each in extra
            if each in outcome.certain
        ):
            return "no-limit", None
        return "unknown" if extra else "gates-new-code" if outcome.has_idle_code and not tests else "same", None

    def _only_stores(self, detail: Detail, readers: list[Delta], option: str) -> bool:
        """`this.size = 5` does nothing by itself, where the code that reads it back is compared too."""
        if detail.kind == "variable":
            return True
        if detail.kind not in ("write", "entry", "argument") or self._inquiry.is_sent(detail):
            return False
        if detail.kind == "argument":
            return self._passes_to_a_namesake(detail, option)
        details = (each for delta in readers for each in (delta.new_details if self._appears else delta.old_details))
        reads = (each for each in details if each.kind == "read" and each.name == option)
        is_read_back = any(read.piece is not detail.piece or read.place == detail.place != option for read in reads)
        return detail.name.lstrip("_#") == option and is_read_back

    def _passes_to_a_namesake(self, argument: Detail, option: str) -> bool:
        side = self._inquiry.side_of(argument)
        calls = (each for each in side.details(argument.piece) if each.kind == "call" and each.term is argument.holder)
        callees = filter(None, map(side.piece_named_by, calls))
        return any(option in function.parameters for callee in callees for function in callee.functions[:2])

    def is_limit(self, detail: Detail, value: str) -> bool:
        is_number = value.replace(".", "").isdigit() and float(value) > 0
        is_bound = detail.kind == "operand" and detail.place.endswith(("<", ">"))
        return is_number and detail.value == value and (is_bound or self._inquiry.rules.means("timer", detail.place))


def _compares(operand: Detail, option: str) -> bool:
    return operand.value.startswith('"') and option in operand.fold.keys_in(operand.holder, 4)


def _are_one_place(pair: DetailPair) -> bool:
    """Variables are paired whatever a minifier calls them, but a loop's `i` is not the old name of `summary`."""
    return pair[0].kind != "variable" or is_minified(pair[0].name) == is_minified(pair[1].name)


def _is_set_only_if_given(entry: Detail, others: list[Detail], option: str) -> bool:
    """The default fills a key that the other release leaves out, as with `...(size != null && { size })`."""
    same_key = (each for each in others if each.kind == entry.kind in ("entry", "write") and each.place == entry.place)
    passing = (each for each in same_key if each.fold.key_read(each.term) == option)
    return any(each.guard and option in each.fold.keys_in(each.guard.test) for each in passing)


def _is_result_of(term: Term, calls: list[Term]) -> bool:
    """It is one of the calls, or a call that gets the result of one."""
    call = held(term)
    return type(call) is CallTerm and (
        any(held(each) is call for each in calls) or any(_is_result_of(each, calls) for each in call.arguments)
    )
