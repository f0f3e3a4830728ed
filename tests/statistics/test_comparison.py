"""Which runs are grouped, which are paired, and which test they get."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.errors import PipelineError
from pipeline.evaluation.comparison import compare
from pipeline.evaluation.statistics.designs import Design
from pipeline.evaluation.statistics.significance import holm


@pytest.fixture
def tasks():
    random = np.random.default_rng(0)
    return [Task(random, 200) for _ in range(5)]


def holdout(model, tasks, skill=2.5, **options):
    return [made_up_run(model, task.answers(skill), split="holdout", **options) for task in tasks]


def accuracies(runs):
    return np.array([run.metrics["accuracy"] for run in runs])


def only_pair(runs):
    [comparison] = compare(runs)
    [pair] = comparison.pairs
    return pair


def test_repeated_splits_get_the_corrected_t_test_and_interval(tasks):
    good, poor = holdout("good", tasks, 3), holdout("poor", tasks, 2)
    pair = only_pair(poor[::-1] + good)
    differences = accuracies(good) - accuracies(poor)
    t = differences.mean() / np.sqrt((1 / 5 + 1 / 2) * differences.var(ddof=1))
    assert pair.design is Design.SPLITS
    assert pair.p == pytest.approx(2 * stats.t.sf(t, 4))

    mean, sd = accuracies(poor).mean(), accuracies(poor).std(ddof=1)
    bounds = stats.t.interval(0.95, 4, mean, sd * np.sqrt(1 / 5 + 1 / 2))
    assert pair.second.metrics["accuracy"] == pytest.approx((mean, sd, *bounds))
    assert {"f1/a", "recall/c", "macro_f1", "fit_seconds"} <= set(pair.second.metrics)


def test_more_seeds_on_a_split_are_not_more_splits(tasks):
    runs = holdout("good", tasks, 3) + holdout("poor", tasks, 2)
    again = [made_up_run(r.params["model"], r.predictions(), 1, split="holdout") for r in runs]
    assert only_pair(runs + again).p == pytest.approx(only_pair(runs).p)


def test_a_training_subsample_keeps_the_overlap_of_the_whole_split(tasks):
    small = {
        "settings": {"split.train_size": "10", "split.test_size": "0.2"},
        "metrics": {"train_documents": 10},
    }
    runs = holdout("a", tasks, 2, **small)
    mean, sd, low, _ = compare(runs)[0].leader.metrics["accuracy"]
    assert mean - low == pytest.approx(stats.t.ppf(0.975, 4) * sd * np.sqrt(1 / 5 + 0.2 / 0.8))


def test_a_deterministic_model_gets_the_interval_of_its_documents(tasks):
    said, other = tasks[0].answers(), tasks[0].answers(2)
    [once] = compare([made_up_run("svm", said)])
    runs = [made_up_run(m, s, seed) for m, s in [("svm", said), ("nb", other)] for seed in range(5)]
    pair = only_pair(runs)
    assert pair.design is Design.ONE_SPLIT
    assert pair.first.metrics["accuracy"] == pytest.approx(once.leader.metrics["accuracy"])
    mean, _, low, high = pair.first.metrics["accuracy"]
    assert high - low == pytest.approx(2 * 1.96 * np.sqrt(mean * (1 - mean) / 200), rel=0.15)


def test_seeds_on_one_test_set_are_bootstrapped_even_if_training_samples_differ(tasks):
    for digests in ("aaa", "abc"):
        runs = [
            made_up_run(model, tasks[0].answers(), seed, tags={"split_digest": digest})
            for model in "xy"
            for seed, digest in enumerate(digests)
        ]
        assert only_pair(runs).design is Design.SEEDS


def test_a_missing_repeat_leaves_the_shared_splits_to_test(tasks):
    good, poor = holdout("good", tasks, 3), holdout("poor", tasks, 2)
    failed = replace(poor[4], metrics={})
    pair = only_pair([*good, *poor[:4], failed])
    assert pair.p == only_pair(good[:4] + poor[:4]).p
    assert (len(pair.first.runs), len(pair.second.runs)) == (5, 4)
    assert only_pair(good + poor[:1]).design is Design.ONE_SPLIT


def test_different_splits_are_never_paired(tasks):
    [comparison] = compare(holdout("a", tasks[:2]) + holdout("b", tasks[2:]))
    assert len(comparison.entries) == 2
    assert comparison.pairs == []


def test_each_data_set_and_protocol_is_compared_apart(tasks):
    said = tasks[0].answers()
    runs = [
        made_up_run("a", said),
        made_up_run("b", said, data="other"),
        made_up_run("c", said, data="other", tags={"data_digest": "edited"}),
        made_up_run("d", said, split="holdout", settings={"split.test_size": "0.3"}),
        made_up_run("e", said, split="holdout", settings={"split.test_size": "0.5"}),
        made_up_run("f", said, settings={"split.train_size": "50"}),
    ]
    assert [comparison.title for comparison in compare(runs)] == [
        "toy, official",
        "other, official data=other",
        "other, official data=edited",
        "toy, holdout test_size=0.3",
        "toy, holdout test_size=0.5",
        "toy, official train_size=50",
    ]


def test_runs_that_claim_one_split_but_hold_other_documents_are_refused(tasks):
    runs = [made_up_run("a", task.answers(), tags={"split_digest": "same"}) for task in tasks]
    with pytest.raises(PipelineError, match="other test documents"):
        compare(runs)


def test_a_rerun_counts_once(tasks):
    runs = [made_up_run("a", tasks[0].answers(), tags={"identity": "same"}) for _ in range(3)]
    assert [run.id for run in compare(runs + runs)[0].leader.runs] == [runs[-1].id]


def test_labels_hold_only_what_tells_namesakes_apart(tasks):
    def run(model, alpha, **tags):
        settings = {"model.alpha": alpha, "model.em": "soft", "model.input.min_df": alpha}
        return made_up_run(model, tasks[0].answers(), settings=settings, tags=tags)

    runs = [run("bayes", "1"), run("bayes", "2"), run("svm", "3")]
    runs += [run("nb", "1", variant=c, commit=c) for c in ("1111111aa", "2222222bb")]
    runs += [run("j48", "1", variant=v) for v in "xy"]
    assert {entry.label for entry in compare(runs)[0].entries} == {
        *("bayes alpha=1", "bayes alpha=2", "svm"),
        *("nb commit=1111111", "nb commit=2222222", "j48 (1)", "j48 (2)"),
    }


def test_holm_covers_every_pair_even_when_only_the_leaders_are_tested(tasks):
    runs = [made_up_run(f"m{k}", tasks[0].answers(k / 6)) for k in range(22)]
    few, many = compare(runs[:4])[0].pairs, compare(runs)[0].pairs
    assert [pair.adjusted_p for pair in few] == holm([pair.p for pair in few])
    assert (len(few), len(many)) == (6, 21)
    clearest = min(many, key=lambda pair: pair.p)
    assert clearest.adjusted_p == pytest.approx(clearest.p * 22 * 21 / 2)
    assert clearest.significant


def test_two_splits_that_agree_by_luck_prove_nothing(tasks):
    runs = holdout("a", tasks[:2], metrics={"accuracy": 0.905})
    runs += holdout("b", tasks[:2], metrics={"accuracy": 0.9})
    assert not only_pair(runs).significant


def test_a_perfect_score_gets_the_exact_binomial_bound(tasks):
    run = made_up_run("a", tasks[0].answers(100))
    metrics = compare([run])[0].leader.metrics
    for name, documents in [("accuracy", 200), ("recall/c", int(run.metrics["support/c"]))]:
        assert metrics[name][2:] == pytest.approx(
            stats.binomtest(documents, documents).proportion_ci()
        )


def test_a_fold_without_a_class_does_not_count_as_zero_for_it(tasks):
    runs = holdout("a", tasks[:3], metrics={"f1/c": 0.8})
    runs += holdout("a", tasks[3:], metrics={"f1/c": 0.0, "support/c": 0})
    assert compare(runs)[0].leader.metrics["f1/c"].mean == pytest.approx(0.8)


@pytest.mark.parametrize("documents", [1, 2, 7, 60])
@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.filterwarnings("error")
def test_intervals_are_ordered_and_finite_with_rare_classes(documents, multilabel):
    task = Task(np.random.default_rng(0), documents, list("abcdefghijkl"), multilabel)
    runs = [made_up_run(model, task.answers(), seed) for seed, model in enumerate("aaab")]
    [comparison] = compare(runs, "macro_f1")
    for entry in comparison.entries:
        for mean, sd, low, high in entry.metrics.values():
            assert 0 <= low <= mean + 1e-9 and mean - 1e-9 <= high <= 1 and sd >= 0
    assert 0 <= comparison.pairs[0].p <= 1


def test_results_repeat_and_ignore_the_order_of_test_rows(tasks):
    first, second = tasks[0].answers(), tasks[0].answers(2.3)
    backwards = replace(
        second, ids=second.ids[::-1], true=second.true[::-1], predicted=second.predicted[::-1]
    )
    pairs = [
        only_pair(
            [made_up_run(*run, tags={"split_digest": ""}) for run in zip("ab", sides, strict=True)]
        )
        for sides in [(first, second), (first, backwards)]
    ]
    assert len({(pair.p, pair.low, pair.high) for pair in pairs}) == 1


def test_the_metric_defaults_to_the_headline_and_is_checked():
    task = Task(np.random.default_rng(0), 50, multilabel=True)
    runs = [made_up_run("a", task.answers())]
    assert [compare(runs, asked)[0].metric for asked in (None, "macro_f1")] == [
        "micro_f1",
        "macro_f1",
    ]
    assert compare([]) == []
    with pytest.raises(PipelineError, match="micro_f1, macro_f1, accuracy"):
        compare(runs, "f1")
