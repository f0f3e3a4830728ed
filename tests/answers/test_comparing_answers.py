"""A column of answers joins a sweep like any model, and is never shipped."""

from contextlib import chdir
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

import pipeline
from pipeline.__main__ import main
from pipeline.evaluation.comparison import compare
from pipeline.tracking.reading import existing_store, fits_by_id
from tests.documents import CLASSES, answered, noisy_tickets, plainest_class, table_of
from tests.support import artifacts, command, tracked

DATA = ["data=files", "data.path=tickets.csv", "tokenizer=words", "model.alpha=0.3"]


def rows_tested_by(run, table):
    return table.set_index("id").loc[pd.read_parquet(artifacts(run) / "predictions.parquet").id]


@pytest.fixture(scope="module")
def swept(new_project):
    """`gpt` is better than our model. `rules` is worse, and names no class in every tenth row."""
    table = table_of(answered(noisy_tickets(300, noise=0.3), 0.95, 0.3))
    table.loc[::10, "rules"] = "refund"
    with chdir(folder := new_project()):
        table.assign(gpt=table.gpt.str.title() + ".").to_csv("tickets.csv", index=False)
        folds = ["data.answers=[gpt,rules]", "split=kfold", "split.folds=3"]
        said = command(*DATA, "model=naive_bayes", *folds)
    return folder, table, " ".join((said.stdout + said.stderr).split())


def test_each_column_is_a_run_on_each_split_with_the_usual_scores(swept):
    folder, table, _ = swept
    runs = tracked(folder)
    splits = {model: set() for model in ("naive_bayes", "answers/gpt", "answers/rules")}
    for run in runs:
        splits[run.data.params["model"]].add(run.data.tags["split_digest"])
    assert len(runs) == 9
    assert splits["answers/gpt"] == splits["answers/rules"] == splits["naive_bayes"]
    for run in (run for run in runs if "answers" in run.data.tags):
        rows, scores = rows_tested_by(run, table), run.data.metrics
        true, given = rows.label, rows[run.data.tags["answers"]]
        assert scores["accuracy"] == pytest.approx(accuracy_score(true, given))
        assert scores["micro_f1"] == pytest.approx(f1_score(true, given, average="micro"))
        by_class = f1_score(true, given, labels=CLASSES, average=None)
        assert [scores[f"f1/{name}"] for name in CLASSES] == pytest.approx(by_class)
        assert scores["macro_f1"] == pytest.approx(by_class.mean())
        assert scores["invalid_answers"] == pytest.approx((given == "refund").mean())
        assert not any("refund" in name for name in scores)


def test_a_column_can_lead_but_the_best_model_is_ours(swept, monkeypatch):
    folder, _, said = swept
    monkeypatch.chdir(folder)
    assert "Verdict: answers/gpt leads" in said
    assert "can't be shipped, so run=best means naive_bayes" in said
    assert "name no class, and count as wrong: 'refund' (30)" in said
    assert pipeline.ship().provenance.model == "naive_bayes"
    one = next(run for run in tracked() if run.data.params["model"] == "answers/gpt")
    for name in ("answers/gpt", one.info.run_id):
        with pytest.raises(pipeline.PipelineError, match="is no model"):
            pipeline.ship(name, "other")


def test_the_reports_have_the_columns_and_the_calls_saved(swept, monkeypatch):
    monkeypatch.chdir(swept[0])
    for suffix in ("html", "md", "csv", "tex"):
        main(["report", f"output=report.{suffix}"])
        assert "answers/rules" in Path(f"report.{suffix}").read_text().replace("<wbr>", "")
    assert "against the share of calls saved" in Path("report.html").read_text()


def test_a_system_that_answers_only_the_easy_ones_is_compared_on_those(project):
    table = table_of(noisy_tickets(400, noise=0.3))
    is_easy = table.label == table.text.map(plainest_class)
    table["gpt"] = table.label.where(is_easy, "")
    table.loc[is_easy & (table.index % 8 == 0), "gpt"] = "refund"
    table.to_csv("tickets.csv", index=False)
    found = pipeline.run(*DATA, "data.answers=gpt", model="naive_bayes").set_index("model")
    ours, theirs = fits_by_id(existing_store(), list(found.run_id))
    said, has_answer = ours.predictions(), table.set_index("id").gpt != ""
    shared = has_answer[said.ids].to_numpy()
    assert theirs.metrics["missing_answers"] == pytest.approx(1 - shared.mean())
    assert theirs.metrics["accuracy"] == pytest.approx(1 - theirs.metrics["invalid_answers"])

    (comparison,) = compare([ours, theirs])
    assert theirs.metrics["accuracy"] > ours.metrics["accuracy"]
    assert comparison.leader.label == "naive_bayes"
    gap = said.right[shared].mean() - theirs.metrics["accuracy"]
    assert comparison.pairs[0].difference == pytest.approx(gap)


def test_with_no_labels_every_score_is_called_agreement(project):
    table = table_of(answered(noisy_tickets(200), 0.8))
    table.drop(columns="label").to_csv("tickets.csv", index=False)
    said = command(*DATA, "data.answers=gpt", "model=naive_bayes").stdout
    (run,) = tracked()
    predicted = pd.read_csv(artifacts(run) / "predictions.csv").predicted
    agreement = accuracy_score(rows_tested_by(run, table).gpt, predicted)
    assert run.data.metrics["agreement"] == pytest.approx(agreement)
    assert not {"accuracy", "micro_f1", "f1/billing"} & run.data.metrics.keys()
    assert "naive_bayes has agreement" in said

    with pytest.raises(pipeline.PipelineError, match="agreement with gpt does not show"):
        pipeline.ship(precision=0.8)
    pipeline.ship()
    card = Path("shipped/MODEL_CARD.md").read_text()
    assert ("agreement" in card, "accuracy" in card) == (True, False)
    assert pipeline.evaluate("shipped", table).outcome == "unknown"


def test_changed_answers_are_scored_again_when_a_sweep_resumes(project):
    table = table_of(answered(noisy_tickets(100), 1.0))
    scores = []
    for column in (table.gpt, "billing"):
        table.assign(gpt=column).to_csv("tickets.csv", index=False)
        scores.append(pipeline.run(*DATA, "data.answers=gpt", model="naive_bayes", resume=True))
    assert scores[0].run_id[0] == scores[1].run_id[0]
    assert scores[0].accuracy[1] == 1 > 0.6 > scores[1].accuracy[1]
