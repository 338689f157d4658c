"""Recognises a fact in another analysis, where its id may be spelt under another of its owner's names."""

from bundlescan.model.facts import EntryPoint, Finding


def names(owned: Finding | EntryPoint) -> set[str]:
    return {owned.owner, *owned.aliases}


def is_same_fact(one: Finding, other: Finding) -> bool:
    if one.kind != other.kind or names(one).isdisjoint(names(other)):
        return False
    if one.position is not None and other.position is not None:
        return one.position == other.position
    return one.kind != "default" or one.option == other.option
