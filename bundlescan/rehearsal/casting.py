"""Gives an option the package's own class, where the caller would pass an instance of one: `Runner({ agent })`."""

from collections.abc import Mapping
from typing import NamedTuple

from bundlescan.modules.module import Module
from bundlescan.rehearsal.vocabulary import Vocabulary
from bundlescan.rulebook.fact_rules import words_of


class Offered(NamedTuple):
    """A class that the package exports."""

    module: Module
    methods: frozenset[str]


def class_for(vocabulary: Vocabulary, classes: Mapping[str, Offered], option: str, method: str) -> str | None:
    """One that is named after the option and has the method that is called on it. The plainest comes first."""
    wanted, ranked = words_of(option), []
    for name, offered in classes.items():
        words = words_of(name)
        if (not method or method in offered.methods) and f" {words}".endswith(f" {wanted}"):
            prefix = words.removesuffix(wanted).strip()
            if not prefix or "plain-class" in vocabulary.meanings(prefix):
                ranked.append((not prefix, name))
    return min(ranked)[1] if ranked else None
