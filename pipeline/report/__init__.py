"""Tables, plots and the HTML page, from tracked runs."""

from pipeline.evaluation.comparison import Comparison, Entry, compare
from pipeline.evaluation.designs import Interval
from pipeline.report.printing import print_comparisons

__all__ = ["Comparison", "Entry", "Interval", "compare", "print_comparisons"]
