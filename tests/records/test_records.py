"""`data.columns`, from the sweep and its text-only twin to every command."""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import f1_score

import pipeline
from pipeline.__main__ import main
from pipeline.corpora.document import Corpus
from pipeline.training.leaks import find_leaks
from tests.documents import COLUMNS, fit_documents, noisy_tickets, table_of, with_cells
from tests.encoders.tiny import settings_for, write_encoder
from tests.support import command, read_data, tracked

DATA = ["data=files", "data.path=tickets.csv", "tokenizer=words", "model.C=1.0"]
BESIDE = "data.columns=[channel,amount]"


def records(count, multilabel=False, seed=0, skill=0.95):
    """The text gets about two thirds right."""
    return with_cells(noisy_tickets(count, multilabel, seed, noise=0.45), skill, seed)


def score(model, multilabel, skill, *overrides, beside=True):
    documents, unseen = (records(500, multilabel, seed, skill) for seed in (0, 1))
    unseen = Corpus(unseen, multilabel)
    if not beside:
        documents = noisy_tickets(500, multilabel, noise=0.45)
    fitted = fit_documents(model, documents, *overrides, multilabel=multilabel)
    return f1_score(unseen.targets(), fitted.answer(unseen.inputs).chosen, average="micro")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "multilabel"),
    [(name, k % 2 == 1) for k, name in enumerate(["svm", "maxent", "drn", "libsvm", "ann"])]
    + [(name, it) for name in ("stack", "embed") for it in (False, True)],
)
def test_a_telling_column_helps_and_noise_changes_nothing(model, multilabel, tmp_path):
    more = ["model.folds=2", "model.members.trees=null"] if model == "stack" else []
    if model == "embed":
        pytest.importorskip("sentence_transformers")
        more = settings_for(model, write_encoder(tmp_path))
    alone = score(model, multilabel, 0, *more, beside=False)
    assert score(model, multilabel, 0.95, *more) > alone + 0.1
    assert score(model, multilabel, 0, *more) == alone


PLUG_IN = """
import numpy as np
from sklearn.linear_model import LogisticRegression
from pipeline.models.base.columns import column_features

def features(texts):
    return np.c_[column_features(texts).toarray(), [len(text) / 1000 for text in texts]]

class ReadsColumns(LogisticRegression):
    takes_text = takes_columns = True

    def fit(self, X, y):
        return super().fit(features(X), y)

    def decision_function(self, X):
        return super().decision_function(features(X))
"""


def test_a_plug_in_asks_by_an_attribute_or_in_its_file(project):
    table_of(records(300)).to_csv("tickets.csv", index=False)
    (project / "own/model").mkdir(parents=True)
    (project / "own/reads_columns.py").write_text(PLUG_IN)
    files = {
        "texts": "defaults: [/features/documents@input]\n_target_: reads_columns.ReadsColumns",
        "silent": "defaults: [/features/tfidf@input]\n_target_: sklearn.svm.LinearSVC",
    }
    for name, text in (files | {"asking": files["silent"] + "\ntakes_columns: true"}).items():
        (project / f"own/model/{name}.yaml").write_text(text)
    given = [*DATA[:3], BESIDE]
    assert (
        pipeline.run(*given, config_dir="own", model=["texts", "asking"]).accuracy[:2].min() > 0.85
    )
    for name in ("silent", "naive_bayes", "j48", "finetune"):
        with pytest.raises(pipeline.PipelineError, match=f"model={name} can't use data.columns"):
            pipeline.run(*given, config_dir="own", model=["svm", name])
    assert len(tracked()) == 3


def test_only_named_columns_are_read_and_none_has_two_roles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = table_of(records(30)).rename(columns={"label": "team", "channel": "category"})
    table.drop(columns=["customer", "day"]).to_csv("a.csv", index=False)
    corpus = read_data("data.path=a.csv", "data.columns=[Category,amount]")
    assert (corpus.columns, corpus.classes) == (["category", "amount"], sorted(set(table.team)))
    assert corpus.documents[0].cells == (table.category[0], table.amount[0])
    assert read_data("data.path=a.csv", "data.ignore=[category,amount]").documents[0].cells == ()
    for settings, message in [
        (["data.columns=size"], "no column 'size'"),
        (["data.columns=team", "data.label=team"], "column team is the text, the label"),
    ]:
        with pytest.raises(pipeline.PipelineError, match=message):
            read_data("data.path=a.csv", *settings)


@pytest.fixture(scope="module")
def swept(new_project):
    with chdir(folder := new_project()):
        table_of(records(600)).to_csv("tickets.csv", index=False)
        said = command(*DATA, BESIDE, "model=svm,majority")
    return folder, " ".join((said.stdout + said.stderr).split())


@pytest.fixture
def said(swept, monkeypatch):
    monkeypatch.chdir(swept[0])
    return swept[1]


def test_the_leader_alone_meets_its_twin_which_is_a_plain_run_without_the_columns(
    said, new_project
):
    leader, _, twin = tracked()[:3]
    assert [run.data.params["data.columns"] for run in (leader, twin)] == [str(COLUMNS), "None"]
    gain = 100 * (leader.data.metrics["accuracy"] - twin.data.metrics["accuracy"])
    assert f"The columns help: svm scores +{gain:.2f} points with channel and amount" in said
    assert "svm text only" in said
    assert pipeline.load_model().columns == pipeline.load_model("latest").columns == COLUMNS
    text = Path("tickets.csv").read_text()
    with chdir(new_project()):
        Path("tickets.csv").write_text(text)
        assert pipeline.run(*DATA, model="svm").accuracy[0] == twin.data.metrics["accuracy"]


def test_a_leak_is_named_in_the_run_the_report_and_the_card(said):
    pipeline.ship(output="router")
    main(["report", "output=report.html"])
    for text in (said, Path("report.html").read_text(), Path("router/MODEL_CARD.md").read_text()):
        assert "The column channel may leak the label" in text
        assert "amount may leak" not in text


def test_every_command_reads_the_columns_and_names_a_missing_one(said):
    later, model = table_of(records(200, seed=1)), pipeline.ship(output="router")
    assert pipeline.evaluate("router", later).accuracy > 0.9
    assert (
        pipeline.audit().merge(pd.read_csv("tickets.csv").fillna(""), on=["id", "channel"]).shape[0]
        == 600
    )
    chosen = pipeline.suggest(later.drop(columns="label"), 20, "router")
    assert list(chosen.channel) == list(later.set_index("id").channel[chosen.id])
    assert chosen.predicted.tolist() == [labels[0] for labels in model.predict(chosen)]

    record = later[later.channel != ""].iloc[0]
    ((name, fall), *_), *_ = model.explain(record).values()
    assert (name, fall > 0) == (f"channel={record.channel}", True)
    lacking = later.drop(columns="amount")
    for ask in (
        lambda: pipeline.evaluate("router", lacking),
        lambda: pipeline.suggest(lacking, 5, "router"),
        lambda: model.explain(lacking.iloc[0]),
    ):
        with pytest.raises(pipeline.PipelineError, match="no column 'amount'"):
            ask()
    with pytest.raises(pipeline.PipelineError, match="no column 'channel'"):
        model.predict(["Where is my parcel?"])


def test_columns_of_noise_are_said_to_add_nothing_and_changed_cells_are_a_new_run(project, capsys):
    for skill in (0.95, 0):
        table_of(records(300, skill=skill)).to_csv("tickets.csv", index=False)
        found = pipeline.run(*DATA, BESIDE, model="svm", resume=True)
    assert found.accuracy[0] == found.accuracy[1]
    assert "The columns add next to nothing" in " ".join(capsys.readouterr().out.split())
    assert pipeline.ship().columns == COLUMNS


def test_auto_leaves_out_the_models_that_cannot_use_them(project, monkeypatch, capsys):
    monkeypatch.setattr("pipeline.sweep.preflight.why_no_encoders", lambda: "offline")
    table_of(records(100)).to_csv("tickets.csv", index=False)
    main([*DATA[:2], BESIDE, "experiment=auto", "--cfg", "job"])
    assert "Comparing svm, stack on" in capsys.readouterr().err


@pytest.mark.parametrize("multilabel", [False, True])
def test_only_what_beats_the_text_is_a_leak(multilabel):
    def leaks(documents, **about):
        return [it["column"] for it in find_leaks(Corpus(documents, multilabel, **about), False)]

    assert leaks(records(400, multilabel), columns=COLUMNS) == ["channel"]
    assert leaks(records(400, multilabel, skill=0.3), columns=COLUMNS) == []
    plain, titled = noisy_tickets(400, multilabel, noise=0.3), {"text_columns": ["Subject", "Body"]}
    telling = [replace(one, title=f"Re: {' '.join(one.labels)}") for one in plain]
    assert leaks(telling, **titled) == ["Subject"]
    assert leaks([replace(one, title=one.text[:20]) for one in plain], **titled) == []
