"""Whole runs on data with which `ship`, `suggest` and `evaluate` could disagree with the run."""

import random
from dataclasses import replace

import numpy as np
import pytest
import yaml

import pipeline
from pipeline.splitting.fingerprints import Fingerprints
from pipeline.splitting.near_copies import near_copies
from tests.documents import noisy_tickets, table_of
from tests.support import artifacts, tracked

FILE = ["data=files", "data.path=all.csv", "data.label=label"]


def write(documents):
    table_of(documents).to_csv("all.csv", index=False)


def spec_of(run):
    return yaml.safe_load((artifacts(run) / "spec.yaml").read_text())


def test_returning_customers_ship(project, capsys):
    write(noisy_tickets(200, customers=10))
    pipeline.run(*FILE, "data.group=customer", model="svm")
    pipeline.ship()
    assert "on 200 held-out documents, in 5 folds" in capsys.readouterr().err


def test_two_months_are_tuned_and_shipped(project, capsys):
    write([replace(one, time=k // 140) for k, one in enumerate(noisy_tickets(200))])
    tuning = ["tune=true", "tuning.trials=2"]
    pipeline.run(*FILE, "data.time=day", *tuning, model="naive_bayes", split="time")
    assert pipeline.ship().provenance.documents == 200
    assert "on 60 held-out documents, in 1 fold." in capsys.readouterr().err


def test_after_folds_the_expected_score_is_that_of_the_spec_that_ships(project):
    write(noisy_tickets(300))
    tuning = ["tune=true", "tuning.trials=3", "model.alpha=1e9"]
    pipeline.run(*FILE, *tuning, "split.folds=2", model="naive_bayes", split="kfold")
    source = tracked()[1]
    spec = spec_of(source)
    assert spec["tuned"] == {"alpha": float(source.data.tags["chosen/alpha"])}
    good = pipeline.ship(source.info.run_id).provenance.expected["scores"]["accuracy"][0]
    shipped = spec_of(tracked(kind="shipment")[0])
    assert all(shipped[key] == spec[key] for key in ("model", "tokenizer", "features", "tuned"))

    spec["tokenizer"]["ngrams"], spec["features"]["max_features"] = 1, 2  # as if it had chosen so
    (artifacts(source) / "spec.yaml").write_text(yaml.safe_dump(spec))
    poor = pipeline.ship(source.info.run_id, "poor").provenance.expected["scores"]["accuracy"][0]
    assert poor < 0.55 < 0.7 < good


def test_long_labelled_texts_are_not_suggested_and_the_model_knows_every_label(project):
    documents = [replace(one, text=f"{'hello ' * 80}{one.text}") for one in noisy_tickets(60)]
    write(documents)
    pipeline.run(*FILE, model="svm")
    with pytest.raises(pipeline.PipelineError, match="nothing new"):
        pipeline.suggest("all.csv")
    inbox = table_of(noisy_tickets(200, seed=1))[["id", "text"]]
    chosen = pipeline.suggest(inbox, 200)
    assert chosen.predicted.tolist() == [it for (it,) in pipeline.ship().predict(chosen)]
    assert chosen.predicted.tolist() != [
        it for (it,) in pipeline.load_model("best").predict(chosen)
    ]


def test_resent_texts_are_no_evidence_of_a_better_score(project):
    documents = noisy_tickets(150, noise=0.5)
    write(documents)
    pipeline.run(*FILE, "model.C=100.0", model="svm")
    pipeline.ship(output="router")
    resent = [replace(one, text=f"{one.text} thanks") for one in documents]
    found = pipeline.evaluate("router", table_of(resent + noisy_tickets(100, seed=1, noise=0.5)))
    assert found.accuracy > found.expected_accuracy + 0.2
    assert found.outcome == "within chance"
    assert "near-copies of 150 of these 250 texts" in found.verdict


@pytest.mark.parametrize("seed", range(3))
def test_fingerprints_know_the_near_copies_that_a_run_would(seed):
    draw, footer = random.Random(seed), " this message is confidential and sent from my phone" * 2
    known = [one.text + footer for one in noisy_tickets(300, seed=seed)]
    edited = [" ".join(w for w in it.split() if draw.random() > 0.02) for it in known[:100]]
    new = [one.text + footer for one in noisy_tickets(200, seed=seed + 9)]
    texts = ["", *edited, "?!", *new]
    groups = near_copies(known + texts)
    in_a_run = np.isin(groups[300:], groups[:300])
    recognised = Fingerprints.of(["", *known]).recognise(texts)
    assert in_a_run.sum() > 85
    assert (recognised != in_a_run).sum() <= 8
    assert not recognised[101:].any()
    assert not Fingerprints.of([""]).recognise(texts).any()
