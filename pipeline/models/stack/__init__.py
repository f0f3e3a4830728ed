"""A stacked ensemble of linear models and trees over several views of the text."""

from pipeline.models.stack.boosted_terms import BoostedTerms
from pipeline.models.stack.radial_ridge import RadialRidge
from pipeline.models.stack.stack import Stack
from pipeline.models.stack.weighted_svm import WeightedSVM

__all__ = ["BoostedTerms", "RadialRidge", "Stack", "WeightedSVM"]
