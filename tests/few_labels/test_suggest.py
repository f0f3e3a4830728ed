import csv
import json
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pipeline
from tests.support import command, tickets, write_tickets

COLUMNS = ["id", "text", "predicted", "guess_2", "guess_3", "label"]
UNCLEAR = ["invoice password", "parcel invoice", "=password parcel"]


@pytest.fixture(scope="module")
def trained(new_project):
    with chdir(folder := new_project()):
        write_tickets("tickets.csv", tickets(90))
        pipeline.run("data.path=tickets.csv", data="files", model=["svm", "majority"])
    return folder


@pytest.fixture
def inbox(trained, monkeypatch):
    monkeypatch.chdir(trained)
    labelled = [text.upper() for text, _ in tickets(90)]
    texts = [*labelled, *(text for text, _ in tickets(50, seed=1)), "", *UNCLEAR, *UNCLEAR]
    pd.DataFrame({"id": [f"n{at}" for at in range(len(texts))], "text": texts}).to_csv(
        "inbox.csv", index=False
    )
    return pd.read_csv("inbox.csv", keep_default_na=False)


def test_the_least_sure_come_first_and_nothing_twice_or_already_labelled(inbox):
    chosen = pipeline.suggest(inbox, count=1000)
    assert list(chosen) == COLUMNS
    assert sorted(chosen.text) == sorted({*UNCLEAR, *(text for text, _ in tickets(50, seed=1))})
    assert chosen.text[0] in UNCLEAR
    assert set(pipeline.suggest(inbox, count=15).text) > set(UNCLEAR)
    assert chosen.text.tolist() == inbox.set_index("id").text[chosen.id].tolist()
    assert chosen.predicted.tolist() == [one for (one,) in pipeline.ship().predict(chosen)]


def test_a_flood_of_one_unclear_message_does_not_fill_the_batch(inbox):
    flood = [f"invoice password, sent from my phone on day {day}" for day in range(100)]
    chosen = pipeline.suggest(pd.DataFrame({"text": [*flood, *inbox.text]}), count=10)
    assert 1 <= chosen.text.isin(flood).sum() <= 3


def test_its_file_is_trained_on_once_labelled(inbox, tmp_path, new_project, monkeypatch):
    command("suggest", "input=inbox.csv", "count=40", f"output={tmp_path / 'next.csv'}")
    with (tmp_path / "next.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    assert "'=password parcel" in [row[1] for row in rows]
    monkeypatch.chdir(new_project())
    with Path("next.csv").open("w", newline="") as file:
        labelled = ([*row[:-1], "late" if "parcel" in row[1] else "other"] for row in rows)
        csv.writer(file).writerows([header, *labelled])
    pipeline.run("data.path=next.csv", data="files", model="svm")
    assert pipeline.load_model().classes == ["late", "other"]
    assert set(pipeline.suggest(inbox, 1000).id).isdisjoint(row[0] for row in rows)


def test_json_lines_and_bad_input(inbox):
    said = command("suggest", "input=inbox.csv", "count=2", "output_format=jsonl").stdout
    assert [list(json.loads(line)) for line in said.splitlines()] == [COLUMNS] * 2
    failed = command("suggest", "input=inbox.csv", "output=inbox.csv", check=False)
    assert (failed.returncode, "Name another file" in failed.stderr) == (1, True)
    with pytest.raises(pipeline.PipelineError, match="nothing new"):
        pipeline.suggest("tickets.csv")
    with pytest.raises(pipeline.PipelineError, match="count=0"):
        pipeline.suggest(inbox, 0)


def test_a_run_that_kept_no_model_and_hid_labels_knows_them_all(project):
    write_tickets("all.csv", tickets(120, multilabel=True))
    write_tickets("more.csv", tickets(150, multilabel=True))
    sample = ["data=files", "data.path=all.csv", "split.train_size=30", "model=svm"]
    found = pipeline.run(*sample, seed=[0, 1]).iloc[0]
    chosen = pipeline.suggest("more.csv", 1000, found.run_id)
    assert sorted(chosen.id) == [f"t{k}" for k in range(120, 150)]

    whole = replace(pipeline.ship(found.run_id), calibration=None)
    assert np.argmin(whole.scores(chosen).abs().min(axis=1)) == 0


def test_a_run_whose_file_is_gone_still_suggests(project, capsys):
    write_tickets("all.csv", tickets(60))
    trained = pipeline.run("data=files", "data.path=all.csv", "model=svm").train_documents[0]
    Path("all.csv").rename("inbox.csv")
    assert len(pipeline.suggest("inbox.csv")) == 60 - trained
    assert "only its training side counts" in capsys.readouterr().err


def test_a_test_set_that_was_set_apart_steers_nothing_and_is_not_offered(project):
    tested, new = tickets(40, seed=1), [text for text, _ in tickets(60, seed=2)]
    write_tickets("train.csv", tickets(60))
    inbox, batches = pd.DataFrame({"text": [*(text for text, _ in tested), *new]}), []
    for labels in ([labels for _, labels in tested], [labels for _, labels in tested[::-1]]):
        write_tickets("test.csv", zip((text for text, _ in tested), labels, strict=True))
        pipeline.run("data=files", "data.path=train.csv", "data.test_path=test.csv", "model=svm")
        batches.append(pipeline.suggest(inbox, 100))
    pd.testing.assert_frame_equal(*batches)
    assert set(batches[0].text) == set(new)
