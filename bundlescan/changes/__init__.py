"""Facts across releases: their runs, their changes with the evidence on each, and the hazards."""
