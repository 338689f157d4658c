"""Releases as npm would install them: configuration, registry, integrity and archives."""
