"""How a model that an earlier release saved becomes one of today's, once, as it is loaded.

When a stored class's attributes change, raise FORMAT_VERSION and add an upgrade. A new constructor
argument needs none: an older model gets its default.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from inspect import signature
from pkgutil import resolve_name
from typing import Any

from pipeline.persistence.stored_types import PLACES, stored_name
from pipeline.text.vocabulary import Vocabulary

Upgrade = Callable[[dict[str, Any]], object]


def _renaming(**new_names: str) -> Upgrade:
    def rename(attributes: dict[str, Any]) -> None:
        for old in new_names.keys() & attributes.keys():
            attributes[new_names[old]] = attributes.pop(old)

    return rename


def _vocabulary_from(old: str) -> Upgrade:
    """Every term was readable: in a list, or as the keys of a dict, in the columns' order."""
    return lambda attributes: attributes.update(
        vocabulary_=Vocabulary(list(attributes.pop(old, ())))
    )


def _with(**values: Any) -> Upgrade:
    return lambda attributes: attributes.update(values)


# By stored name, and by the format that a change first appeared in: a function that edits the
# attributes of an object from the format before.
UPGRADES: dict[str, dict[int, Upgrade]] = {
    "abstention": {3: _renaming(familiarity="ood_scorer", strangest="ood_quantiles")},
    "classifier": {3: _renaming(lesson="self_training")},
    "encoder_reader": {3: _with(trims=True)},
    "encoder_view": {3: _with(windows=1, windows_=1, fade=False, fade_=False)},
    "fine_tuned_encoder": {3: _with(windows=1, windows_=1, fade=False, fade_=False)},
    "frozen_encoder": {3: _with(windows=1, fade=False)},
    "featurizer": {3: _vocabulary_from("terms_")},
    "ngram_view": {3: _with(fold="lower")},
    "provenance": {3: _with(hashed_by_word=False)},
    "shared_words": {3: _vocabulary_from("column_of_")},
    "tokenizer": {
        2: lambda attributes: attributes.setdefault("emoji", False),
        3: _with(fold="lower"),
    },
}

# Format 1 named a class by its module and its name in Python. The names alone tell them apart.
_FORMAT_1_NAMES = {
    "BoostedTerms": "boosted_terms",
    "C45Tree": "c45_tree",
    "Combiner": "combiner",
    "DeepRectifierNetwork": "rectifier_network",
    "DocumentView": "document_view",
    "EmbeddingView": "embedding_view",
    "Featurizer": "featurizer",
    "GaussianNaiveBayes": "gaussian_naive_bayes",
    "GaussianThreeLayerBayes": "gaussian_bayes",
    "LibSVM": "libsvm",
    "LinearSVM": "linear_svm",
    "Majority": "majority",
    "MaxEnt": "maxent",
    "Member": "member",
    "Members": "members",
    "NaiveBayes": "naive_bayes",
    "NgramView": "ngram_view",
    "OneVsRest": "one_vs_rest",
    "PooledRegression": "pooled_regression",
    "ProductOfSumsBayes": "product_of_sums",
    "RadialRidge": "radial_ridge",
    "SMO": "smo",
    "SigmoidNetwork": "sigmoid_network",
    "Stack": "stack",
    "TermView": "term_view",
    "ThreeLayerBayes": "sum_of_products",
    "Tokenizer": "tokenizer",
    "WeightedSVM": "weighted_svm",
}


def place_of(saved: str, version: int) -> str:
    """Today's "module:Class" for a stored name. Any other class stays where it was saved."""
    module, _, attribute = saved.partition(":")
    if version == 1 and module.startswith("pipeline."):
        saved = _FORMAT_1_NAMES.get(attribute, saved)
    return PLACES.get(saved, saved)


def stored_class(saved: str, version: int) -> Any:
    return resolve_name(place_of(saved, version))


def bring_up_to_date(instance: Any, version: int) -> None:
    """Upgrade a loaded object of one of these classes, or of a user's subclass of one."""
    for cls in type(instance).__mro__:
        if name := stored_name(cls.__module__, cls.__name__):
            for since, upgrade in sorted(UPGRADES.get(name, {}).items()):
                if since > version:
                    upgrade(vars(instance))
            for key, default in _defaults(cls).items():
                vars(instance).setdefault(key, default)


def _defaults(cls: type) -> dict[str, Any]:
    arguments = signature(cls).parameters.values()
    defaults = {each.name: each.default for each in arguments if each.default is not each.empty}
    for field in fields(cls) if is_dataclass(cls) else ():
        if callable(field.default_factory):
            defaults[field.name] = field.default_factory()
    return defaults


def with_header(state: Any) -> dict[str, Any]:
    """Format 1's state.json had none, and held a classifier as the bare dict of its attributes."""
    if isinstance(state, dict) and "format_version" in state:
        return state
    is_dict = isinstance(state, dict) and state["kind"] == "dict"
    keys = {key for key, _ in state["items"]} if is_dict else set()
    if {"estimator", "tokenizer"} <= keys:
        state = {"kind": "ours", "class": "classifier", "state": state}
    return {"format_version": 1, "value": state}
