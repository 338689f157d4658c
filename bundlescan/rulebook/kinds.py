"""Every kind of rule that a file can hold."""

from bundlescan.rulebook.code_rules import CallRule, DefaultRule, EditRule, HelperRule, PatternRule, ProjectRule
from bundlescan.rulebook.fact_rules import HazardRule, WatchRule, WordsRule
from bundlescan.rulebook.library_rules import LibraryRule

AnyRule = (
    PatternRule
    | HelperRule
    | CallRule
    | LibraryRule
    | DefaultRule
    | EditRule
    | ProjectRule
    | WordsRule
    | WatchRule
    | HazardRule
)
