"""`experiment=auto` runs small jobs at once, and shares their work. No result may show it."""

from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.models import Stack
from pipeline.models.stack import WeightedSVM
from pipeline.models.stack.stack import default_members
from pipeline.utils import shared_work
from tests.documents import noisy_tickets, table_of
from tests.support import artifacts, command, tracked

pytestmark = pytest.mark.slow
SWEEP = "data=files", "data.path=tickets.csv", "experiment=auto", "split.folds=3", "n_jobs=2"
DYING = """
import os, signal
from sklearn.naive_bayes import MultinomialNB

class Dying(MultinomialNB):
    def fit(self, X, y):
        os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.fixture
def tickets(project):
    table_of(noisy_tickets(150))[["text", "label"]].to_csv("tickets.csv", index=False)


def test_jobs_at_once_give_what_jobs_in_turn_give(tickets):
    said = command(*SWEEP, "model=svm,naive_bayes,stack").stderr
    at_once = {run.info.run_name: run for run in tracked()}
    in_turn = pipeline.run(*SWEEP, "model=svm,naive_bayes,stack", "output_dir=again")
    runs = {run.info.run_id: run for run in tracked()}
    assert len(at_once) == len(in_turn) == 9
    for name, run_id in zip(in_turn.name, in_turn.run_id, strict=True):
        ours, theirs = (
            artifacts(it) / "predictions.parquet" for it in (at_once[name], runs[run_id])
        )
        pd.testing.assert_frame_equal(pd.read_parquet(ours), pd.read_parquet(theirs))
    assert {run.data.params["n_jobs"] for run in at_once.values()} == {"2"}  # which `ship` reuses
    assert "[2/9] stack" in said
    assert said.count("150 rows read") == 1


def test_a_job_whose_process_dies_costs_no_other(tickets):
    Path("dying.py").write_text(DYING)
    Path("mine/model").mkdir(parents=True)
    Path("mine/model/dying.yaml").write_text("_target_: dying.Dying\n")
    done = command("--config-dir", "mine", *SWEEP, "model=dying,naive_bayes", check=False)
    assert done.returncode == 1
    assert "3 of 6 jobs failed" in done.stderr
    assert "SIGKILL" in done.stderr
    assert [run.data.params["model"] for run in tracked()] == ["naive_bayes"] * 3


def test_stacks_share_only_the_members_and_documents_that_are_the_same(monkeypatch):
    documents = noisy_tickets(90)
    texts, y = [one.text for one in documents], [one.labels[0] for one in documents]
    plain = {name: default_members()[name] for name in ("words", "stems")}
    changed = plain | {"stems": plain["stems"] | {"estimator": WeightedSVM(C=0.1)}}
    cases = [(plain, y), (changed, y), (plain, y[::-1]), (plain, y)]

    def fitted(members, y):
        with mock.patch.object(
            WeightedSVM, "_fit", autospec=True, side_effect=WeightedSVM._fit
        ) as fit:
            return Stack(members, random_state=0).fit(texts, y).predict_proba(texts), fit.call_count

    alone = [fitted(*case) for case in cases]
    monkeypatch.setattr(shared_work, "_done", {})
    monkeypatch.setattr(shared_work, "_seconds_spared", 0.0)
    together = [fitted(*case) for case in cases]
    assert [fits for _, fits in together] == [12, 6, 12, 0]
    for (first, _), (second, _) in zip(alone, together, strict=True):
        np.testing.assert_array_equal(first, second)


def test_the_clock_counts_the_work_that_was_spared(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(shared_work, "time", mock.Mock(monotonic=lambda: now[0]))
    monkeypatch.setattr(shared_work, "_done", {})
    monkeypatch.setattr(shared_work, "_seconds_spared", 0.0)

    def work():
        now[0] += 5

    for _ in range(3):
        shared_work.shared(work, "the same")
    assert (now[0], shared_work.clock()) == (5, 15)
