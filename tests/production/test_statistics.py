"""The threshold's margin, and the tests for a fall and a shift."""

import numpy as np
import pytest
from scipy.stats import binomtest, fisher_exact

from pipeline.evaluation import coverage
from pipeline.evaluation.drift import change, shifts
from pipeline.report.findings import FELL, score_finding


def answers(random, count):
    confidence = 1 - 0.6 * random.random(count) ** 4
    return confidence, random.random(count) < confidence


def test_the_margin_is_clopper_and_pearsons():
    confidence, right = answers(np.random.default_rng(0), 300)
    cuts = coverage.operating_points(confidence, right, np.arange(300), lowest=0.5)
    assert cuts[0].threshold == confidence[confidence >= 0.5].min()
    for cut in cuts[::20]:
        kept = right[confidence >= cut.threshold]
        exact = binomtest(int(kept.sum()), len(kept), alternative="greater")
        assert cut[1:3] == (len(kept) / 300, kept.mean())
        assert cut.assured == pytest.approx(exact.proportion_ci(1 - coverage.RISK).low)


def test_copies_are_no_further_evidence():
    confidence, right = answers(np.random.default_rng(0), 200)
    once = coverage.operating_points(confidence, right, np.arange(200), 0)[0]
    copied = coverage.operating_points(
        *(np.repeat(it, 9) for it in (confidence, right, np.arange(200))), 0
    )
    assert copied[0].assured == pytest.approx(once.assured)


def test_new_batches_meet_the_target_nine_times_in_ten(monkeypatch):
    monkeypatch.setattr(coverage, "MOST_THRESHOLDS", 40)
    random, met, accepted = np.random.default_rng(0), [], []
    for _ in range(300):
        cuts = coverage.operating_points(*answers(random, 1200), np.arange(1200), 0)
        confidence, right = answers(random, 300)
        kept = confidence >= coverage.widest_point(cuts, 0.95).threshold
        met.append(right[kept].mean() >= 0.95)
        accepted.append(kept.mean())
    assert np.mean(met) >= 0.9
    assert np.mean(accepted) > 0.6


def bounded(right, count):
    return right / count, *binomtest(right, count).proportion_ci()


def test_newcombes_published_example():
    """Newcombe (1998), 56 of 70 against 48 of 80, from Wilson's intervals."""
    first, second = (
        (k / n, *binomtest(k, n).proportion_ci(method="wilson")) for k, n in ((56, 70), (48, 80))
    )
    assert change(second, first) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(("now", "least", "most"), [(0.9, 0, 0.04), (0.8, 0.9, 1)])
def test_a_fall_is_found_and_seldom_imagined(now, least, most):
    random = np.random.default_rng(0)
    pairs = zip(random.binomial(900, 0.9, 300), random.binomial(400, now, 300), strict=True)
    found = [score_finding("accuracy", bounded(a, 900), bounded(b, 400))[0] for a, b in pairs]
    assert least <= found.count(FELL) / 300 <= most


@pytest.mark.parametrize("count", range(0, 40, 3))
def test_a_shift_is_fishers_test(count):
    table = [[count, 200 - count], [100, 900]]
    p = min(fisher_exact(table, side).pvalue for side in ("less", "greater"))
    assert bool(shifts({"a": (100, 1000)}, {"a": (count, 200)})) == (2 * p < 0.05)


def test_many_classes_raise_few_false_alarms():
    random, shares = np.random.default_rng(0), np.full(40, 1 / 40)

    def counts(total):
        return {str(k): (n, total) for k, n in enumerate(random.multinomial(total, shares))}

    assert np.mean([bool(shifts(counts(5000), counts(1000))) for _ in range(100)]) <= 0.08
