"""Follows options through calls, so that a default belongs to each function that passes its option on."""
