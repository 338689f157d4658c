"""Plays an entry point in the abstract, against a model that never stops asking for tools.

Numbers, lists and the package's own objects are real. What the caller, the model and dependencies give stands for any
value. Nothing is executed: there is no input or output, and each run has a fixed number of steps.
"""
