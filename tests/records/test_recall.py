"""`ship recall=`: new documents meet the target nine times in ten."""

from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.metrics import precision_score, recall_score

import pipeline
from pipeline.evaluation.predictions import Predictions
from pipeline.production.recall import TradeOff, fewest_for
from tests.documents import noisy_tickets, table_of


def made_up(count, seed):
    random = np.random.default_rng(seed)
    true = random.random(count) < 0.2
    chance = expit(2 * (random.normal(size=count) + 2 * true - 1.7))
    scores, ids = np.c_[1 - chance, chance], list(map(str, range(count)))
    said = np.c_[~true, true], scores > 0.5, scores, ids, False, True, np.arange(count)
    return Predictions(ids, ["other", "complaint"], *said)


def test_the_threshold_is_the_highest_whose_exact_bound_meets_the_target():
    said = made_up(2000, 0)
    trade_off, true = TradeOff.measured(said, "complaint", 0.9), said.true[:, 1]
    given = trade_off.target.applied(said.scores, said.predicted, said.classes, False)
    assert (given.sum(axis=1) == 1).all()
    found = recall_score(true, given[:, 1]), precision_score(true, given[:, 1])
    assert trade_off.point[1:3] == pytest.approx(found)
    hits = int((true & given[:, 1]).sum())
    bounds = [binomtest(it, true.sum()).proportion_ci(0.999).low for it in (hits - 2, hits)]
    assert bounds[0] < 0.9 <= bounds[1]


@pytest.mark.slow
@pytest.mark.parametrize(("count", "target"), [(500, 0.9), (2000, 0.9), (1000, 0.8)])
def test_new_batches_meet_the_target(count, target):
    recalls = []
    for seed in range(60):
        rule = TradeOff.measured(made_up(count, seed), "complaint", target).target
        new = made_up(count // 3, 1000 + seed)
        recalls.append(
            rule.applied(new.scores, new.predicted, new.classes, False)[new.true[:, 1], 1].mean()
        )
    assert np.mean(np.array(recalls) >= target) >= 0.9


def tickets(kind, count, seed):
    table = table_of(noisy_tickets(count, kind == "several", seed, noise=0.25))
    return table.replace({"label": {"shipping": "billing"}}) if kind == "binary" else table


@pytest.fixture(scope="module")
def swept(new_project):
    folders = {kind: new_project() for kind in ("binary", "many", "several")}
    for kind, folder in folders.items():
        with chdir(folder):
            pipeline.run("tokenizer=words", "model.C=1.0", data=tickets(kind, 900, 0), model="svm")
    return folders


@pytest.mark.parametrize("kind", ["binary", "many", "several"])
def test_the_shipped_model_finds_the_class_and_evaluate_checks_it(swept, kind, monkeypatch, capsys):
    monkeypatch.chdir(swept[kind])
    later, plain = tickets(kind, 900, 1), pipeline.ship(output="router")
    model = pipeline.ship(output="router", recall=0.9, of_class="LOGIN")
    true, before, after = (
        later.label.str.contains("login"),
        plain.predict(later),
        model.predict(later),
    )
    own, given = (["login" in labels for labels in each] for each in (before, after))
    assert recall_score(true, given) >= 0.9 > recall_score(true, own)
    for old, new in zip(before, after, strict=True):
        assert new in (old, sorted({*old, "login"}) if kind == "several" else ["login"])

    assert "The class's precision goes from" in " ".join(capsys.readouterr().out.split())
    assert "](recall.png)" in Path("router/MODEL_CARD.md").read_text()
    assert Path("router/recall.png").read_bytes().startswith(b"\x89PNG")
    found = pipeline.evaluate("router", later)
    assert found["recall/login"] == pytest.approx(recall_score(true, given))
    assert (found.outcome, "meets the target of 0.9" in found.verdict) == ("within chance", True)
    worse = pipeline.evaluate("router", later.assign(label=later.label[::-1].values))
    assert "is below, by more than chance, the target of 0.9" in worse.verdict
    assert pipeline.ship("router", "again").recall == model.recall


def test_a_target_that_is_met_already_changes_no_answer(swept, monkeypatch):
    monkeypatch.chdir(swept["many"])
    later, model = tickets("many", 200, 1), pipeline.ship(output="a", recall=0.5, of_class="login")
    assert model.predict(later) == pipeline.ship(output="b").predict(later)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        (
            {"recall": 0.99, "of_class": "login"},
            "at least 757 labelled documents of the class login",
        ),
        ({"recall": 0.9}, "recall needs of_class. Name one of billing, login, shipping"),
        ({"recall": 0.9, "of_class": "logn"}, "of_class=logn is no class"),
        ({"recall": 90, "of_class": "login"}, "recall=90 is not allowed"),
        ({"of_class": "login"}, "of_class needs recall"),
        ({"recall": 0.9, "of_class": "login", "precision": 0.9}, "can't go with precision"),
    ],
)
def test_what_cannot_be_promised_is_refused(swept, monkeypatch, asked, message):
    monkeypatch.chdir(swept["many"])
    with pytest.raises(pipeline.PipelineError, match=message):
        pipeline.ship(output="refused", **asked)
    assert not Path("refused").exists()


def test_the_fewest_documents_are_just_enough():
    said, fewest = made_up(600, 0), fewest_for(0.9)
    rows = np.flatnonzero(said.true[:, 1])
    assert TradeOff.measured(said.rows(rows[:fewest]), "complaint", 0.9).point.recall == 1
    with pytest.raises(pipeline.PipelineError, match=f"at least {fewest} unrelated documents"):
        _ = TradeOff.measured(said.rows(rows[: fewest - 1]), "complaint", 0.9).point
