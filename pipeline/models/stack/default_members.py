"""The members of `Stack()`. conf/model/stack.yaml lists the same ones."""

from typing import Any

from pipeline.models.bayes.naive import NaiveBayes
from pipeline.models.stack.boosted_terms import BoostedTerms
from pipeline.models.stack.weighted_svm import WeightedSVM


def default_members() -> dict[str, dict[str, Any]]:
    words = {"longest": 1, "lead": 3.0}
    stems = {"prefix": 5, "lead": 3.0}
    phrases = {
        "longest": 3,
        "gap": 2,
        "prefix": 6,
        "binary": True,
        "digits": True,
        "punctuation": True,
    }
    title = {"part": "title", "unit": "characters", "shortest": 3, "longest": 5, "lead": 3.0}
    opening = {"part": "opening", "gap": 3, "lowercase": False, "lead": 10.0, "lead_span": 2.0}
    members: dict[str, tuple[Any, dict[str, Any]]] = {
        "words": (WeightedSVM(bayes_power=0.0), words),
        "bayes": (NaiveBayes(alpha=0.02), words),
        "stems": (WeightedSVM(), stems),
        "trees": (BoostedTerms(), stems),
        "phrases": (WeightedSVM(bayes_power=1.0, balance=0.0), phrases),
        "keywords": (
            WeightedSVM(bayes_power=1.0, balance=0.0, sparse_rounds=2),
            {"longest": 1, "binary": True},
        ),
        "title": (WeightedSVM(bayes_power=0.25), title),
        "opening": (WeightedSVM(bayes_power=0.0), opening),
        "closing": (WeightedSVM(), {"part": "closing"}),
    }
    return {
        name: {"estimator": estimator, "input": {"weighting": "ngrams", **view}}
        for name, (estimator, view) in members.items()
    }
