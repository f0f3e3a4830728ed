import json
import shutil
import sys
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.__main__ import main
from pipeline.evaluation.metrics import OVERALL
from pipeline.tracking.choosing import find_candidate
from pipeline.tracking.reading import existing_store
from pipeline.training import fit
from tests.support import artifacts, shell, tickets, tracked, write_tickets

STRANGE = ["", "xqzt blorp", "the recipe for an invoice pie needs flour, butter and green apples"]


def test_it_ships_the_leader_fitted_on_everything_and_logs_no_score(shipped):
    run = tracked(kind="shipment")[0]
    assert (run.data.params["model"], run.data.metrics["train_documents"]) == ("svm", 600)
    assert not any(name in key for key in run.data.metrics for name in OVERALL)
    assert (artifacts(run) / "model/MODEL_CARD.md").exists()

    whole = pipeline.load_model(shipped)
    assert whole.provenance.trained_on(pd.read_csv("tickets.csv").text).all()
    (summary,) = (it for it in tracked(kind="summary") if it.data.params["model"] == "svm")
    card, scores = (shipped / "MODEL_CARD.md").read_text(), summary.data.metrics
    figures = 100 * np.array([*whole.provenance.expected["scores"]["accuracy"], scores["accuracy"]])
    assert "| accuracy | {:.2f} | {:.2f}–{:.2f} | {:.2f} |".format(*figures) in card
    assert "looks a little better than it is" in card
    assert all(f"| {name} |" in card for name in whole.classes)


def test_an_svms_scores_are_probabilities_and_its_accepted_answers_meet_the_target(
    shipped, unclear
):
    texts, labels = zip(*unclear(1500, seed=5), strict=True)
    answers = pipeline.load_model(shipped).answers(texts)
    right = np.array([a == b for a, b in zip(answers.labels, labels, strict=True)])
    scores = answers.filter(like="score/")
    np.testing.assert_allclose(scores.sum(axis=1), 1)
    assert scores.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.04)
    assert right.mean() < 0.9
    assert right[answers.accepted].mean() >= 0.95
    assert answers.accepted.mean() > 0.7
    assert not pipeline.load_model(shipped).answers(STRANGE).accepted.any()


def test_predict_python_and_serving_agree(shipped, unclear, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr("pipeline.classifier.classifier.BATCH", 7)
    texts = [text for text, _ in unclear(30, seed=3)] + STRANGE[1:]
    pd.DataFrame({"text": texts}).to_csv("new.csv", index=False)
    expected = pipeline.load_model(shipped).answers(texts)
    assert 0 < expected.accepted.sum() < len(texts)
    assert pipeline.load_model(shipped).answers([]).columns.equals(expected.columns)

    served = mlflow.pyfunc.load_model(str(shipped))
    pd.testing.assert_frame_equal(served.predict(texts), expected)
    assert list(expected) == served.metadata.signature.outputs.input_names()
    for run in ("router", "models:/tickets@live", "models:/tickets/1"):
        main(["predict", f"run={run}", "input=new.csv", "output=out.csv"])
        written = pd.read_csv("out.csv", dtype=str)
        assert list(written) == ["id", *expected]
        assert written.accepted.tolist() == [str(it).lower() for it in expected.accepted]
        assert written.confidence.map(float).tolist() == expected.confidence.tolist()

    for name in ("top.csv", "top.jsonl"):
        main(
            ["predict", "run=router", "input=new.csv", f"output={name}", "top=2", "with_text=true"]
        )
    best = expected.filter(like="score/").iloc[0].nlargest(2).rename(lambda key: key[6:])
    first, line = pd.read_csv("top.csv").iloc[0], Path("top.jsonl").read_text().splitlines()[0]
    assert [first.text, first.class_1, first.class_2] == [texts[0], *best.index]
    assert [first.score_1, first.score_2] == pytest.approx(best.tolist())
    assert list(json.loads(line)["scores"].items()) == list(best.items())
    assert list(json.loads(line)) == ["id", "text", "labels", "scores", "confidence", "accepted"]


def test_a_shipped_linear_model_loads_no_heavy_library(shipped):
    script = """
import sys
from pipeline.__main__ import main
main(["predict", "run=router", "output=lines.csv"])
print({"sklearn", "mlflow", "hydra", "torch", "numba", "pandas"} & set(sys.modules))
"""
    assert shell(sys.executable, "-c", script, input="my invoice\n").stdout == "set()\n"


def test_every_way_to_name_a_run(shipped):
    (shipped.parent / "majority").mkdir()  # an unrelated folder
    summary = {run.data.params["model"]: run.info.run_id for run in tracked(kind="summary")}
    named = {"best": "svm", "majority": "majority", summary["majority"]: "majority"}
    for name, model in (named | {"models:/tickets@live": "svm"}).items():
        candidate = find_candidate(existing_store(), name)
        assert (candidate.entry.label, len(candidate.entry.runs)) == (model, 2)
        assert len(candidate.comparison.entries) == 2
    for name in ("best", "majority", "latest"):
        with pytest.raises(pipeline.PipelineError, match="pipeline ship"):
            pipeline.load_model(name)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("precision=0.999", r"can't be reached.*too few.*precision=0\.9\d+ or less"),
        ("precision=0.9 run=majority", "can't be reached.*confident mistakes"),
        ("precision=95", "such as 0.95"),
        ("precision=nan", "such as 0.95"),
        ("run=drn", "The last sweep has svm, majority"),
        ("register=a/b", "NAME@ALIAS"),
        ("register=a@latest", "NAME@ALIAS"),
        ("output=.", "is in use"),
        ("output=tickets.csv", "is in use"),
        ("output=mlruns", "is in use"),
    ],
)
def test_what_cannot_be_done_writes_and_logs_nothing(shipped, line, message):
    before = len(tracked(kind="shipment"))
    with pytest.raises(pipeline.PipelineError, match=message):
        main(["ship", *line.split()])
    assert not list(Path().glob("*shipped*"))
    assert len(tracked(kind="shipment")) == before


def test_another_target_fits_nothing_again_and_an_edited_folder_is_safe(shipped, monkeypatch):
    monkeypatch.setattr("pipeline.training.fit._fit_estimator", None)
    assert "accepted" in pipeline.ship("router", "again", precision=0.9).answers("invoice")
    assert "accepted" not in pipeline.ship(output="again").answers("invoice")
    Path("again/notes.txt").write_text("mine")
    with pytest.raises(pipeline.PipelineError, match="is in use"):
        pipeline.ship(output="again")
    assert Path("again/notes.txt").exists()


def test_a_moved_project_ships_its_corrected_file(shipped, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(shipped.parent, tmp_path / "copy"))
    write_tickets("tickets.csv", [*tickets(99), ("<b>refund</b>", ["<i>"])])
    assert "<i>" in pipeline.ship(output="later").classes
    assert "have changed since" in capsys.readouterr().err
    card = Path("later/MODEL_CARD.md").read_text()
    assert "have changed since" in card
    assert "| \\<i\\> | 1 | not tested |" in card


def test_several_labels_with_tuned_settings_and_thresholds(project, unclear):
    write_tickets("tickets.csv", unclear(500, multilabel=True))
    tuning = ["tune=true", "tuning.trials=3", "tuning.thresholds=true", "model.alpha=900.0"]
    settings = ["data.path=tickets.csv", "tokenizer.terms=words", *tuning]
    pipeline.run(*settings, data="files", model="naive_bayes", n_jobs=1)
    model = pipeline.ship(precision=0.9)
    tuned = tracked()[0].data.tags["chosen/alpha"]
    assert tracked(kind="shipment")[0].data.params["model.alpha"] == tuned
    assert model.thresholds is not None

    texts, labels = zip(*unclear(1000, multilabel=True, seed=5), strict=True)
    answers = model.answers(texts)
    right = np.array([a == b for a, b in zip(answers.labels, labels, strict=True)])
    assert right.mean() < 0.9 <= right[answers.accepted].mean()
    assert answers.accepted.mean() > 0.5


def test_held_out_documents_are_later_ones_and_share_no_group(project, monkeypatch):
    texts, labels = zip(*tickets(200), strict=True)
    days = pd.date_range("2025-01-01", periods=200)[::-1].strftime("%Y-%m-%d")
    columns = {"text": texts, "label": labels, "day": days, "user": np.arange(200) // 4}
    folds, real = [], fit._predict_fold
    monkeypatch.setattr(fit, "_predict_fold", lambda *given: folds.append(given[1]) or real(*given))
    settings = ["data.time=day", "data.group=user", "data.label=label"]
    for split in ("time", "holdout"):
        pipeline.run(*settings, data=pd.DataFrame(columns), model="svm", split=split)
        pipeline.ship()
    assert len(folds) == 2 + 5
    for number, fold in enumerate(folds):
        rest, held = fold.train.corpus.documents, fold.test.corpus.documents
        assert {one.group for one in rest}.isdisjoint(one.group for one in held)
        assert number >= 2 or max(one.time for one in rest) < min(one.time for one in held)


def test_points_ship_too_and_two_data_sets_have_no_one_best(project, capsys):
    pipeline.run(data=["xor", "ring"], model="gaussian_nb")
    assert "Dropping" not in capsys.readouterr().err
    with pytest.raises(pipeline.PipelineError, match=r"(?s)not one model.*run=\w{32} .* on ring"):
        pipeline.ship()
    model = pipeline.ship(tracked()[1].info.run_id, precision=0.8)
    assert 0 < model.answers(np.random.default_rng(0).normal(size=(200, 2))).accepted.mean() < 1
