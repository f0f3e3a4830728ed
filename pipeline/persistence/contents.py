"""What a classifier's folder tells of its training documents, for whoever means to share it."""

from pipeline.classifier.classifier import Classifier
from pipeline.persistence.paths import plugin_paths
from pipeline.persistence.stored_types import is_a
from pipeline.persistence.sub_estimators import foreign_objects, held_objects
from pipeline.text.features import Featurizer
from pipeline.text.vocabulary import Vocabulary


def what_it_holds(classifier: Classifier) -> list[str]:
    """Plain sentences about the folder of a classifier that this release has fitted."""
    parts = held_objects(classifier)
    vocabularies = [part for part in parts if isinstance(part, Vocabulary)]
    lines = ["It holds the names of the classes and of the training file's columns."]
    if classifier.class_list.descriptions or classifier.class_list.also:
        lines.append("It holds the class file, with its descriptions and other labels.")
    if readable := len({term for each in vocabularies for term in each.terms}):
        lines.append(
            f"It holds readable terms, {readable:,} in all, that each occur in at least three "
            "unrelated training documents. Copies, near-copies and one group's documents count "
            "as one."
        )
    if any(len(each.hashes) for each in vocabularies) or _has(parts, "ngram_view"):
        lines.append(
            "It holds other words and phrases of the training texts as short hashes. These can't "
            "be read, but someone who guesses a word or a phrase can check the guess."
        )
    if any(len(part.ngrams_) for part in parts if isinstance(part, Featurizer)):
        lines.append(
            "It holds hashes of runs of up to five characters, from which someone could piece "
            "together a rare word. Of anything with a digit or an @, it holds only the runs that "
            "three unrelated documents share, or that a plain word has too."
        )
    if classifier.column_encoder:
        lines.append(
            "It holds those categories of its columns that three unrelated training documents "
            "share, and rounded boundaries between their numbers."
        )
    if classifier.provenance and classifier.tokenizer:
        lines.append(
            "It holds a hash and a min-hash fingerprint of each labelled training text. They tell "
            "whether a given text, or a near-copy of it, was in training. For each class, it "
            "counts the texts that hold a word, by the word's hash, if at least three do."
        )
    if classifier.provenance and classifier.provenance.confusions:
        lines.append("It holds held-out documents' classes and probabilities, without their texts.")
    if _has(parts, "nearest_texts", "kernel_head", "radial_ridge"):
        lines.append(
            "It holds the vectors of training texts, from which much of a text can be rebuilt."
        )
    if _has(parts, "fine_tuned_encoder"):
        lines.append("It holds an encoder that was trained on the texts, and may remember some.")
    if foreign := sorted({type(part).__name__ for part in foreign_objects(classifier.estimator)}):
        lines.append(
            f"It holds a plug-in's own state ({', '.join(foreign)}), which topicbench can't vouch "
            "for. A plug-in that reads texts may keep them, or every word in them."
        )
    if paths := sorted(plugin_paths(classifier.estimator)):
        lines.append(f"The plug-in keeps a path of this machine in {', '.join(paths)}.")
    return lines


def _has(parts: list[object], *kinds: str) -> bool:
    return any(is_a(part, *kinds) for part in parts)
