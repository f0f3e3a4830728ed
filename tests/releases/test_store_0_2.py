"""Today's code uses all of a store that release 0.2.0 wrote, in another folder."""

import math
from pathlib import Path

import pandas as pd
import pytest
import yaml

import pipeline
from pipeline.__main__ import main
from tests.encoders.tiny import write_encoder
from tests.releases.archives import assert_answers_as_before, unpack
from tests.support import tracked

pytestmark = pytest.mark.slow
CLEAR = {
    "billing": "invoice refund payment charge",
    "login": "password locked username reset",
    "shipping": "parcel courier delivery depot",
}


@pytest.fixture
def expected(tmp_path):
    return unpack("c733e4c/store", tmp_path)


@pytest.fixture
def runs(expected):
    """Run ids, by what is special about the run."""
    return expected["runs"]


def logged(run_id, kind="fit"):
    return next(run.data for run in tracked(kind=kind) if run.info.run_id == run_id)


def shipped_from(run_id, **options):
    """The shipped model, once it is seen to have learnt from every label."""
    model = pipeline.ship(run_id, **options)
    assert model.answers(list(CLEAR.values())).labels.tolist() == [[label] for label in CLEAR]
    assert tracked(kind="shipment")[-1].data.metrics["train_documents"] == 210
    return model


def test_every_kept_model_answers_as_it_did(expected, runs):
    answers = expected["answers"]
    for name in ("plain", "tuned", "tuned_plugin", "thresholds", "semi", "shipment"):
        assert_answers_as_before(pipeline.load_model(runs[name]), answers[name])
    assert_answers_as_before(pipeline.load_model("best"), answers["plain"])
    assert_answers_as_before(pipeline.load_model("models:/router@live"), answers["shipment"])
    with pytest.raises(pipeline.PipelineError, match="keep_model"):
        pipeline.load_model(runs["not_kept"])


def test_predict_reads_the_title_and_the_text(expected, runs):
    records, before = expected["answers"]["plain"][1]
    pd.DataFrame(records).to_csv("new.csv", index=False)
    main(["predict", f"run={runs['plain']}", "input=new.csv", "output=answers.jsonl"])
    answers = pd.read_json("answers.jsonl", lines=True)
    assert answers.labels.tolist() == before["labels"]


def test_its_runs_are_reported_beside_new_ones(runs):
    data = ["data=files", "data.path=tickets.csv", "data.text=[title,text]"]
    new = pipeline.run(*data, model="majority").iloc[0]
    for name in ("report.html", "report.csv"):
        main(["report", "data=files", f"output={name}"])
    assert "tagged.csv" in Path("report.html").read_text()
    table = pd.read_csv("report.csv").query("metric == 'accuracy'")
    table = table[table.comparison.str.startswith("tickets.csv")]
    table = table.set_index(table.model.str.split().str[0])
    assert table.comparison["majority"] == table.comparison["svm"]
    assert table["mean"]["majority"] == pytest.approx(new.accuracy)
    for model, run in [
        ("svm", logged(runs["plain"])),
        ("bayes", logged(runs["tuned"])),
        ("bayes_semi", logged(runs["semi"])),
        ("naive_bayes", logged(runs["summary"], "summary")),
    ]:
        assert table["mean"][model] == pytest.approx(run.metrics["accuracy"])


def test_its_unlogged_result_is_synced_and_shipped(expected):
    before = {run.info.run_id for run in tracked()}
    main(["sync"])
    (run,) = (run for run in tracked() if run.info.run_id not in before)
    assert (run.data.params["model"], run.info.status) == ("j48", "FINISHED")
    assert_answers_as_before(pipeline.load_model(run.info.run_id), expected["answers"]["unlogged"])
    assert len(pipeline.ship(run.info.run_id).classes) == 3


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("plain", "svm"),
        ("summary", "naive_bayes"),
        ("thresholds", "maxent"),
        ("semi", "bayes_semi"),
        ("not_kept", "maxent"),
    ],
)
def test_its_runs_are_shipped(name, model, runs):
    shipped_from(runs[name])
    assert tracked(kind="shipment")[-1].data.params["model"] == model


def test_a_tuned_run_is_shipped_with_its_tuned_values(runs):
    tags, estimator = logged(runs["tuned"]).tags, shipped_from(runs["tuned"]).estimator
    for key in ("n_hidden", "alpha", "shrinkage"):
        assert getattr(estimator, key) == float(tags[f"chosen/{key}"])


def test_tuned_values_keep_their_types(runs):
    estimator = shipped_from(runs["tuned_plugin"]).estimator
    assert (estimator.edition, estimator.limit) == ("1", math.inf)


def test_its_shipped_folder_is_shipped_again_in_place(tmp_path):
    runs = unpack("c733e4c/store", tmp_path, bundled=True)["runs"]
    model = shipped_from("router", output="router", precision=0.8)
    assert model.answers([CLEAR["login"], "zebra"]).accepted.tolist() == [True, False]
    assert [run.data.tags["source_run"] for run in tracked(kind="shipment")] == [runs["plain"]] * 2


def test_its_models_are_evaluated_as_they_were(runs):
    before = logged(runs["evaluation"], "evaluation").metrics
    found = pipeline.evaluate("router", "later.csv")
    for key in ("accuracy", "expected_accuracy", "coverage", "accepted_precision"):
        assert found[key] == pytest.approx(before[key])
    found = pipeline.evaluate(runs["tuned"], "later.csv")
    assert found.outcome == "within chance"
    assert found.expected_accuracy == pytest.approx(logged(runs["tuned"]).metrics["accuracy"])


@pytest.mark.parametrize("name", ["tuned", "summary"])
def test_audit_finds_a_label_that_was_changed_since(name, runs):
    table = pd.read_csv("tickets.csv")
    table.loc[0, ["title", "text", "label"]] = ["invoice", CLEAR["billing"], "login"]
    table.to_csv("tickets.csv", index=False)
    suspects = pipeline.audit(runs[name])
    assert sorted(suspects.id) == sorted(table.id)
    assert suspects.head(15).set_index("id").suggested[table.id[0]] == "billing"


@pytest.mark.parametrize("name", ["plain", "not_kept", "shipment"])
def test_suggest_knows_what_was_labelled(name, runs):
    new = pd.DataFrame({"id": ["new"], "title": ["locked box"], "text": ["a refund for it"]})
    inbox = pd.concat([pd.read_csv("tickets.csv").drop(columns="label"), new])
    assert pipeline.suggest(inbox, 10, runs[name]).id.tolist() == ["new"]


def test_a_run_with_an_encoder_is_shipped_reading_only_openings(runs):
    pytest.importorskip("sentence_transformers")
    saved = Path("mlruns", runs["plain"], "artifacts/config.yaml")
    settings = yaml.safe_load(saved.read_text())
    settings["features"]["weighting"] = "documents"
    settings["model"] = {
        "input": settings["features"],
        "_target_": "pipeline.models.FrozenEncoder",
        "encoder": str(write_encoder("encoder", words=" ".join(CLEAR.values()).split())),
        "max_tokens": 256,
        "cache": None,
    }
    saved.write_text(yaml.safe_dump(settings))
    assert pipeline.ship(runs["plain"]).estimator.windows == 1
