"""Turns JavaScript into context-free summaries. No other stage of the analysis sees a syntax tree."""

JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")


def is_javascript(path: str) -> bool:
    return path.endswith(JAVASCRIPT_SUFFIXES)
