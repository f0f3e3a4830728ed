"""Naive Bayes, and the three-layer Bayesian classifiers of Carlos and Rakshit (2016)."""

from pipeline.models.bayes.conditional import ConditionalBayes
from pipeline.models.bayes.gaussian import GaussianThreeLayerBayes
from pipeline.models.bayes.naive import GaussianNaiveBayes, NaiveBayes
from pipeline.models.bayes.product_of_sums import ProductOfSumsBayes
from pipeline.models.bayes.sum_of_products import ThreeLayerBayes

__all__ = [
    "ConditionalBayes",
    "GaussianNaiveBayes",
    "GaussianThreeLayerBayes",
    "NaiveBayes",
    "ProductOfSumsBayes",
    "ThreeLayerBayes",
]
