"""A bound on the steps that are spent on one question, such as what a fallback comes to.

An option passes through a few dozen calls at most. In a compiler or a parser every function leads to all the others,
and there the rest of an answer is unknown.
"""

MOST_STEPS = 10_000
STEPS_PER_RELEASE = 2_500_000
MOST_FUNCTIONS = 18_000
"""A release with more in one module, as a compiler has, would run out anyway, so it starts that way."""
FEWEST_STEPS = 100
"""For each question, once a release has had its steps."""


class Budget:
    """Each frame and each substitution is given one, and a step is one value substituted or one call looked into."""

    __slots__ = ("allowance", "left", "spent")

    def __init__(self) -> None:
        self.start_release()

    def start_release(self, functions: int = 0) -> None:
        """`functions` counts those of its largest module."""
        self.spent = 0 if functions < MOST_FUNCTIONS else STEPS_PER_RELEASE + 1
        self.allowance = self.left = FEWEST_STEPS if self.is_strained else MOST_STEPS

    @property
    def is_strained(self) -> bool:
        return self.spent > STEPS_PER_RELEASE

    def renew(self) -> None:
        """Starts the next question."""
        if self.left != self.allowance:
            self.spent += self.allowance - self.left
            self.left = self.allowance = FEWEST_STEPS if self.is_strained else MOST_STEPS
