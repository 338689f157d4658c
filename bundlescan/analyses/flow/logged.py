"""A text that only stands in for an option in a log line, as in `logger.info({ host: options.host || "" })`."""

from bundlescan.analyses.flow.dismissals import Dismissal, dismiss
from bundlescan.analyses.flow.site import Site
from bundlescan.ir.functions import Function
from bundlescan.rulebook import Rulebook


def is_only_logged(site: Site, rules: Rulebook) -> bool:
    is_logged = type(site.value) is str and _is_in_a_log_call(site.offset, site.frame.function, rules)
    if is_logged:
        dismiss(site.frame, site.offset, site.option, Dismissal.LOGGED)
    return is_logged


def _is_in_a_log_call(offset: int, function: Function, rules: Rulebook) -> bool:
    logs = [
        act.term for act in function.acts if act.kind == "call" and act.offset < offset and rules.means("log", act.name)
    ]
    return any(offset < call.end and call.slot in logs for call in function.calls)
