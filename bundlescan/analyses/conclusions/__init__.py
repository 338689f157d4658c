"""What is concluded about one function or object."""

from bundlescan.analyses.conclusions.conclusion import Conclusion
from bundlescan.analyses.conclusions.defaults import defaults_of, handoffs_of, leaves
from bundlescan.analyses.conclusions.loops import loops_of

__all__ = ["Conclusion", "defaults_of", "handoffs_of", "leaves", "loops_of"]
