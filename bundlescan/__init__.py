"""Finds the defaults in published JavaScript, and gates dependency bumps on their drift."""
