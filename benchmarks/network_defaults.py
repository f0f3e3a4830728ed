"""Compare the networks' defaults with alternatives, on validation documents alone.

The training side of the Reuters top 10 (`holdout`, seed 0) is cut into three folds. Terms, weights
and models are refitted without the fold that is scored. The test side plays no part.
"""

import argparse
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.inputs import features
from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus
from pipeline.corpora.splits import kfold
from pipeline.models.linear import LibSVM
from pipeline.models.network import DeepRectifierNetwork, SigmoidNetwork
from pipeline.text.counts import Counts, count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer

FOLDS = 3
FAMILIES = {"libsvm": LibSVM, "drn": DeepRectifierNetwork, "ann": SigmoidNetwork}


@dataclass
class Variant:
    """Changes to the default model on plain words."""

    terms: dict[str, Any] = field(default_factory=dict)
    model: dict[str, Any] = field(default_factory=dict)
    initialisation: dict[str, float] = field(default_factory=dict)
    tokenizer: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        changes = self.terms | self.model | self.initialisation | self.tokenizer
        return ", ".join(f"`{key}={value}`" for key, value in changes.items()) or "none"


NEWS = Variant(tokenizer={"stemmer": "english", "title_weight": 3})  # the corpus's default
VARIANTS = {
    "libsvm": [
        NEWS,
        Variant(),
        Variant(terms={"chi2_power": 0}),
        Variant(terms={"chi2_power": 0.5}),
        Variant(terms={"selection": "chi2"}),
        Variant(terms={"selection": "chi2", "chi2_power": 0}),
        Variant(terms={"sublinear_tf": False}),
        Variant(tokenizer={"stemmer": "english"}),
    ],
    "drn": [
        NEWS,
        Variant(),
        Variant(terms={"chi2_power": 0}),
        Variant(tokenizer={"stemmer": "english"}),
        Variant(initialisation={"first": 0.2}),
        Variant(model={"input_scale": 2.0}),
        Variant(model={"weight_decay": 0.01}),
        Variant(model={"l1_rescale": False}),
        Variant(model={"skip_below": 0}),
    ],
    "ann": [
        NEWS,
        Variant(),
        Variant(terms={"chi2_power": 0}),
        Variant(initialisation={"bias": 0.0}),
        Variant(model={"input_scale": 10.0}),
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=FAMILIES, help="default: all")
    arguments = parser.parse_args()
    print("| Model | Change | Micro-F1 | Macro-F1 | Lowest class |\n|---|---|---|---|---|")
    for name in [arguments.model] if arguments.model else FAMILIES:
        for variant in VARIANTS[name]:
            print(table_row(name, variant), flush=True)


def table_row(name: str, variant: Variant) -> str:
    outcomes = [validate(name, variant, fold) for fold in range(FOLDS)]
    true, predicted = map(np.concatenate, zip(*outcomes, strict=True))
    micro, each = (100 * f1_score(true, predicted, average=kind) for kind in ("micro", None))
    return f"| `{name}` | {variant} | {micro:.2f} | {each.mean():.2f} | {each.min():.1f} |"


def validate(name: str, variant: Variant, fold: int) -> tuple[np.ndarray, np.ndarray]:
    """The true and the predicted labels of one fold."""
    defaults = Composer().settings([f"model={name}", "tokenizer=words"])
    counts = counted(Tokenizer(**defaults.tokenizer.model_dump() | variant.tokenizer))
    labels = training_side().targets()
    train, validation = kfold(training_side(), FOLDS, fold)
    featurizer = Featurizer(**defaults.features.model_dump() | variant.terms)
    X = featurizer.fit(counts.rows(train), labels[train]).transform(counts)

    predicted = []
    for column, y in enumerate(labels.T):
        model: Any = FAMILIES[name](**variant.model)
        if name != "libsvm":
            model.random_state = 10 * fold + column
            model._initialisation = model._initialisation._replace(**variant.initialisation)
        predicted.append(model.fit(X[train], y[train]).predict(X[validation]))
    return labels[validation], np.column_stack(predicted)


@cache
def training_side() -> Corpus:
    return features([])[0]


@cache
def counted(tokenize: Tokenizer) -> Counts:
    return count_terms(tokenize(document.full_text) for document in training_side().documents)


if __name__ == "__main__":
    main()
