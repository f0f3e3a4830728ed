"""Tables, plots and the HTML page, from tracked runs. Matplotlib and Jinja load on first use."""

from pipeline.evaluation.comparison import Comparison, compare
from pipeline.report.printing import print_comparisons, print_paper
from pipeline.report.writing import plot_sweeps, write_report

__all__ = [
    "Comparison",
    "compare",
    "plot_sweeps",
    "print_comparisons",
    "print_paper",
    "write_report",
]
