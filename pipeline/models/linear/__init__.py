"""Linear baselines. They fit through scikit-learn and keep only the coefficients."""

from pipeline.models.linear.pairwise import SMO, LibSVM
from pipeline.models.linear.regularized import LinearSVM, MaxEnt

__all__ = ["SMO", "LibSVM", "LinearSVM", "MaxEnt"]
