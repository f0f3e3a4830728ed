"""One contract, held against every model in conf/."""

import numpy as np
import pytest

from pipeline.persistence.storage import load_classifier, save_classifier
from pipeline.training.describe import readable_forms
from tests.classifier.families import MODELS, TEXTS, fit_tiny
from tests.documents import noisy_tickets, training_of
from tests.support import KEYWORD, tickets

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_learns_saves_and_explains(name, multilabel, tmp_path):
    fitted = fit_tiny(name, multilabel)
    save_classifier(fitted, tmp_path)
    loaded = load_classifier(tmp_path, n_jobs=2)
    assert {file.suffix for file in tmp_path.rglob("*.*")} == {".json", ".safetensors"}
    assert not any("pipeline" in file.read_text() for file in tmp_path.rglob("*.json"))

    scores = fitted.scores(TEXTS).to_numpy()
    assert np.isfinite(scores).all()
    np.testing.assert_array_equal(loaded.scores(TEXTS), scores)
    np.testing.assert_array_equal(loaded.scores(TEXTS[1]), scores[1:2])
    assert loaded.predict([]) == []
    if name == "majority":
        return

    texts, labels = zip(*tickets(40, multilabel, seed=1), strict=True)
    assert np.mean([a == b for a, b in zip(loaded.predict(texts), labels, strict=True)]) >= 0.9
    # A tree needs no word for the last class: it is what is left when the others are absent.
    planted = [
        [term for term, _ in loaded.explain(f"help today {word} order team")[label][:1]] == [word]
        for label, word in KEYWORD.items()
    ]
    assert sum(planted) >= (2 if name == "j48" and not multilabel else 3)


def test_one_network_can_serve_every_label():
    classifier = fit_tiny("drn", True, "model.shared=true")
    assert type(classifier.estimator).__name__ == "DeepRectifierNetwork"
    assert classifier.predict("help parcel today invoice order team") == [["billing", "shipping"]]


def test_trees_and_hidden_nodes_are_shown_in_words():
    for name, multilabel, file in [("j48", True, "tree.txt"), ("bayes", False, "hidden_nodes.txt")]:
        classifier = fit_tiny(name, multilabel)
        assert (
            "invoice" in readable_forms(classifier, training_of(classifier, noisy_tickets(5)))[file]
        )
