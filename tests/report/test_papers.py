import numpy as np
import pytest

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.errors import PipelineError
from pipeline.report import print_paper
from pipeline.report.papers import published, rectifier
from pipeline.report.papers.published import published_for
from pipeline.report.papers.sections import paper_sections


def cell(table, row, model):
    return next(cells for cells in table.rows if cells[0] == row)[table.header.index(model)]


def test_the_published_f1_agrees_with_the_published_precision_and_recall():
    for topic in ("ship", "corn", "wheat"):
        f1, precision, recall = (
            np.array(rectifier.TABLE_2[f"{kind}/{topic}"], dtype=float)
            for kind in ("f1", "precision", "recall")
        )
        assert f1 == pytest.approx(2 * precision * recall / (precision + recall), abs=0.011)
        assert rectifier.TABLE_2[f"f1/{topic}"][::2] == rectifier.TABLE_1[f"f1/{topic}"][:2]


def test_tables_set_our_mean_and_spread_beside_the_published_figure(reuters_runs):
    [section] = paper_sections("rectifier_paper", reuters_runs)
    first, second = section.tables
    ours = [100 * run.metrics["micro_f1"] for run in reuters_runs if run.params["model"] == "drn"]
    assert (
        cell(first, "micro-F1", "drn") == f"{np.mean(ours):.2f} ±{np.std(ours, ddof=1):.2f} (96.22)"
    )
    assert cell(first, "corn F1", "j48") == "– (91.78)"
    assert cell(second, "wheat recall", "drn_ps").endswith("(91.95)")


def test_each_claim_gets_the_verdict_that_was_planted(reuters_runs):
    [section] = paper_sections("rectifier_paper", reuters_runs)
    assert [line.split(" (")[0] for line in section.verdicts] == [
        "drn beats ann: holds",
        "drn beats smo: not shown",
        "drn beats libsvm: the reverse holds",
        "drn beats j48: not tested, for lack of runs to pair.",
        "Sampling raises drn's recall on the rare classes: holds",
        "Sampling raises drn's F1 on the rare classes: the reverse holds",
        "Sampling raises ann's recall on the rare classes: not tested, for lack of runs to pair.",
        "Sampling raises ann's F1 on the rare classes: not tested, for lack of runs to pair.",
        "drn trains faster than ann: holds",
    ]


@pytest.mark.slow
def test_one_run_each_tests_scores_but_not_speed(reuters_runs):
    [section] = paper_sections("rectifier_paper", reuters_runs[:5])
    assert "recall on the rare classes: holds" in section.verdicts[4]
    assert "not tested, with one timing each" in section.verdicts[-1]


@pytest.mark.parametrize(
    "change",
    [
        {"model.n_hidden": "2"},
        {"model.added": "1"},
        {"tokenizer.ngrams": "3"},
        {"features.min_df": "9"},
        {"tune": "True"},
        {"tuning.thresholds": "True"},
    ],
)
def test_only_the_newest_runs_with_default_settings_count(random, change):
    task, defaults = (
        Task(random),
        {"model.n_hidden": "auto", "features.min_df": "2.0", "n_jobs": "7"},
    )
    old = made_up_run("bayes", task.answers(1), data="r8", tags={"variant": "old"})
    new = made_up_run("bayes", task.answers(2), data="r8", settings=defaults)
    changed = made_up_run("bayes", task.answers(3), data="r8", settings=defaults | change)
    assert published_for(changed, "accuracy") == ""
    [section] = paper_sections("bayes_paper", [old, new, changed])
    assert len(section.tables) == 4
    assert cell(section.tables[0], "r8", "bayes") == f"{100 * new.metrics['accuracy']:.2f} (96.4)"


@pytest.mark.parametrize(
    ("data", "model", "split", "settings", "expected"),
    [
        ("reuters_top10", "drn", "per_category", {"split.test_size": "0.3"}, "96.22"),
        ("reuters_top10", "drn", "holdout", {"split.test_size": "0.5"}, ""),
        ("reuters_top10", "drn", "holdout", {"split.validation": "True"}, ""),
        ("reuters_top10", "drn", "holdout", {"data.top": "5"}, ""),
        ("reuters_top10", "drn", "official", {}, ""),
        ("reuters_top10", "bayes", "holdout", {}, ""),
        ("imdb", "bayes", "official", {"split.train_size": "None"}, "84.38 ±1.10"),
        ("imdb", "bayes", "official", {"split.train_size": "500"}, ""),
        ("r8", "bayes", "kfold", {}, ""),
    ],
)
def test_published_figures_appear_only_where_they_apply(
    random, data, model, split, settings, expected
):
    run = made_up_run(model, Task(random, 10).answers(), 0, data, split, settings)
    metric = "micro_f1" if data == "reuters_top10" else "accuracy"
    assert published.published_for(run, metric) == expected


@pytest.mark.slow
def test_the_bayes_paper_prints_a_section_per_split_and_a_claim_per_baseline(random, printed):
    task = Task(random, 500)
    skills = {"bayes": 3, "naive_bayes": 1, "gaussian_bayes": 3, "gaussian_nb": 1}
    runs = [
        made_up_run(model, task.answers(skill), data="xor" if "gauss" in model else "trec")
        for model, skill in skills.items()
    ]
    runs.append(made_up_run("bayes", task.answers(), data="trec", split="kfold"))
    official, kfold = printed(print_paper, "bayes_paper", runs).split("split=kfold")
    assert "On trec, bayes beats naive_bayes: holds" in official
    assert "On xor, gaussian_bayes beats gaussian_nb: holds" in official
    assert "(71.1 ±3.2)" in official and "Rakshit" in official
    assert "71.1" not in kfold and "Rakshit" not in kfold


def test_no_matching_runs_and_unknown_papers_are_explained(printed):
    assert "No run has" in printed(print_paper, "bayes_paper", [])
    with pytest.raises(PipelineError, match="rectifier_paper or bayes_paper"):
        print_paper("bayes", [])
