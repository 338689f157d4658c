"""Validation schemas, as far as their defaults go. Library rules say which role each function and method has."""

from bundlescan.evaluate.schemas.calls import Check, FieldSchema, Outcome, Schema, in_role, schema_function
from bundlescan.evaluate.schemas.traits import Traits, defaults_in, from_json_schema, is_json_schema, parsed, traits_of

__all__ = [
    "Check",
    "FieldSchema",
    "Outcome",
    "Schema",
    "Traits",
    "defaults_in",
    "from_json_schema",
    "in_role",
    "is_json_schema",
    "parsed",
    "schema_function",
    "traits_of",
]
