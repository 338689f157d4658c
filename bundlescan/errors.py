"""The two ways a run goes wrong. Each message names the cause and, where there is one, the fix."""


class BundlescanError(Exception):
    exit_code: int


class UsageError(BundlescanError):
    """Wrong usage, config or rule, or a package or version that the user typed does not exist."""

    exit_code = 2


class UnavailableError(BundlescanError):
    """Something had to be fetched, verified or read and was not. Reports show it as a gap."""

    exit_code = 3
