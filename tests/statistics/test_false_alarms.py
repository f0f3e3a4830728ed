"""Equal models are rarely called different, and unequal ones usually are.

`python -m benchmarks.false_alarms` measures every scenario more closely.
"""

import numpy as np
import pytest

from benchmarks.false_alarms import false_alarm_rate, measure
from benchmarks.made_up_runs import Task, made_up_run
from pipeline.evaluation.comparison import compare


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario",
    ["one split, micro-F1", "5 random splits", "5 folds"],
)
def test_equal_models_are_called_different_about_one_time_in_twenty(scenario):
    # Of 200 trials at a true 5%, 99% of such counts fall between 3 and 19.
    assert 3 <= round(200 * false_alarm_rate(scenario, 200)) <= 19


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["near-copies in threes", "100 uneven groups"])
def test_families_of_documents_raise_no_more_alarms_and_are_covered(scenario):
    rates = measure(f"one split, {scenario}", 200)
    assert round(200 * rates.false_alarms) <= 19
    assert 0.9 < rates.score_covered < 0.995


@pytest.mark.slow
def test_three_seeds_cover_the_true_score():
    rates = measure("3 seeds, some better than others", 300)
    assert 0.93 <= rates.score_covered <= 0.98
    assert 0.01 <= rates.false_alarms <= 0.064


@pytest.mark.parametrize(("splits", "seeds"), [(1, 1), (1, 5), (5, 1)])
def test_a_real_difference_is_found(splits, seeds):
    random = np.random.default_rng(0)
    runs = [
        made_up_run(model, task.answers(skill), seed)
        for task in [Task(random, 1000) for _ in range(splits)]
        for seed in range(seeds)
        for model, skill in [("worse", 2.0), ("better", 2.5)]
    ]
    [pair] = compare(runs)[0].pairs
    assert (pair.first.label, pair.significant) == ("better", True)
    assert pair.low > 0
