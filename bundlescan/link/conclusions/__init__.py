"""What is concluded about one function or object."""

from bundlescan.link.conclusions.conclusion import Conclusion
from bundlescan.link.conclusions.defaults import defaults_of, handoffs_of, leaves
from bundlescan.link.conclusions.loops import loops_of

__all__ = ["Conclusion", "defaults_of", "handoffs_of", "leaves", "loops_of"]
