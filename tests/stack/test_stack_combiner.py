import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from pipeline.models.stack import pooled_regression
from pipeline.models.stack.combiner import Combiner
from pipeline.models.stack.pooled_regression import Pairs, PooledRegression


def test_pooled_regression_is_logistic_regression_on_the_written_out_features():
    random = np.random.default_rng(0)
    documents, classes = 200, 3
    own = random.normal(size=(documents, classes, 2))
    is_true = random.random((documents, classes)) < expit(own @ [2, -1] + [0, 1, -1])
    pairs = Pairs(np.tile(np.arange(classes), (documents, 1)), own, own)
    sample_weight = np.array([1.0, 1.0, 3.0])
    ours = PooledRegression(True, classes).fit(pairs, is_true, sample_weight, prior=np.zeros(0))

    flat, which = own.reshape(-1, 2), np.eye(classes)[pairs.classes.ravel()]
    features = np.column_stack(
        [
            (flat - flat.mean(axis=0)) * pooled_regression.SHARED_SPREAD,
            np.full(len(flat), pooled_regression.INTERCEPT_SPREAD),
            which * pooled_regression.CLASS_BIAS_SPREAD,
            *(which * flat[:, [k]] * pooled_regression.CLASS_WEIGHT_SPREAD for k in (0, 1)),
        ]
    )
    reference = LogisticRegression(fit_intercept=False, tol=1e-10, max_iter=1000)
    reference.fit(features, is_true.ravel(), sample_weight=np.tile(sample_weight, documents))
    np.testing.assert_allclose(
        ours.logits(pairs).ravel(), reference.decision_function(features), atol=0.05
    )


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("classes", [4, 30])  # with 30, a fit reads only a sample of the classes
def test_planted_probabilities_are_recovered(multilabel, classes):
    random = np.random.default_rng(0)
    logits = random.normal(-3, 2, size=(3000, classes))
    truth = expit(logits) if multilabel else softmax(logits, axis=1)
    drawn = random.random(truth.shape) < truth if multilabel else random.multinomial(1, truth) > 0
    scores = np.stack([40 * logits + 7, random.normal(size=logits.shape)], axis=2)

    combiner = Combiner(multilabel).fit(scores, drawn, drawn)
    found = combiner.logits(scores)
    found = expit(found) if multilabel else softmax(found, axis=1)
    assert np.abs(found - truth).mean() < 0.02
    assert found.sum() == pytest.approx(drawn.sum(), rel=0.03)
    assert combiner.member_shares()[0] > 0.9


def test_a_label_gains_from_the_label_that_it_comes_with():
    random = np.random.default_rng(0)
    targets = random.random((2000, 5)) < 0.3
    targets[:, 1] = targets[:, 0]
    scores = (4 * targets + random.normal(size=targets.shape))[..., None]
    scores[:, 1] = random.normal(1, 2, size=(2000, 1))  # the member knows nothing of label 1
    combiner = Combiner(True).fit(scores, targets, targets)
    assert log_loss(targets[:, 1], expit(combiner.logits(scores)[:, 1])) < 0.3  # a guess has 0.61
