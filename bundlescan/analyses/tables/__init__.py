"""A default that depends on a model or on another option, as rows of condition and value.

`model === "o1" ? 100 : 4`, `LIMITS[model] ?? 4` and a `switch` in a helper all give the same rows.
"""

from bundlescan.analyses.tables.rows import rows_of, tabulated

__all__ = ["rows_of", "tabulated"]
