"""What a shipped classifier is made of."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pipeline
from pipeline.classifier.abstention import confidence_of
from pipeline.classifier.out_of_distribution import NearestTexts, SharedWords
from pipeline.corpora.document import Corpus, Document
from pipeline.models import LinearSVM
from pipeline.models.base.linear_scores import linear_form_of
from pipeline.text.tokenizer import Tokenizer
from pipeline.training.dataset import Dataset
from pipeline.training.fit import fit
from pipeline.utils.disk import read_json
from tests.classifier.families import TEXTS, fit_corpus
from tests.documents import spec_for
from tests.support import tickets


def corpus_of(kind):
    rows = tickets(90, kind == "several")
    rows = [row for row in rows if kind != "two" or row[1] != ["login"]]
    return Corpus([Document("", text, tuple(labels)) for text, labels in rows], kind == "several")


@pytest.mark.parametrize("kind", ["two", "three", "several"])
@pytest.mark.parametrize("name", ["svm", "maxent", "naive_bayes", "libsvm", "smo", "bayes"])
def test_bare_weights_answer_as_their_model_does(name, kind):
    fitted = fit_corpus(name, corpus_of(kind))
    form = linear_form_of(fitted.estimator)
    assert (form is None) == (name == "bayes" or (name in ("libsvm", "smo") and kind == "three"))
    if form:
        light = replace(fitted, estimator=form)
        np.testing.assert_allclose(light.scores(TEXTS), fitted.scores(TEXTS), atol=1e-9)
        assert light.predict(TEXTS[:3]) == fitted.predict(TEXTS[:3])
        assert light.explain("an invoice today")["billing"][0][0] == "invoice"


def test_a_users_subclass_keeps_its_own_scoring():
    class Mine(LinearSVM):
        pass

    assert linear_form_of(Mine(C=1.0).fit(np.eye(2), [0, 1])) is None


def test_a_fold_that_lacks_a_class_gives_the_others_their_own_settings():
    corpus = corpus_of("several")
    whole, spec = fit_corpus("svm", corpus), spec_for("svm", corpus)
    for number, part in enumerate(whole.estimator.estimators_):
        part.chosen_ = {"C": 7.0 + number}
    rest = corpus.subset(np.flatnonzero(~corpus.targets()[:, 1]))
    fitted = fit(spec.as_fitted(whole), Dataset.of(rest, spec.tokenizer))
    assert [part.C for part in fitted.estimator.estimators_] == [7.0, 9.0]


def test_shared_words_against_the_plain_formula():
    texts, classes = ["a b c", "a b", "c d d", "e"], [0, 0, 1, 1]
    measure = SharedWords(Tokenizer(stop_words=False)).fit(texts, np.eye(2, dtype=bool)[classes])
    holding = Counter(word for text in texts for word in set(text.split()))

    def weights(text):
        return np.array([(np.log(5 / (1 + holding[w])) + 1) * (w in text) for w in "abcdexy"])

    def unit(vector):
        return vector / np.linalg.norm(vector)

    def plain(text):
        members = texts[:2], texts[2:]
        cosine = max(unit(weights(text)) @ unit(sum(unit(weights(t)) for t in m)) for m in members)
        counts = [np.array([sum(w in t for t in m) for w in "abcdexy"]) for m in members]
        return cosine * max(weights(text) @ (n / (n + 1)) for n in counts) / weights(text).sum()

    given = ["a b", "a x x y", "d e c", "x"]
    np.testing.assert_allclose(measure.of([*given, ""]), [*map(plain, given), 0], rtol=1e-5)


def test_nearest_texts_are_the_mean_of_three_cosines():
    class Encoding:
        def text_vectors(self, texts):
            return np.array([[1.0, 0.0], [0.0, 1.0]])

    known = np.array([[1, 0], [0.5, 0.75], [0.25, 1], [-1, 0]], np.float16)
    np.testing.assert_allclose(NearestTexts(known).of(["a", "b"], Encoding()), [1.75 / 3, 1.75 / 3])


def test_confidence_is_about_the_whole_answer_and_fades_for_strange_texts():
    probabilities, chosen = np.tile([0.9, 0.2, 0.6], (3, 1)), np.tile([True, False, True], (3, 1))
    found = confidence_of(probabilities, chosen, True, np.array([9, 2, 0]), np.arange(1, 5))
    np.testing.assert_allclose(found, 0.9 * 0.8 * 0.6 * np.array([1, 0.5, 0]))


@pytest.mark.parametrize("kind", ["single", "several"])
def test_shipped_models_of_earlier_releases_answer_as_they_did(kind):
    for folder in [*Path(__file__).parent.glob(f"saved/v*/{kind}")] or pytest.fail("no fixture"):
        expected = read_json(folder / "expected.json")
        found = pipeline.load_model(folder).answers(expected.pop("text")).to_dict("list")
        assert found.pop("labels") == expected.pop("labels")
        assert found == {key: pytest.approx(values, abs=1e-5) for key, values in expected.items()}
