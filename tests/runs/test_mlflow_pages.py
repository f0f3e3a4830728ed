"""What MLflow's own pages show of our runs, in Chromium."""

import os
import re
from contextlib import chdir, redirect_stdout
from io import StringIO

import pandas as pd
import pytest

import pipeline
from tests.documents import noisy_tickets, table_of
from tests.support import artifacts, free_port, server, tracked

pytestmark = pytest.mark.slow

CUT = "links => links.filter(e => e.scrollWidth > e.clientWidth + 1).length"


@pytest.fixture(scope="module")
def served(new_project):
    """The project's folder, the UI's address, and the link that the sweep printed."""
    with chdir(folder := new_project()), redirect_stdout(printed := StringIO()):
        for seed, name in enumerate(("north", "south")):
            table_of(noisy_tickets(90, seed=seed)).to_csv(f"{name}.csv", index=False)
        given = ["data=files", "tokenizer=words", "n_jobs=1", "model=naive_bayes"]
        pipeline.run(*given, "data.path=north.csv", "tune=true", "tuning.trials=2")
        pipeline.ship(output="router")
        pipeline.evaluate("router", table_of(noisy_tickets(50, seed=3))[["text"]])
        pipeline.run(*given, "data.path=north.csv,south.csv", "seed=0,1")
    address = f"http://127.0.0.1:{(port := free_port())}"
    line = ["mlflow", "ui", "--port", str(port), "--workers", "1"]
    environment = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with server(line, f"{address}/health", cwd=folder, env=environment):
        yield folder, address, re.findall(r"/#/\S+", printed.getvalue())[-1]


@pytest.fixture
def visit(browser, served, monkeypatch):
    monkeypatch.chdir(served[0])
    context = browser.new_context(viewport={"width": 2600, "height": 1000})
    context.route(lambda url: not url.startswith(served[1]), lambda route: route.abort())
    context.set_default_timeout(120_000)

    def open_page(path, awaited):
        (page := context.new_page()).goto(served[1] + path)
        page.get_by_text(awaited).first.wait_for()
        return page

    yield open_page
    context.close()


def test_the_link_opens_one_data_sets_leaderboard_with_whole_names(visit, served):
    page = visit(served[2], "mean of 2")
    page.get_by_text("north.csv, holdout: naive_bayes").first.wait_for()
    page.locator(".ag-row .expander, .ag-row [aria-label*=xpand], .ag-row button").first.click()
    page.get_by_text("seed=1").first.wait_for()
    names = page.locator(".ag-row a[href*='/runs/']")
    assert sorted(names.all_inner_texts()) == [
        "naive_bayes mean of 2, north.csv holdout",
        "naive_bayes north.csv holdout seed=0",
        "naive_bayes north.csv holdout seed=1",
    ]
    assert names.evaluate_all(CUT) == 0
    headings = page.locator(".ag-header-cell").all_inner_texts()
    assert {"accuracy", "accuracy_sd", "f1/login"} <= {text.strip() for text in headings}


def test_the_leaderboard_of_all_runs_keeps_data_sets_apart(visit, served):
    page = visit(served[2].partition("Key=")[0] + "Key=leaderboard", "south.csv")
    groups = page.locator(".ag-row", has_text="Group:").all_inner_texts()
    assert {name for name in ("north.csv", "south.csv") for it in groups if name in it} == {
        "north.csv",
        "south.csv",
    }


@pytest.mark.parametrize(
    ("kind", "awaited", "shown"),
    [
        ("trial", "validation_micro_f1", ["naive_bayes trial", "model.alpha", "holdout seed=0"]),
        ("shipment", "train_documents", ["router: naive_bayes on north.csv", "with_test"]),
        ("evaluation", "share/billing", ["router on", "share_low/billing", "drift"]),
    ],
)
def test_each_kind_of_run_has_a_page_that_says_what_it_is(visit, kind, awaited, shown):
    run = tracked(kind=kind)[0].info
    page = visit(f"/#/experiments/{run.experiment_id}/runs/{run.run_id}", awaited)
    for text in shown:
        page.get_by_text(text).first.wait_for()
    assert "Something went wrong" not in page.inner_text("body")


def test_the_id_on_the_models_page_names_a_model(visit, served):
    page = visit(served[2].partition("/runs?")[0] + "/models", "router_ naive_bayes")
    link = page.get_by_role("link", name="router_ naive_bayes").first.get_attribute("href")
    texts = ["my invoice", "a parcel"]
    by_id = pipeline.load_model(re.search("m-[0-9a-f]{32}", link)[0])
    pd.testing.assert_frame_equal(by_id.scores(texts), pipeline.load_model("router").scores(texts))


def test_a_mistake_can_be_read_in_the_table_that_mlflow_previews(visit):
    run = tracked()[0]
    table = pd.read_csv(artifacts(run) / "predictions.csv")
    said = pipeline.load_model(run.info.run_id).scores(table.text)
    assert list(table.score) == pytest.approx(list(said.max(axis=1)), abs=1e-4)
    assert list(table.right == "yes") == list(table.true == table.predicted)
    path = f"/#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}/artifacts"
    visit(f"{path}/predictions.csv", table.text[0])
