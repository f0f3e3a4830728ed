"""From class names and an inbox to a shipped model, with no labels or a few."""

import json
from collections import Counter
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

import pipeline
from pipeline.__main__ import main
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Corpus, Document
from tests.documents import (
    CLASSES,
    fit_documents,
    naming_their_class,
    noisy_tickets,
    table_of,
    unlabelled,
)
from tests.support import artifacts, command, tracked, wordy_tickets

FILES = ["data=files", "data.classes=classes.csv"]
PARENTS = {"billing": "orders", "login": "account", "shipping": "orders"}


def tickets(count, seed=0, shares=(1, 1, 1)):
    """Three in ten hold their class's name."""
    rows = enumerate(wordy_tickets(count, seed=seed, shares=shares))
    return naming_their_class([Document(f"t{k}", it, tuple(one), time=k) for k, (it, one) in rows])


def accuracy_of(model, shares=(1, 1, 1)):
    unseen = Corpus(tickets(300, 1, shares), False)
    return accuracy_score(unseen.targets(model.classes), model.answer(unseen.texts).chosen)


@pytest.mark.parametrize("shares", [(1, 1, 1), (8, 2, 1)])
def test_the_pool_carries_the_names_to_texts_that_lack_them(shares):
    pool = unlabelled(tickets(600, shares=shares))
    model = fit_documents("bayes_semi", [], pool=pool, class_list=ClassList(CLASSES))
    assert accuracy_of(model, shares) > 0.9
    assert (model.self_training.labels, model.provenance.documents) == (0, 0)


def test_a_description_serves_where_a_name_says_nothing():
    pool, codes = unlabelled(tickets(400)), ["Q1", "Q2", "Q3"]
    with pytest.raises(pipeline.PipelineError, match="names do not occur in the texts"):
        fit_documents("bayes_semi", [], pool=pool, class_list=ClassList(codes))
    listed = ClassList(
        codes, {it: f"about {name}" for it, name in zip(codes, CLASSES, strict=True)}
    )
    model = fit_documents("bayes_semi", [], pool=pool, class_list=listed)
    assert accuracy_of(replace(model, classes=CLASSES)) > 0.9


@pytest.mark.parametrize("model", ["svm", "naive_bayes", "bayes_semi"])
def test_a_listed_class_with_no_labelled_document_is_still_predicted(model):
    documents = tickets(300)
    known = [one for one in documents[:30] if one.labels != ("login",)]
    listed = ClassList(CLASSES, {"login": "login password reset"})
    fitted = fit_documents(model, known, pool=unlabelled(documents[30:]), class_list=listed)
    assert fitted.predict(["login password reset"]) == [["login"]]


@pytest.mark.slow
def test_labels_correct_names_that_mislead():
    documents, swapped = tickets(600), {"billing": "login", "login": "billing"}
    wrong = [replace(it, labels=(swapped.get(*it.labels, *it.labels),)) for it in documents[:60]]
    pool, settings = unlabelled(documents[60:]), "data.classes=any.csv"
    model = fit_documents("bayes_semi", wrong, settings, pool=pool, class_list=ClassList(CLASSES))
    assert accuracy_of(replace(model, classes=["login", "billing", "shipping"])) > 0.9


@pytest.fixture(scope="module")
def started(new_project):
    truth = table_of(tickets(450, shares=(4, 2, 1))).set_index("id")
    with chdir(folder := new_project()):
        truth[["text"]].to_csv("inbox.csv")
        pd.DataFrame(PARENTS.items(), columns=["class", "parent"]).to_csv(
            "classes.csv", index=False
        )
        said = command(*FILES, "data.path=inbox.csv", "model=bayes_semi").stdout
    return folder, truth, " ".join(said.split())


@pytest.fixture
def truth(started, monkeypatch):
    monkeypatch.chdir(started[0])
    return started[1]


def test_with_no_labels_a_run_claims_no_score_and_shows_each_class(started, truth):
    run = tracked()[0]
    assert not [name for name in run.data.metrics if "accuracy" in name or "f1" in name]
    assert "no score is claimed" in started[2]
    given = pipeline.load_model(run.info.run_id).answers(truth).labels.str[0]
    overview = json.loads((artifacts(run) / "class_overview.json").read_text())
    for name, share in given.value_counts(normalize=True).items():
        assert run.data.metrics[f"pool_share/{name}"] == pytest.approx(share)
        assert set(given[truth.text.isin(overview[name]["texts"])]) == {name}
    for suffix in ("html", "md"):
        main(["report", f"output=start.{suffix}", f"sweep={run.data.tags['sweep']}"])
        assert overview["login"]["texts"][0] in Path(f"start.{suffix}").read_text()


def test_it_ships_with_its_class_file_but_promises_nothing(truth):
    run = tracked()[0].info.run_id
    with pytest.raises(pipeline.PipelineError, match=r"precision=0\.9 needs labels"):
        pipeline.ship(run, "first", precision=0.9)
    with pytest.raises(pipeline.PipelineError, match="too few to audit"):
        pipeline.audit(run)
    model = pipeline.ship(run, "first")
    assert model.class_list == ClassList(CLASSES, parents=PARENTS)
    assert "No score is claimed" in Path("first/MODEL_CARD.md").read_text()
    main(["predict", "run=first", "input=inbox.csv", "output=answers.csv"])
    answers = pd.read_csv("answers.csv")
    assert list(answers.parents) == [PARENTS[it] for it in answers.labels]
    found = pipeline.evaluate("first", truth)
    assert (found.outcome, found.accuracy) == (
        "unknown",
        accuracy_score(truth.label, answers.labels),
    )


def test_the_loop_needs_only_the_column_label_filled_in(truth):
    first = f"run={tracked()[0].info.run_id}"
    main(["suggest", first, "input=inbox.csv", "count=30", "random=90", "output=next.csv"])
    batch = pd.read_csv("next.csv", keep_default_na=False)
    assert list(batch.side) == ["train"] * 30 + ["test"] * 90
    assert (set(batch.label), batch.id.nunique()) == ({""}, 120)
    assert Counter(batch.predicted[:30]) == dict.fromkeys(CLASSES, 10)
    guesses = batch[["predicted", "guess_2", "guess_3"]].to_numpy()
    assert (np.sort(guesses, axis=1) == CLASSES).all()
    assert (truth.label[batch.id[30:]] == "billing").mean() == pytest.approx(4 / 7, abs=0.15)

    # The sample depends on neither the model's doubts nor the order of the rows.
    again = pipeline.suggest(truth[["text"]][::-1], 0, first[4:], random=90)
    assert list(again.text) == list(batch.text[30:])

    batch.assign(label=truth.label[batch.id].values).to_csv("next.csv", index=False)
    found = pipeline.run(*FILES, "data.path=[inbox.csv,next.csv]", model="bayes_semi").iloc[0]
    assert (found.split, found.train_documents, found.test_documents) == ("official", 30, 90)
    assert tracked()[-1].data.tags["chosen/pool_documents"] == str(450 - 120)
    assert found.accuracy > 0.9
    assert set(pipeline.suggest("inbox.csv", 1000).id) == {*truth.index} - {*batch.id}
    assert pipeline.ship().provenance.expected["scores"]["accuracy"][0] == found.accuracy
    with pytest.raises(pipeline.PipelineError, match="Tracked runs depend on next"):
        main(["suggest", "input=inbox.csv", "output=next.csv"])
    assert pd.read_csv("next.csv").label.notna().all()


def test_a_plain_model_is_refused_and_auto_takes_one_that_reads_names(truth, monkeypatch):
    with pytest.raises(pipeline.PipelineError, match="Use model=embed_semi"):
        pipeline.run(*FILES, "data.path=inbox.csv", model="svm")
    monkeypatch.setattr("pipeline.sweep.preflight.why_no_encoders", lambda: "offline")
    assert list(pipeline.run(*FILES, "data.path=inbox.csv", experiment="auto").model) == [
        "bayes_semi"
    ]


def test_a_frame_of_texts_will_do(truth):
    found = pipeline.run("data.classes=classes.csv", data=truth[["text"]], model="bayes_semi")
    assert "accuracy" not in found
    assert pipeline.load_model(found.run_id[0]).classes == CLASSES


def test_hiding_every_label_hides_them(project):
    table = table_of(tickets(300)).assign(side=["train"] * 200 + ["test"] * 100)
    for labels in (table.label[:200], table.label[:200].sample(frac=1, random_state=0)):
        table.assign(label=[*labels, *table.label[200:]]).to_csv("a.csv", index=False)
        found = pipeline.run(
            "data=files", "data.path=a.csv", "split.per_class=0", model="bayes_semi"
        )
        assert (found.train_documents[0], found.accuracy[0] > 0.9) == (0, True)
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(artifacts(run) / "predictions.parquet") for run in tracked())
    )


def test_parents_are_scored_and_the_report_names_the_mistakes_that_cross_them(project):
    table_of(noisy_tickets(300, noise=0.3)).to_csv("a.csv", index=False)
    pd.DataFrame(PARENTS.items(), columns=["class", "parent"]).to_csv("classes.csv", index=False)
    found = pipeline.run(*FILES, "data.path=a.csv", model="naive_bayes").iloc[0]
    said = pd.read_csv(artifacts(tracked()[0]) / "predictions.csv")
    true, given = said.true.map(PARENTS), said.predicted.map(PARENTS)
    assert found.parent_accuracy == pytest.approx(accuracy_score(true, given))
    assert found.parent_macro_f1 == pytest.approx(f1_score(true, given, average="macro"))
    assert found.parent_accuracy_low < found.parent_accuracy < found.parent_accuracy_high
    wrong, crossing = (said.true != said.predicted).sum(), (true != given).sum()
    for suffix in ("html", "md"):
        main(["report", f"output=report.{suffix}"])
        text = " ".join(Path(f"report.{suffix}").read_text().split())
        assert f"about {wrong} documents. The parent is wrong too for {crossing}, and" in text
