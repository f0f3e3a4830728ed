"""What a fitted model has to tell: its steps, curves, choices, trees and hidden nodes."""

from dataclasses import replace
from typing import Any

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.classifier.word_profile import MOST_TEXTS, WordProfile
from pipeline.evaluation.metrics import metric_name
from pipeline.evaluation.predictions import EXCERPT_LENGTH
from pipeline.models.base.protocol import Abilities, abilities
from pipeline.models.one_vs_rest import OneVsRest
from pipeline.splitting.groups import joined
from pipeline.text.characters import count_ngrams, ngram_hashes, spelled_ngrams
from pipeline.text.columns import ColumnEncoder
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer
from pipeline.text.vocabulary import FEWEST_FOR_READABLE, unrelated_documents
from pipeline.text.words import normalise, written_words
from pipeline.training.dataset import Dataset
from pipeline.training.folds import units

TERMS_PER_NODE = 10
FEWEST_FOR_A_WORD = 4  # characters in an n-gram; a shorter one lies in too many words
MOST_FOR_NAMES = 10_000  # documents
MOST_FOR_OVERVIEW = 10_000  # documents
TYPICAL = (0.1, 0.4, 0.7)  # places in a class, surest first; the very surest only echo its name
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
    columns = classifier.column_encoder.columns if classifier.column_encoder else []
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
        | _rule_tags(classifier)
        | {f"column/{metric_name(it.name)}": it.in_words() for it in columns},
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


def columns_in_words(encoder: ColumnEncoder) -> str:
    read = [f"{it.name} as {it.in_words()}" for it in encoder.columns if it.weight]
    line = f"Beside the text, it reads {', '.join(read) or 'no column'}."
    if unused := [it.name for it in encoder.columns if not it.weight]:
        line += f" These said nothing of held-out labels, and are not used: {', '.join(unused)}."
    return line


def class_overview(classifier: Classifier, texts: list[str]) -> dict[str, dict[str, Any]]:
    """For each class, the share of the texts that get it, and a few of them."""
    texts = texts[:: len(texts) // MOST_FOR_OVERVIEW + 1]
    answers, overview = classifier.answer(texts), {}
    for name, chosen, scores in zip(
        answers.classes, answers.chosen.T, answers.scores.T, strict=True
    ):
        surest = np.flatnonzero(chosen)[np.argsort(-scores[chosen], kind="stable")]
        places = sorted({int(place * len(surest)) for place in TYPICAL if len(surest)})
        typical = [texts[surest[place]][:EXCERPT_LENGTH] for place in places]
        overview[name] = {"share": float(chosen.mean()), "texts": typical}
    return overview


def per_class(key: str, name: str) -> str:
    return f"{key}/{metric_name(name)}" if name else key


def readable_forms(classifier: Classifier, training: Dataset) -> dict[str, str]:
    """File names and texts that show the model in its own terms. Rare terms have no words."""
    parts = fitted_parts(classifier)
    if not (classifier.tokenizer and classifier.featurizer and training):
        return {}
    if not any(part.export_text or part.top_terms for part in parts.values()):
        return {}
    has_tree = any(part.export_text for part in parts.values())
    some = training.rows(np.arange(0, len(training), len(training) // MOST_FOR_NAMES + 1))
    names, words = _column_names(classifier.tokenizer, classifier.featurizer, some, has_tree)
    names += classifier.column_encoder.feature_names() if classifier.column_encoder else []
    words += [""] * (len(names) - len(words))
    trees, nodes = [], []
    for name, part in parts.items():
        classes = [f"not {name}", name] if name else classifier.classes
        if part.export_text:
            trees.append(part.export_text(names, classes) + "\n")
        if part.top_terms:
            # Many n-grams stand for one word, and others for none.
            asked = TERMS_PER_NODE * (30 if len(classifier.featurizer.ngrams_) else 1)
            for number, listing in part.top_terms(words, asked).items():
                nodes.append(classes[number])
                for node, terms in enumerate(listing, 1):
                    shown = list(filter(None, dict.fromkeys(terms)))[:TERMS_PER_NODE]
                    nodes.append(f"  {node}: {', '.join(shown)}")
    texts = {"tree.txt": trees, "hidden_nodes.txt": nodes}
    return {file: "\n".join(lines) + "\n" for file, lines in texts.items() if lines}


def _column_names(
    tokenizer: Tokenizer, featurizer: Featurizer, training: Dataset, has_tree: bool
) -> tuple[list[str], list[str]]:
    """Each column's name, and the whole words that it stands for, as the documents spell them."""
    hashes, vocabulary = featurizer.ngrams_.tolist(), featurizer.vocabulary_
    if not hashes and all(map(str.isascii, training.corpus.texts)):
        return vocabulary.names(), vocabulary.names()
    spelling = {normalise(word, tokenizer.fold): word for word in _common_words(training)}
    names = [
        " ".join(spelling.get(it, it) for it in name.split(" ")) for name in vocabulary.names()
    ]
    words = names[: len(vocabulary.terms)] + [""] * len(vocabulary.hashes) if hashes else [*names]
    holders = {
        hashed: (ngram, spelling[word])
        for word in (spelling if hashes else ())
        for hashed, ngram in spelled_ngrams(word).items()
    }
    common = _common_ngrams(tokenizer, training) if hashes and has_tree else {}
    for number, hashed in enumerate(hashes, 1):
        ngram, word = holders.get(hashed, (common.get(hashed, ""), ""))
        name = f'"{ngram}"' if ngram else f"(rare characters {number})"
        names.append(f"{name} as in {word}" if word else name)
        words.append(word if len(ngram) >= FEWEST_FOR_A_WORD else "")
    return names, words


def _common_words(training: Dataset) -> list[str]:
    """Those that may be shown, with the commonest last."""
    counts = count_terms(map(written_words, training.corpus.texts))
    spread = unrelated_documents(counts.matrix, _related(training))
    order = np.argsort(spread, kind="stable")
    return [counts.terms[at] for at in order[spread[order] >= FEWEST_FOR_READABLE]]


def _common_ngrams(tokenizer: Tokenizer, training: Dataset) -> dict[int, str]:
    """Those that may be shown, by their hashes."""
    pieces = count_terms(map(tokenizer.pieces, training.corpus.texts))
    hashes = ngram_hashes(pieces.terms)
    ngrams = count_ngrams(pieces.terms, hashes)
    spread = unrelated_documents(pieces.matrix @ ngrams, _related(training))
    common = np.flatnonzero(spread >= FEWEST_FOR_READABLE)
    by_ngram, spelled = ngrams.tocsc(), dict[int, str]()
    for at in np.unique(by_ngram.indices[by_ngram.indptr[common]]):  # a piece that holds each
        spelled |= spelled_ngrams(pieces.terms[at])
    return {hashed: spelled[hashed] for hashed in hashes[common].tolist()}


def _related(training: Dataset) -> np.ndarray:
    return joined(training.corpus.groups(), training.near_copies)


def with_word_profile(
    classifier: Classifier, training: Dataset, pool: Dataset | None
) -> Classifier:
    """A few labelled texts say little of what is usual, so a pool joins them with its answers."""
    if not (classifier.tokenizer and classifier.provenance):
        return classifier
    texts, true = training.corpus.texts, training.corpus.targets(classifier.classes)
    groups = units(training) if training else np.arange(0)
    read = classifier.self_training.read if classifier.self_training else 0
    if pool and (more := min(read, MOST_TEXTS - len(texts), len(pool))) > 0:
        some = pool.rows(np.arange(more))
        texts, groups = texts + some.corpus.texts, np.r_[groups, -1 - units(some)]
        true = np.vstack([true, classifier.answer(some.corpus.inputs).chosen])
    words = WordProfile.of(texts, true, groups) if texts else None
    return replace(classifier, provenance=replace(classifier.provenance, words=words))
