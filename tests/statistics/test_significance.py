"""Each test and interval against SciPy, scikit-learn or the plain formula."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.evaluation.metrics import compute_metrics, is_metric, overall_scores
from pipeline.evaluation.statistics import bootstrap as bootstrap_module
from pipeline.evaluation.statistics.bootstrap import bootstrap
from pipeline.evaluation.statistics.designs import Analysis
from pipeline.evaluation.statistics.significance import corrected_t_test, holm, randomisation_test
from pipeline.evaluation.statistics.tally import Tally

METRICS = ["micro_f1", "macro_f1", "accuracy"]


def rivals(documents, skills=(2.5, 2.3), multilabel=True):
    task = Task(np.random.default_rng(1), documents, multilabel=multilabel)
    return [task.answers(skill) for skill in skills]


def score(said, metric, rows=slice(None)):
    return overall_scores(said.true[rows], said.predicted[rows])[metric]


@pytest.mark.parametrize("multilabel", [False, True])
def test_a_tally_gives_every_logged_score(multilabel):
    classes = ["a", "b & c", "accuracy", "micro_f1", "x/y", *"defghijk"]
    said = Task(np.random.default_rng(0), 25, classes, multilabel).answers()
    tally = Tally.of(said)
    for metric, expected in compute_metrics(said).items():
        if is_metric(metric):
            assert tally.score(tally.totals, metric) == pytest.approx([expected]), metric


def test_weighted_counts_score_as_scikit_learn_scores_the_resample():
    said, _ = rivals(80)
    weights = np.random.default_rng(0).integers(4, size=80)
    tally = Tally.of(said)
    totals = tally.counts @ weights[np.argsort(said.ids), None]
    for average in ("micro", "macro"):
        expected = f1_score(said.true, said.predicted, average=average, sample_weight=weights)
        assert tally.score(totals, f"{average}_f1") == pytest.approx([expected])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("documents", "tolerance"), [(10, 1e-9), (200, 0.035)])
def test_randomisation_matches_scipy(metric, documents, tolerance):
    first, second = rivals(documents, skills=(2.5, 0.5 if documents == 10 else 2.3))
    both = np.vstack([first.predicted, second.predicted])

    def gap(ours, theirs):
        scores = [overall_scores(first.true, both[rows])[metric] for rows in (ours, theirs)]
        return abs(scores[0] - scores[1])

    expected = stats.permutation_test(
        tuple(np.arange(2 * documents).reshape(2, -1)),
        gap,
        permutation_type="samples",
        alternative="greater",
        n_resamples=2000,
        rng=0,
    ).pvalue
    p = randomisation_test(Tally.of(first), Tally.of(second), metric)
    assert expected < 0.99
    assert p == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("skill", [2.4, 2.2, 1.5, 1.0])
def test_randomisation_of_accuracy_is_the_sign_test_and_its_tail_errs_on_the_safe_side(skill):
    first, second = rivals(600, (2.5, skill), multilabel=False)
    ours, theirs = ((said.true == said.predicted).all(axis=1) for said in (first, second))
    expected = stats.binomtest((ours & ~theirs).sum(), (ours != theirs).sum()).pvalue
    p = randomisation_test(Tally.of(first), Tally.of(second), "accuracy")
    assert p == pytest.approx(expected, abs=0.015)
    if expected < 1e-9:
        assert expected <= p < 1e-6


def test_identical_answers_have_p_of_one():
    tally = Tally.of(rivals(50)[0])
    assert randomisation_test(tally, tally, "macro_f1") == 1


@pytest.mark.parametrize("metric", METRICS)
def test_paired_interval_matches_scipy(metric):
    first, second = rivals(400)
    expected = stats.bootstrap(
        [np.arange(400)],
        lambda rows: score(first, metric, rows) - score(second, metric, rows),
        method="percentile",
        n_resamples=2000,
        rng=0,
    )
    _, gap = Analysis().test([made_up_run("a", first)], [made_up_run("b", second)], metric)
    assert gap.difference == pytest.approx(score(first, metric) - score(second, metric))
    assert gap[1:3] == pytest.approx(expected.confidence_interval, abs=expected.standard_error / 3)


def test_rows_with_one_id_are_resampled_together():
    said, _ = rivals(100)
    twice = replace(
        said,
        ids=said.ids * 2,
        texts=said.texts + [""] * 100,
        true=np.vstack([said.true] * 2),
        predicted=np.vstack([said.predicted] * 2),
    )
    once, doubled = (bootstrap([Tally.of(s)], ["micro_f1"])["micro_f1"] for s in (said, twice))
    assert doubled.errors == pytest.approx(once.errors)


def test_a_large_test_set_drawn_in_blocks_gives_the_binomial_error(monkeypatch):
    monkeypatch.setattr(bootstrap_module, "BLOCK_CELLS", 300_000)
    said, _ = rivals(1000)
    draws = bootstrap([Tally.of(said)], ["accuracy"])["accuracy"]
    share = draws.estimate
    assert len(draws.errors) == bootstrap_module.RESAMPLES
    assert draws.document_variance == pytest.approx(share * (1 - share) / 1000, rel=0.12)


def test_when_seeds_matter_most_the_interval_is_students():
    task = Task(np.random.default_rng(0), 3000)
    seeds = [task.answers(skill) for skill in (1.0, 1.4, 1.7, 2.0, 2.5)]
    expected = stats.ttest_1samp([score(said, "accuracy") for said in seeds], 0)
    *_, low, high = Analysis().intervals([made_up_run("a", said) for said in seeds])["accuracy"]
    assert high - low == pytest.approx(np.ptp(expected.confidence_interval()), rel=0.1)


def test_corrected_t_test_is_scipys_with_nadeau_and_bengios_factor():
    differences = np.random.default_rng(0).normal(0.01, 0.01, 7)
    plain = stats.ttest_1samp(differences, 0)
    assert corrected_t_test(differences, 0).p == pytest.approx(plain.pvalue)

    factor = np.sqrt(1 + 7 * 3 / 7)
    mean, low, high, p, _ = corrected_t_test(differences, 3 / 7)
    assert p == pytest.approx(2 * stats.t.sf(abs(plain.statistic) / factor, 6))
    assert (low + high) / 2 == pytest.approx(mean)
    assert high - low == pytest.approx(factor * np.ptp(plain.confidence_interval()))


@pytest.mark.parametrize("seed", range(20))
def test_holm_rejects_what_the_step_down_procedure_rejects(seed):
    p = np.random.default_rng(seed).random(8) ** 6
    rejected = set()
    for rank, index in enumerate(np.argsort(p)):
        if p[index] > 0.05 / (8 - rank):
            break
        rejected.add(index)
    assert set(np.flatnonzero(np.array(holm(p)) <= 0.05)) == rejected


def test_holm_counts_untested_pairs_as_one():
    assert holm([0.01, 0.002, 0.3], family=6) == holm([0.01, 0.002, 0.3, 1, 1, 1])[:3]
    assert holm([]) == []
