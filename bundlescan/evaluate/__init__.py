"""Evaluates summaries symbolically: what a name or an expression holds, in terms of what the caller gives."""
