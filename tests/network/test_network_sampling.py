"""Probabilistic sampling and the validation split."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare

from pipeline.models.network.sampling import (
    class_probabilities,
    epoch_order,
    probabilistic_sample,
    validation_split,
)


def shuffled_classes(counts, rng):
    return rng.permutation(np.repeat(np.arange(len(counts)), counts))


def test_class_probabilities_by_hand():
    assert_allclose(class_probabilities(np.array([90, 10]), 0.5), [0.7, 0.3])


@pytest.mark.parametrize("sampling_lambda", [0, 0.25, 0.6, 1])
@pytest.mark.parametrize("counts", [(97, 3), (60, 30, 9, 1), range(1, 21)])
def test_drawn_frequencies_follow_the_formula(counts, sampling_lambda):
    rng, counts, draws = np.random.default_rng(0), np.array(counts), 200_000
    classes = shuffled_classes(counts, rng)
    drawn = probabilistic_sample(classes, draws, sampling_lambda, rng)
    expected = sampling_lambda / len(counts) + (1 - sampling_lambda) * counts / len(classes)
    assert_allclose(np.bincount(classes[drawn]) / draws, expected, atol=0.005)
    # Within a class, every document is as likely as any other.
    assert chisquare(np.bincount(drawn), draws * (expected / counts)[classes]).pvalue > 1e-3


@pytest.mark.parametrize(("at_least", "passes"), [(0, 1), (30, 1), (31, 2), (300, 10)])
def test_an_epoch_is_whole_passes(at_least, passes):
    rng = np.random.default_rng(0)
    classes = shuffled_classes([25, 5], rng)
    assert_array_equal(np.bincount(epoch_order(classes, at_least, 0, rng)), np.full(30, passes))
    assert len(epoch_order(classes, at_least, 1, rng)) == 30 * passes


@pytest.mark.parametrize("seed", range(20))
def test_validation_takes_its_share_of_each_class_but_never_all(seed):
    rng = np.random.default_rng(seed)
    counts = np.array([200, 1, *rng.integers(1, 60, 8)])
    classes = shuffled_classes(counts, rng)
    train, validation = validation_split(classes, np.arange(len(classes)), 0.1, rng)
    assert sorted([*train, *validation]) == list(range(len(classes)))
    assert set(classes[train]) == set(classes)
    assert np.abs(np.bincount(classes[validation], minlength=10) - counts / 10).max() <= 1


@pytest.mark.parametrize(("classes", "fraction"), [([0, 1, 2], 0.9), ([0, 1] * 20, 0)])
def test_training_documents_validate_when_none_is_spared(classes, fraction):
    train, validation = validation_split(
        np.array(classes), np.arange(len(classes)), fraction, np.random.default_rng(0)
    )
    assert list(train) == list(validation) == list(range(len(classes)))
