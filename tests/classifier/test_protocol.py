"""What docs/guides/plugins.md promises a model, held against plug-ins."""

import re
import time
from dataclasses import fields
from typing import ClassVar

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from threadpoolctl import threadpool_info

import pipeline
from pipeline.models import NaiveBayes
from pipeline.models.base.protocol import Abilities, FitContext
from pipeline.models.base.scores import scores_and_labels
from pipeline.utils import progress
from tests.support import ROOT, artifacts, tickets, tracked, write_tickets

HEARD = []


class Listener(DummyClassifier):
    thread_safe = True

    def __init__(self, n_jobs=None):
        super().__init__()
        self.n_jobs = n_jobs

    def fit(self, X, y, groups=None, unlabelled=None):
        threads = max(pool["num_threads"] for pool in threadpool_info())
        HEARD.append(locals() | {"n_jobs": self.n_jobs})
        return super().fit(X, y)


class Greedy(Listener):
    multithreaded = True


class Reader(Listener):
    takes_text = True
    needs_libraries: ClassVar = ["pooch"]


class Needy(Listener):
    needs_libraries: ClassVar = ["no-such-library"]


class Interrupted(DummyClassifier):
    thread_safe = True
    fails = True

    def fit(self, X, y, checkpoints):
        for epoch in range(checkpoints.get("epoch") or 0, 3):
            if epoch == 2 and Interrupted.fails:
                raise ValueError("the power went")
            HEARD.append(epoch)
            checkpoints.keep("epoch", epoch + 1)
        return super().fit(X, y)


class Silent(DummyClassifier):
    def fit(self, X, y):
        time.sleep(1)
        return super().fit(X, y)


class Talkative(Silent):
    def fit(self, X, y, progress):
        progress(3, 7, "trees")
        return super().fit(X, y)


@pytest.fixture
def run(project, monkeypatch):
    monkeypatch.setattr("pipeline.persistence.plugins._users_source", lambda name: None)
    (project / "own/model").mkdir(parents=True)
    write_tickets("tickets.csv", tickets(60) * 2)
    HEARD.clear()

    def run_with(cls, *overrides, data=("data=files", "data.path=tickets.csv")):
        (project / "own/model/mine.yaml").write_text(f"_target_: {__name__}.{cls.__name__}")
        return pipeline.run("model=mine", *data, *overrides, config_dir="own")

    return run_with


def test_what_the_manual_offers_a_model_is_in_the_protocol():
    page = (ROOT / "docs/guides/plugins.md").read_text().partition("## What it may ask for")[2]
    offered = set(re.findall(r"^\| `(\w+)", page, re.MULTILINE))
    assert {"takes_text", "groups", "save"} <= offered
    assert offered <= {field.name for field in (*fields(Abilities), *fields(FitContext))}


def test_text_groups_and_a_pool_without_test_documents(run):
    with pytest.raises(pipeline.PipelineError, match=r"takes text.*features=documents"):
        run(Reader)
    write_tickets("test.csv", tickets(20))
    run(Reader, "features=documents", "data.test_path=test.csv", "split.train_size=40")
    (heard,) = HEARD
    texts, groups, pool = heard["X"], heard["groups"], heard["unlabelled"]
    assert len(set(zip(texts, groups, strict=True))) == len(set(groups)) == len(texts) / 2
    everything, tested = ({text for text, _ in tickets(count)} for count in (60, 20))
    assert set(pool) == everything - set(texts) - tested != set()
    assert "pooch==" in (artifacts(tracked()[0]) / "model/requirements.txt").read_text()


def test_a_missing_library_is_named_before_any_work(run, project):
    with pytest.raises(pipeline.PipelineError, match="needs no-such-library"):
        run(Needy)
    assert not (project / "outputs").exists()


@pytest.mark.parametrize(
    ("cls", "overrides", "multilabel", "n_jobs", "threads"),
    [
        (Listener, [], False, 2, 1),
        (Listener, ["+model.n_jobs=7"], False, 7, 1),
        (Listener, [], True, 1, 1),
        (Greedy, [], False, 2, 2),
        (Greedy, [], True, 2, 2),
    ],
)
def test_cores_are_shared_out(run, cls, overrides, multilabel, n_jobs, threads):
    write_tickets("tickets.csv", tickets(60, multilabel))
    run(cls, "n_jobs=2", *overrides)
    assert {(heard["n_jobs"], heard["threads"]) for heard in HEARD} == {(n_jobs, threads)}


@pytest.mark.parametrize(("multilabel", "epochs"), [(False, [2]), (True, [2, 0, 1, 2, 0, 1, 2])])
def test_a_fit_goes_on_from_its_own_checkpoint(run, multilabel, epochs, monkeypatch):
    write_tickets("tickets.csv", tickets(60, multilabel))
    with pytest.raises(pipeline.PipelineError, match="the power went"):
        run(Interrupted, "n_jobs=1")
    monkeypatch.setattr(Interrupted, "fails", False)
    HEARD.clear()
    run(Interrupted, "n_jobs=1", "resume=true")
    resumed, of_folds = HEARD[: len(epochs)], HEARD[len(epochs) :]
    assert resumed == epochs
    assert of_folds == [0, 1, 2] * (15 if multilabel else 0)  # which choose the decision rule


@pytest.mark.parametrize(("cls", "line"), [(Silent, "mine ["), (Talkative, "mine: 3 of 7 trees [")])
def test_a_long_fit_shows_progress_in_a_log_too(run, cls, line, monkeypatch, capsys):
    monkeypatch.setattr(progress, "FIRST_LINE_SECONDS", 0)
    run(cls)
    assert f"Training {line}" in capsys.readouterr().err


def test_a_subclass_that_replaces_predict_is_obeyed():
    class Contrary(NaiveBayes):
        def predict(self, X):
            return 1 - super().predict(X)

    model = Contrary(alpha=1.0).fit(np.eye(2), [0, 1])
    assert scores_and_labels(model, np.eye(2), False)[1].argmax(axis=1).tolist() == [1, 0]
