"""Today's code uses all of a store that release 0.1.0 wrote, in another folder."""

from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.__main__ import main
from tests.releases.archives import unpack
from tests.support import tickets, tracked, write_tickets

pytestmark = pytest.mark.slow


@pytest.fixture
def expected(tmp_path):
    return unpack("b110825/store", tmp_path)


def assert_answers_as_before(model, expected, key):
    labels, scores = expected["answers"][key]
    assert model.predict(expected["texts"]) == labels
    np.testing.assert_allclose(model.scores(expected["texts"]), scores, rtol=1e-5, atol=1e-6)


def test_every_model_predicts_explains_and_serves_as_it_did(expected):
    run_ids = [run.info.run_id for run in tracked()]
    assert len(run_ids) == 20
    for run_id in run_ids:
        model = pipeline.load_model(run_id)
        assert_answers_as_before(model, expected, run_id)
        assert type(model.estimator).__name__ in repr(model)
        assert list(model.explain(expected["texts"][0])) == model.predict(expected["texts"])[0]
        served = mlflow.pyfunc.load_model(str(Path("mlruns", run_id, "artifacts/model")))
        assert served.predict(expected["texts"]).labels.tolist() == expected["answers"][run_id][0]


def test_its_runs_are_reported_beside_new_ones(expected):
    old = {run.data.params["model"]: run.data.metrics["accuracy"] for run in tracked()[:18]}
    pipeline.run("data.path=tickets.csv", data="files", model="libsvm")
    for name in ("report.html", "report.csv"):
        main(["report", "data=files", f"output={name}"])
    table = pd.read_csv("report.csv").query("metric == 'accuracy'")
    assert table.comparison.nunique() == 1
    assert table["mean"].tolist() == pytest.approx([old[name.split()[0]] for name in table.model])
    assert len(table) == len(old) + 1


def test_its_unlogged_results_are_synced(expected):
    before = {run.info.run_id for run in tracked()}
    main(["sync"])
    (run,) = (run for run in tracked() if run.info.run_id not in before)
    assert (run.data.params["model"], run.info.status) == ("maxent", "FINISHED")
    assert_answers_as_before(pipeline.load_model(run.info.run_id), expected, "unlogged")


def test_its_runs_serve_the_later_commands(expected):
    run = next(run.info.run_id for run in tracked() if run.data.params["model"] == "svm")
    model = pipeline.ship(run, precision=0.9)
    assert model.tokenizer == pipeline.load_model(run).tokenizer
    found = pipeline.evaluate(run, write_tickets("new.csv", tickets(seed=9)))
    assert (found.outcome, found.accuracy) == ("within chance", 1)
    known = pd.read_csv("tickets.csv")
    assert len(pipeline.audit(run)) == len(known)
    inbox = pd.DataFrame({"text": [*known.text, "a new parcel"]})
    assert pipeline.suggest(inbox, 10, run).text.tolist() == ["a new parcel"]


def test_its_stack_is_shipped_with_the_words_that_it_read(expected):
    run = next(run.info.run_id for run in tracked() if run.data.params["model"] == "stack")
    assert {view.fold for view in pipeline.ship(run).estimator.members_.views_} == {"lower"}
