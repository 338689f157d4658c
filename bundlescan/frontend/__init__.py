"""Turns JavaScript into context-free summaries. No other stage of the analysis sees a syntax tree."""

JAVASCRIPT_SUFFIXES = (".js", ".mjs", ".cjs")
TYPESCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts")


def is_javascript(path: str) -> bool:
    return path.endswith(JAVASCRIPT_SUFFIXES)


def is_script(path: str) -> bool:
    """JavaScript, or what a compiler makes JavaScript of. A file of declarations holds no code."""
    is_declaration = path.endswith((".d.ts", ".d.mts", ".d.cts"))
    return path.endswith((*JAVASCRIPT_SUFFIXES, ".jsx", *TYPESCRIPT_SUFFIXES)) and not is_declaration
