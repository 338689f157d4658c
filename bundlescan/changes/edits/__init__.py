"""The changes in code that no fact explains. docs/edits.md follows one through these modules."""
