"""Tiny classifiers of every family. As a script, saves the fixture of any family that has none."""

from pathlib import Path
from unittest.mock import patch

import numpy as np

from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus, Document
from pipeline.models.base import protocol
from pipeline.persistence.storage import save_classifier
from pipeline.persistence.stored_types import FORMAT_VERSION
from pipeline.utils.disk import write_json
from tests.documents import fit_documents
from tests.support import tickets

SAVED = Path(__file__).parent / "saved"
ENCODERS = ["embed", "finetune", "stack_embeddings"]  # tests/encoders holds these to the contract
TAUGHT = ["bayes_semi", "drn_semi", "embed_semi"]  # their twins' classes; see tests/few_labels
MODELS = [name for name in Composer().options("model") if name not in [*ENCODERS, *TAUGHT]]
STAND_IN = "_many_classes"
TEXTS = ["Please help, my invoice!", "urgent password problem", "parcel and invoice", "", "日本語"]


def fit_tiny(name, multilabel, *overrides):
    rows = tickets(90, multilabel)
    corpus = Corpus([Document("", text, tuple(labels)) for text, labels in rows], multilabel)
    return fit_corpus(name, corpus, *overrides)


def fit_corpus(name, corpus, *overrides):
    return fit_documents(name, corpus.documents, *overrides, multilabel=corpus.multilabel)


def fit_fixture(name, multilabel):
    with patch.object(protocol, "MANY_CLASSES", 1 if name.endswith(STAND_IN) else 150):
        return fit_tiny(name.removesuffix(STAND_IN), multilabel)


def save_fixture(classifier, folder):
    if not folder.exists():
        save_classifier(classifier, folder)
        scores = np.asarray(classifier.scores(TEXTS)).tolist()
        write_json(folder / "expected.json", [TEXTS, classifier.predict(TEXTS), scores])


if __name__ == "__main__":
    current = SAVED / f"v{FORMAT_VERSION}"
    for number, name in enumerate(name for name in MODELS if not name.endswith("_ps")):
        save_fixture(fit_tiny(name, multilabel=number % 2 == 0), current / name)
    for name in (f"svm{STAND_IN}", f"bayes{STAND_IN}"):
        save_fixture(fit_fixture(name, multilabel=True), current / name)
