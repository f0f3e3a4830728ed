"""Fitted networks: their size on disk, and their strength where each label has few documents."""

import numpy as np
import pytest

from benchmarks.many_labels import documents
from pipeline.evaluation.metrics import overall_scores
from pipeline.models.network.rounding import RoundedWeights
from pipeline.persistence.storage import load_classifier, save_classifier
from tests.documents import fit_documents


@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("width", [1, 2, 7, 80])
def test_a_rounded_weight_is_within_half_a_step(bits, width):
    weights = np.random.default_rng(0).normal(size=(30, width)).astype(np.float32)
    weights[3], weights[4] = 0, weights[4] * 1e-6
    rounded = RoundedWeights.of(weights, bits)
    half_steps = np.ptp(weights, axis=1, keepdims=True) / (2**bits - 1) / 2
    assert (np.abs(np.asarray(rounded) - weights) <= half_steps * 1.001).all()
    assert rounded.levels.nbytes == 30 * -(-width * bits // 8)
    np.testing.assert_array_equal(rounded[np.array([5, 2])], np.asarray(rounded)[[5, 2]])


@pytest.mark.slow
@pytest.mark.parametrize("model", ["drn", "ann"])
def test_a_fitted_network_saves_in_a_fifth_of_the_size_and_answers_alike(model, tmp_path):
    made, sizes, scores = documents(700, 5, multilabel=False), [], []
    quick = "model.hidden=[300]", "model.max_epochs=2", "tokenizer=words", "recipe=fitted"
    for name, settings in {"default": [], "exact": ["model.compact=false"]}.items():
        fitted = fit_documents(model, made[:400], *quick, *settings)
        save_classifier(fitted, tmp_path / name)
        sizes.append(sum(file.stat().st_size for file in (tmp_path / name).rglob("*.*")))
        texts = [one.text for one in made[400:]]
        scores.append(load_classifier(tmp_path / name).answer(texts).scores)
        np.testing.assert_array_equal(scores[-1], fitted.answer(texts).scores)
    assert sizes[0] < sizes[1] / 5
    np.testing.assert_allclose(*scores, atol=0.03)


@pytest.mark.slow
def test_with_a_few_documents_per_label_drn_is_near_the_svm():
    made = documents(1000, 200, multilabel=True)
    train, test, f1 = made[:450], made[450:], {}
    for name, settings in {"svm": [], "drn": ["model.hidden=[500,500]"]}.items():
        model = fit_documents(name, train, "recipe=fitted", *settings, multilabel=True)
        true = np.array([[label in one.labels for label in model.classes] for one in test])
        f1[name] = overall_scores(true, model.answer([one.text for one in test]).chosen)["micro_f1"]
    assert f1["drn"] > f1["svm"] - 0.05
