"""Several data sets in one table."""

import shutil
import subprocess
from itertools import permutations, product

import numpy as np
import pytest
from scipy import stats

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.evaluation.across import across_data_sets, critical_difference, friedman_p
from pipeline.evaluation.comparison import compare
from pipeline.report import print_comparisons, write_report

SKILLS = {"good": 4, "fair": 2.5, "poor": 1}


def runs_on(random, names, skills=SKILLS, **more):
    tasks = {name: Task(random, 200) for name in names}
    return [
        made_up_run(model, task.answers(skill), data=name, **more)
        for name, task in tasks.items()
        for model, skill in skills.items()
    ]


def test_the_critical_difference_follows_demsars_table():
    for models, q in [(2, 1.960), (4, 2.569), (10, 3.164)]:
        expected = q * (models * (models + 1) / (6 * 14)) ** 0.5
        assert critical_difference(models, 14) == pytest.approx(expected, abs=1e-3)


def test_friedman_is_exact_on_few_data_sets_and_scipys_on_many(random):
    ranks = np.array([[1, 2, 3], [1, 3, 2], [1, 2, 3], [2, 1, 3]])
    every = np.array(list(product(permutations([1, 2, 3]), repeat=4))).sum(axis=1)
    exact = ((every**2).sum(axis=1) >= (ranks.sum(axis=0) ** 2).sum()).mean()
    assert friedman_p(ranks) == pytest.approx(exact, abs=0.01)
    scores = random.normal(size=(60, 6)) + np.linspace(0, 0.3, 6)
    expected = stats.friedmanchisquare(*scores.T).pvalue
    assert friedman_p(stats.rankdata(scores, axis=1)) == pytest.approx(expected, abs=0.02)


@pytest.mark.slow
def test_the_table_has_marks_ranks_and_a_verdict(random, printed, tmp_path):
    runs = runs_on(random, "abcdef")
    write_report(runs, tmp_path / "tables.md")
    text = (tmp_path / "tables.md").read_text("utf-8")
    score = {run.params["model"]: f"{100 * run.metrics['accuracy']:.2f}" for run in runs[:3]}
    assert "| model | a | b | c | d | e | f | mean rank |" in text
    assert f"| good | **{score['good']}** |" in text
    assert f"| poor | †{score['poor']} |" in text
    verdict = "difference of 1.35, it is ahead of poor, and can't be told apart from fair."
    assert verdict in text
    assert verdict in printed(print_comparisons, compare(runs), width=400)
    assert across_data_sets(compare(runs)).ranking.alike() == [["good", "fair"], ["fair", "poor"]]


def test_two_models_get_wilcoxons_test(random):
    runs = runs_on(random, "abcdefgh", {"one": 2.5, "two": 2.3})
    gaps = np.diff(np.reshape([run.metrics["accuracy"] for run in runs], (-1, 2))).round(9)
    assert across_data_sets(compare(runs)).ranking.p == stats.wilcoxon(gaps.ravel()).pvalue


def test_ranks_use_only_complete_rows_and_each_data_set_once(random):
    runs = runs_on(random, "abc") + runs_on(random, "d", {"good": 4, "rare": 9})
    runs += runs_on(random, "a", settings={"split.train_size": "50"})
    found = across_data_sets(compare(runs))
    assert found.ranking.mean_ranks == {"good": 1, "fair": 2, "poor": 3}
    assert [one.title for one in found.ranking.data_sets] == [f"{k}, official" for k in "abc"]
    assert found.models[-1] == "rare"
    assert across_data_sets(compare(runs[:3] + runs[-3:])) is None


def test_a_model_with_other_settings_is_another_row_but_a_corpus_s_tokenizer_is_not(random):
    runs = runs_on(random, "a", settings={"tokenizer.ngrams": "2", "model.c": "1"})
    runs += runs_on(random, "b", settings={"tokenizer.ngrams": "1", "model.c": "1"})
    assert across_data_sets(compare(runs)).models == list(SKILLS)
    runs += runs_on(random, "c", {"good": 1}, settings={"model.c": "9"})
    assert across_data_sets(compare(runs)).models == ["good c=1", "fair", "poor", "good c=9"]


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize(("models", "data_sets"), [(3, 2), (7, 12), (12, 8)])
def test_the_latex_is_one_table_that_fits_a_page(random, tmp_path, models, data_sets):
    names = [f"[complaints] & MORE_{k}%.csv" if k % 2 else f"news{k}" for k in range(data_sets)]
    skills = {f"three_layer_bayes_{k}": 2 + k / 5 for k in range(models)}
    write_report(runs_on(random, names, skills), tmp_path / "table.tex")
    assert (tmp_path / "table.tex").read_text("utf-8").count(r"\begin{tabular}") == 1
    (tmp_path / "main.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert "(1 page" in done.stdout
    assert "Overfull" not in done.stdout
    assert "too large" not in done.stdout
