"""Finds the loops that call a model, and works out what they do."""
