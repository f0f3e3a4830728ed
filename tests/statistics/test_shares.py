"""Estimates of the classes' shares, against the shares that made-up batches really have."""

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import binomtest

from pipeline.evaluation import shares


def batch(random, count, mix, multilabel=False, skill=1.5):
    """Its probabilities are too sure, and lean towards the first class."""
    true = np.eye(len(mix), dtype=bool)[random.choice(len(mix), count, p=mix)]
    if multilabel:
        true |= random.random(true.shape) < np.array(mix) / 3
    logits = 2 * (skill * true + random.normal(size=true.shape)) + np.eye(len(mix))[0]
    return (expit(logits - 2) if multilabel else softmax(logits, axis=1)), true


def test_wilsons_interval_is_scipys():
    expected = binomtest(13, 80).proportion_ci(method="wilson")
    assert shares.wilson(np.array(13 / 80), 80) == pytest.approx(expected)


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("skill", [-1, 0, 1.5, 3])
def test_labels_with_scores_cover_the_truth_and_are_never_wider_than_alone(multilabel, skill):
    random, covered, widths = np.random.default_rng(0), [], []
    for _ in range(400):
        probabilities, true = batch(random, 1000, [0.1, 0.3, 0.6], multilabel, skill)
        found = shares.prediction_powered(probabilities, np.arange(150), true[:150], multilabel)
        covered.append((found.low <= true.mean(axis=0)) & (true.mean(axis=0) <= found.high))
        alone = np.ptp(shares.wilson(true[:150].mean(axis=0), 150 / 0.85), axis=0)
        widths.append((found.high - found.low) / alone)
        assert multilabel or found.estimate.sum() == pytest.approx(1)
    assert 0.93 <= np.mean(covered) <= 0.98
    assert np.max(widths) <= 1 + 1e-9
    assert np.mean(widths) < {1.5: 0.9, 3: 0.7}.get(skill, 1.01)


def test_with_many_labels_it_is_the_regression_estimate():
    probabilities, true = batch(np.random.default_rng(0), 20_000, [0.2, 0.8], True)
    found = shares.prediction_powered(probabilities, np.arange(5000), true[:5000], True)
    line = np.polyfit(probabilities[:5000, 0], true[:5000, 0], 1)
    assert found.estimate[0] == pytest.approx(
        np.polyval(line, probabilities[:, 0].mean()), abs=1e-4
    )


def test_all_labels_leave_no_doubt_and_a_class_without_any_may_be_absent():
    probabilities, true = batch(np.random.default_rng(0), 300, [0.0, 0.4, 0.6])
    whole = shares.prediction_powered(probabilities, np.arange(300), true, False)
    np.testing.assert_array_equal(whole, [true.mean(axis=0)] * 3)
    assert shares.prediction_powered(probabilities, np.arange(30), true[:30], False).low[0] == 0


@pytest.mark.parametrize("multilabel", [False, True])
def test_without_labels_it_covers_the_truth_and_beats_counting_twice_over(multilabel):
    random, covered, errors = np.random.default_rng(0), [], []
    for _ in range(150):
        known = shares.Confusions(*batch(random, 1500, [0.5, 0.3, 0.2], multilabel))
        probabilities, true = batch(random, 1000, [0.1, 0.2, 0.7], multilabel)
        chosen = probabilities >= (0.5 if multilabel else probabilities.max(axis=1)[:, None])
        counted, truth = chosen.mean(axis=0), true.mean(axis=0)
        found = shares.corrected(probabilities, counted, known, multilabel)
        covered.append((found.low <= truth) & (truth <= found.high))
        errors.append([np.abs(each - truth).mean() for each in (found.estimate, counted)])
    ours, counting = np.mean(errors, axis=0)
    assert 0.93 <= np.mean(covered) < 1
    assert 2 * ours < counting


@pytest.mark.filterwarnings("error")
def test_a_model_that_knows_nothing_claims_nothing():
    true = batch(np.random.default_rng(0), 500, [0.6, 0.3, 0.1, 0.0])[1]
    flat = np.tile(true.mean(axis=0), (500, 1))
    found = shares.corrected(flat, np.eye(4)[0], shares.Confusions(flat, true), False)
    assert (found.high - found.low == 1).all()


def test_the_labels_asked_for_give_five_points():
    count = shares.labels_needed(np.array([0.45, 0.55]), 2000, 0.05)
    assert np.ptp(shares.wilson(np.array(0.5), count / (1 - count / 2000))) == pytest.approx(
        0.1, abs=0.003
    )
    assert shares.labels_needed(np.array([0.5, 0.5]), 8, 0.05) == 8
