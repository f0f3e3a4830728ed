"""With labels drawn at random, a model can do well on validation only by having seen the text."""

import numpy as np
import pytest

from pipeline.corpora.document import Corpus, Document
from pipeline.splitting import folds
from tests.classifier.families import MODELS, fit_corpus

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
COPIES = 4
WITHOUT_VALIDATION = {"bayes_cond", "j48", "libsvm", "majority", "smo"}


def noise(multilabel, count):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("bcdfgkpt"), 6)) for _ in range(300)]
    texts = [" ".join(random.choice(words, 12)) for _ in range(count)]
    labels = random.choice(["a", "b"], count).tolist()
    originals = random.permutation(np.repeat(range(count), COPIES))
    documents = [
        Document("", texts[k].upper() if row % 2 else texts[k], (labels[k],))
        for row, k in enumerate(originals)
    ]
    return Corpus(documents, multilabel), originals


@pytest.mark.slow
@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("name", sorted(set(MODELS) - WITHOUT_VALIDATION))
def test_every_inner_fold_is_made_of_whole_texts(name, multilabel, monkeypatch):
    (corpus, originals), seen, init = noise(multilabel, 60), [], folds.Grouped.__init__

    def note(self, y, groups):
        seen.append(groups)
        init(self, y, groups)

    monkeypatch.setattr(folds.Grouped, "__init__", note)
    fit_corpus(name, corpus)
    assert seen
    for groups in seen:
        assert len(set(zip(groups, originals, strict=True))) == len(set(groups)) == 60


def test_a_network_is_not_flattered_by_copies():
    network = fit_corpus("drn", noise(False, 300)[0], "model.validation_fraction=0.3").estimator
    assert network.history_[-1]["train_loss"] < 0.1
    assert min(row["validation_error"] for row in network.history_) > 0.3
