"""A bound on the steps that are spent on one question, such as what a fallback comes to.

An option passes through a few dozen calls at most. In a compiler or a parser every function leads to all the others,
and there the rest of an answer is unknown.
"""

MOST_STEPS = 20_000
FEWEST_STEPS = 300


class Effort:
    __slots__ = ("allowance", "left")

    def __init__(self) -> None:
        self.allowance = self.left = MOST_STEPS

    def start_release(self) -> None:
        self.allowance = self.left = MOST_STEPS

    def renew(self) -> None:
        """Each question that runs out leaves less for the next, so that a whole release is bounded too."""
        if self.left < 0:
            self.allowance = max(self.allowance * 9 // 10, FEWEST_STEPS)
        self.left = self.allowance


EFFORT = Effort()
