"""What the user hands in: specs, lockfiles, git history and the config."""
