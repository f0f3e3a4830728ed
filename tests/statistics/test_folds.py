"""Verdicts on folds, and what would settle an open one."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.false_alarms import Splits
from benchmarks.made_up_runs import Task, made_up_run
from pipeline.evaluation.comparison import compare
from pipeline.evaluation.statistics.designs import SHARED_TRAINING, Analysis, Design
from pipeline.evaluation.statistics.planning import gain_from_doubling, growth_to_settle
from pipeline.report.verdict import single_run_warning, verdict


def folds(model, said, seconds=1.0, **settings):
    return [
        made_up_run(
            model,
            said.rows(rows),
            split="kfold",
            settings={"split.folds": "5", "split.fold": str(fold), **settings},
            metrics={"fit_seconds": seconds},
        )
        for fold, rows in enumerate(np.split(np.arange(len(said.ids)), 5))
    ]


def with_mistakes(wrong, groups=None):
    """Answers that are wrong on just these rows."""
    count = len(wrong)
    said = Task(np.random.default_rng(0), count, ["a", "b"]).answers()
    groups = np.arange(count) if groups is None else groups
    return replace(said, predicted=said.true ^ wrong[:, None], groups=groups)


def evenly(count, *places):
    """The same mistakes in every fold, so that the folds show no luck."""
    return np.isin(np.arange(count) % 100, np.r_[places])


def only_pair(runs):
    (pair,) = compare(runs)[0].pairs
    return pair


def test_the_interval_is_the_paired_t_intervals_widened_for_shared_training():
    first, second = evenly(1000, np.s_[0:10]), evenly(1000, np.s_[6:20])
    pair = only_pair(folds("a", with_mistakes(first)) + folds("b", with_mistakes(second)))
    plain = stats.ttest_rel(1.0 * second, 1.0 * first).confidence_interval()
    assert (pair.design, pair.difference) == (Design.FOLDS, pytest.approx(0.04))
    assert pair.high - pair.low == pytest.approx(np.ptp(plain) * SHARED_TRAINING**0.5, rel=0.05)
    exact = stats.binomtest(900, 1000).proportion_ci()
    *_, low, high = pair.first.metrics["accuracy"]
    assert high - low == pytest.approx(np.ptp(exact) * SHARED_TRAINING**0.5, rel=0.02)


def test_a_model_whose_folds_differ_by_luck_gets_students_interval():
    rates = np.repeat([0.05, 0.3, 0.1, 0.4, 0.15], 1000)
    unstable = np.random.default_rng(0).random(5000) < rates
    pair = only_pair(folds("a", with_mistakes(unstable)) + folds("b", with_mistakes(rates > 1)))
    by_fold = stats.ttest_1samp(unstable.reshape(5, -1).mean(axis=1), 0).confidence_interval()
    assert (pair.low, pair.high) == pytest.approx(by_fold, abs=0.004)


def test_near_copies_in_different_folds_count_once():
    sides = evenly(1000, np.s_[0:10]), evenly(1000, np.s_[6:20])
    apart, tied = (
        only_pair(
            [
                it
                for k, side in enumerate(sides)
                for it in folds(f"m{k}", with_mistakes(side, groups))
            ]
        )
        for groups in (None, np.arange(1000) % 200)
    )
    assert tied.high - tied.low == pytest.approx(5**0.5 * (apart.high - apart.low), rel=0.08)


def test_folds_that_are_run_again_add_no_documents():
    first, second = (with_mistakes(evenly(500, it)) for it in (np.s_[0:10], np.s_[6:20]))
    once = folds("a", first) + folds("b", second)
    again = [
        replace(run, id=f"{run.id}+", tags=run.tags | {"identity": f"{run.id}+"}) for run in once
    ]
    assert only_pair(once + again).p == pytest.approx(only_pair(once).p, rel=0.1)


@pytest.mark.slow
def test_real_gaps_are_found_far_more_often_than_by_the_folds_means():
    random, found = np.random.default_rng(0), []
    for _ in range(100):
        rivals = Splits(folds=True, edge=0.12).rivals(random)
        as_splits = ([replace(run, params={}) for run in runs] for runs in rivals)
        found.append([Analysis().test(*it, "accuracy")[1].p < 0.05 for it in (rivals, as_splits)])
    ours, theirs = np.mean(found, axis=0)
    assert 0.1 < theirs < 0.5
    assert ours >= 1.5 * theirs


@pytest.mark.parametrize(("gap", "margin"), [(0.02, 0.03), (0.006, 0.04), (0.0, 0.015)])
def test_the_documents_asked_for_settle_it_four_times_in_five(gap, margin):
    times, shows_gap = growth_to_settle(gap, margin, 0.05)
    margin /= times**0.5
    later = np.abs(np.random.default_rng(0).normal(gap, margin / 1.96, 20_000))
    is_settled = later > margin if gap else later + margin < 0.01
    assert (shows_gap, is_settled.mean()) == (gap > 0, pytest.approx(0.8, abs=0.01))


def test_an_open_verdict_says_what_would_settle_it():
    first, second = evenly(500, np.s_[0:10]), evenly(500, np.s_[5:17])
    runs = folds("a", with_mistakes(first)) + folds("b", with_mistakes(second))
    said = verdict(compare(runs)[0])
    more = re.search(r"gap to b is as large as it looks, about ([\d,]+) more labelled doc", said)
    usual = (1.96 + 0.84) ** 2 * SHARED_TRAINING * (first != second).mean() / 0.02**2
    assert 500 + int(more[1].replace(",", "")) == pytest.approx(usual, rel=0.08)


def test_a_gap_under_a_point_sends_you_to_the_faster_model():
    first, second = evenly(5000, np.s_[0:10]), evenly(5000, np.s_[0:10])
    second[[50, 1050, 2050]] = True
    runs = folds("slow", with_mistakes(first), 9.0) + folds("quick", with_mistakes(second))
    said = verdict(compare(runs)[0])
    assert said.endswith("Any gap to quick is under a point, so take the faster model, quick.")
    runs = folds("slow", with_mistakes(first), 9.0) + folds("poor", with_mistakes(~second))
    assert "so take" not in (said := verdict(compare(runs)[0]))
    assert "more labelled" not in said


def test_where_seeds_decide_it_asks_for_seeds():
    task = Task(np.random.default_rng(0), 5000)
    skills = {"a": (1.6, 2.0, 2.6), "b": (1.5, 2.1, 2.4)}
    runs = [made_up_run(m, task.answers(it), k) for m in skills for k, it in enumerate(skills[m])]
    assert verdict(compare(runs)[0]).endswith("so add seeds to settle it.")


def test_a_note_on_single_runs_is_true_where_models_share_one_split():
    tasks = [Task(np.random.default_rng(k)) for k in range(5)]
    runs = [made_up_run("a", task.answers(), split="holdout") for task in tasks[:3]]
    runs += [made_up_run("b", task.answers(), split="holdout") for task in tasks[2:]]
    (note,) = single_run_warning(compare(runs)[0].pairs)
    assert "one run" not in note
    assert "the one split that both models ran on" in note


def test_a_sure_curve_is_followed_and_a_noisy_one_gives_a_wider_range():
    steep, flat = (gain_from_doubling(0.8, smaller, 0.002, 2) for smaller in (0.6, 0.8))
    assert flat.estimate == pytest.approx(0, abs=0.001)
    assert flat.high < steep.low < 0.2 - 1 / (1 + 4 * (4 / 1.5) ** 0.5) < steep.high
    noisy = gain_from_doubling(0.8, 0.6, 0.05, 2)
    assert noisy.high - noisy.low > steep.high - steep.low
    assert gain_from_doubling(1.0, 1.0, 0.0, 2) == (0, 0, 0)
