"""What a fitted model has to tell: its steps, curves, choices, trees and hidden nodes."""

from collections.abc import Iterator
from typing import Any

from pipeline.classifier.classifier import Classifier
from pipeline.evaluation.metrics import metric_name
from pipeline.models.one_vs_rest import OneVsRest

TERMS_PER_NODE = 10


def fitted_parts(classifier: Classifier) -> dict[str, Any]:
    """Each one-vs-rest estimator under its class, or the only estimator under ""."""
    if isinstance(classifier.estimator, OneVsRest):
        return dict(zip(classifier.classes, classifier.estimator.estimators_, strict=True))
    return {"": classifier.estimator}


def training_record(classifier: Classifier) -> dict[str, Any]:
    parts = fitted_parts(classifier)
    steps = [part.n_steps_ for part in parts.values() if hasattr(part, "n_steps_")]
    return {
        "sgd_steps": int(sum(steps)) if steps else None,
        "history": {
            name: [{key: float(value) for key, value in row.items()} for row in part.history_]
            for name, part in parts.items()
            if getattr(part, "history_", None)
        },
        "chosen": {
            per_class(key, name): str(value)
            for name, part in parts.items()
            for key, value in getattr(part, "chosen_", {}).items()
        },
    }


def per_class(key: str, name: str) -> str:
    return f"{key}/{metric_name(name)}" if name else key


def readable_forms(classifier: Classifier) -> dict[str, str]:
    """File names and texts that show the model in its own terms."""
    if classifier.featurizer is None:
        return {}
    texts = {"tree.txt": _trees(classifier), "hidden_nodes.txt": _hidden_nodes(classifier)}
    return {file: text + "\n" for file, lines in texts.items() if (text := "\n".join(lines))}


def _offering(classifier: Classifier, method: str) -> Iterator[tuple[Any, list[str], list[str]]]:
    assert classifier.featurizer
    for name, part in fitted_parts(classifier).items():
        if hasattr(part, method):
            classes = [f"not {name}", name] if name else classifier.classes
            yield getattr(part, method), classifier.featurizer.terms_, classes


def _trees(classifier: Classifier) -> Iterator[str]:
    for export_text, terms, classes in _offering(classifier, "export_text"):
        yield export_text(terms, classes) + "\n"


def _hidden_nodes(classifier: Classifier) -> Iterator[str]:
    for top_terms, terms, classes in _offering(classifier, "top_terms"):
        for number, nodes in top_terms(terms, TERMS_PER_NODE).items():
            yield classes[number]
            yield from (f"  {node}: {', '.join(words)}" for node, words in enumerate(nodes, 1))
