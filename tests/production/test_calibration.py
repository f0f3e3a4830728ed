import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, softmax

from pipeline.classifier.calibration import Calibration


def planted(multilabel, count=6000, seed=0):
    """Logits, their probabilities, and labels drawn from those."""
    random = np.random.default_rng(seed)
    logits = 2.5 * random.standard_normal((count, 4)) - 2 * multilabel
    truth = expit(logits) if multilabel else softmax(logits, axis=1)
    drawn = random.random(truth.shape) < truth if multilabel else random.multinomial(1, truth) > 0
    return logits, truth, drawn


DISTORTIONS = {
    "margins": (False, lambda logits, _: logits / 7),
    "overconfident": (
        True,
        lambda logits, multi: expit(3 * logits) if multi else softmax(9 * logits, axis=1),
    ),
    "calibrated": (True, lambda logits, multi: expit(logits) if multi else softmax(logits, axis=1)),
}


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("name", DISTORTIONS)
def test_planted_probabilities_are_recovered(name, multilabel):
    from_probabilities, distort = DISTORTIONS[name]
    logits, _, drawn = planted(multilabel)
    fitted = Calibration(multilabel, from_probabilities).fit(distort(logits, multilabel), drawn)
    logits, truth, _ = planted(multilabel, 1000, seed=1)
    found = fitted.probabilities(distort(logits, multilabel))
    assert np.abs(found - truth).mean() < 0.012
    if not multilabel:
        np.testing.assert_allclose(found.sum(axis=1), 1)
        np.testing.assert_array_equal(found.argsort(axis=1), logits.argsort(axis=1))


def test_each_label_may_have_a_scale_of_its_own():
    logits, truth, drawn = planted(True)
    margins = logits * [0.1, 0.2, 0.3, 0.5] + [0, 0.2, -0.2, 0]
    found = Calibration(True, False).fit(margins, drawn).probabilities(margins)
    assert np.abs(found - truth).mean() < 0.015


@pytest.mark.parametrize("multilabel", [False, True])
def test_the_gradient_is_that_of_the_loss(multilabel, monkeypatch):
    checked = []

    def checking(objective, start, **options):
        point = np.random.default_rng(0).normal(0, 0.3, len(start))
        numeric = approx_fprime(point, lambda at: objective(at)[0], 1e-7)
        checked.append(np.abs(objective(point)[1] - numeric).max())
        return minimize(objective, start, **options)

    monkeypatch.setattr("scipy.optimize.minimize", checking)
    logits, _, drawn = planted(multilabel, 60)
    logits[:20, 1] = np.nan
    Calibration(multilabel, False).fit(logits, drawn)
    assert checked[0] < 1e-3


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("from_probabilities", [False, True])
def test_a_faultless_sample_teaches_no_certainty_and_no_sample_breaks_it(
    multilabel, from_probabilities
):
    true = np.eye(3, dtype=bool)[np.arange(30) % 3]
    scores = true * 1.0 if from_probabilities else true * 2.0 - 1
    found = Calibration(multilabel, from_probabilities).fit(scores, true).probabilities(scores)
    assert 0.9 < found[true].min() < 0.99
    for flat in (np.zeros_like(scores), np.full_like(scores, 1 / 3), np.where(true, np.nan, 0.5)):
        found = Calibration(multilabel, from_probabilities).fit(flat, true).probabilities(scores)
        assert ((found >= 0) & (found <= 1)).all()
