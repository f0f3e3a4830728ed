"""What a fitted model has to tell: its steps, curves, choices, trees and hidden nodes."""

from typing import Any

from pipeline.classifier.classifier import Classifier
from pipeline.evaluation.metrics import metric_name
from pipeline.models.base.protocol import Abilities, abilities
from pipeline.models.one_vs_rest import OneVsRest

TERMS_PER_NODE = 10
RULES = {
    "own": "the model's own decisions",
    "shared": "one threshold for all classes, chosen on held-out documents",
    "per_class": "a threshold for each class, chosen on held-out documents",
    "tuned": "each class's tuned threshold",
}


def fitted_parts(classifier: Classifier) -> dict[str, Abilities]:
    """Of each one-vs-rest estimator under its class, or of the only estimator under ""."""
    if isinstance(classifier.estimator, OneVsRest):
        return dict(
            zip(classifier.classes, map(abilities, classifier.estimator.estimators_), strict=True)
        )
    return {"": abilities(classifier.estimator)}


def training_record(classifier: Classifier) -> dict[str, Any]:
    parts = fitted_parts(classifier)
    return {
        "sgd_steps": int(sum(part.n_steps_ for part in parts.values())),
        "history": {
            name: [{key: float(value) for key, value in row.items()} for row in part.history_]
            for name, part in parts.items()
            if part.history_
        },
        "chosen": {
            per_class(key, name): str(value)
            for name, part in parts.items()
            for key, value in part.chosen_.items()
        }
        | (classifier.self_training.chosen if classifier.self_training else {})
        | _rule_tags(classifier),
    }


def _rule_tags(classifier: Classifier) -> dict[str, str]:
    if not classifier.decision_rule:
        return {}
    return {
        "decision_rule": classifier.decision_rule,
        "always_labelled": str(classifier.always_labelled),
    }


def rule_in_words(classifier: Classifier) -> str:
    rule = RULES[classifier.decision_rule or "own"]
    if not classifier.always_labelled:
        return f"Labels are given by {rule}."
    return f"Labels are given by {rule}. A document that would get none gets its likeliest."


def per_class(key: str, name: str) -> str:
    return f"{key}/{metric_name(name)}" if name else key


def readable_forms(classifier: Classifier) -> dict[str, str]:
    """File names and texts that show the model in its own terms. Rare terms have no words."""
    if classifier.featurizer is None:
        return {}
    terms, trees, nodes = classifier.featurizer.vocabulary_.names(), [], []
    for name, part in fitted_parts(classifier).items():
        classes = [f"not {name}", name] if name else classifier.classes
        if part.export_text:
            trees.append(part.export_text(terms, classes) + "\n")
        if part.top_terms:
            for number, listing in part.top_terms(terms, TERMS_PER_NODE).items():
                nodes.append(classes[number])
                nodes += (f"  {node}: {', '.join(words)}" for node, words in enumerate(listing, 1))
    texts = {"tree.txt": trees, "hidden_nodes.txt": nodes}
    return {file: "\n".join(lines) + "\n" for file, lines in texts.items() if lines}
