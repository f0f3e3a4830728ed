"""The rule that turns scores into several labels comes from held-out documents, on own data."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from shutil import copytree

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from pipeline.config.compose import PROJECT_MARK, Composer
from pipeline.corpora.document import Corpus, Document
from pipeline.models.base import protocol
from pipeline.persistence.storage import load_classifier, save_classifier
from pipeline.training import fit as fitting
from pipeline.training.dataset import Dataset
from pipeline.training.decision_rule import RuleSearch, rules_for
from pipeline.training.describe import training_record
from pipeline.training.folds import HeldOut
from pipeline.training.tuning import tune
from pipeline.utils.sources import CONF
from tests.documents import fit_documents, noisy_tickets, spec_for

# So much regularisation that a label seldom passes the model's own threshold.
TIMID = {"svm": "model.C=0.01", "maxent": "model.C=0.1"}
TEST = Corpus(noisy_tickets(200, True, seed=1), True)


def fitted(model, documents, *overrides):
    return fit_documents(model, documents, "recipe=fitted", *overrides, multilabel=True)


@cache
def timid(model):
    return fitted(model, noisy_tickets(120, True), TIMID[model])


def f1_of(classifier, corpus):
    chosen = classifier.answer(corpus.texts).chosen
    return f1_score(corpus.targets(classifier.classes), chosen, average="micro")


def held_out(true, scores):
    return HeldOut(np.arange(len(true)), true, scores, scores > 0, np.zeros(len(true)))


@pytest.mark.parametrize("model", TIMID)
def test_no_answer_is_empty_if_every_training_document_has_a_label(model):
    paper = fitted(model, noisy_tickets(120, True), TIMID[model], "recipe=paper")
    assert paper.predict(TEST.texts).count([]) > 100
    assert (paper.decision_rule, paper.thresholds) == (None, None)
    assert [] not in timid(model).predict(TEST.texts)
    assert f1_of(timid(model), TEST) > f1_of(paper, TEST) + 0.15


def test_the_rule_is_saved_and_logged(tmp_path):
    save_classifier(model := timid("svm"), tmp_path / "model")
    assert load_classifier(tmp_path / "model").predict(TEST.texts) == model.predict(TEST.texts)
    tags = training_record(model)["chosen"]
    assert (tags["decision_rule"], tags["always_labelled"]) == (model.decision_rule, "True")


def test_no_label_is_forced_where_many_documents_have_none():
    def mostly_none(seed):
        documents = noisy_tickets(200, seed=seed, noise=0)
        return [it if "login" in it.labels else replace(it, labels=()) for it in documents]

    model, test = fitted("svm", mostly_none(0), TIMID["svm"]), Corpus(mostly_none(1), True)
    assert model.decision_rule == "shared"
    assert model.predict(test.texts).count([]) == pytest.approx(133, abs=25)
    assert f1_score(test.targets()[:, 0], model.answer(test.texts).chosen[:, 0]) > 0.75


def test_with_nothing_to_hold_out_the_model_keeps_its_own_decisions():
    documents = [Document("", "red apple", ("a", "b")), Document("", "green pear", ("c",))]
    model = fitted("svm", documents, "features.min_df=1")
    assert (model.decision_rule, model.thresholds) == ("own", None)
    assert model.predict(["pear"]) == [["c"]]


@pytest.mark.parametrize(
    ("model", "most_classes"),
    [("majority", 150), pytest.param("svm", 1, marks=pytest.mark.slow), ("bayes", 1)],
)
def test_a_model_that_needs_no_threshold_is_fitted_once(model, most_classes, monkeypatch):
    monkeypatch.setattr(protocol, "MANY_CLASSES", most_classes)
    monkeypatch.delattr(fitting, "cross_val_predict")
    classifier = fitted(model, noisy_tickets(60, True))
    assert classifier.decision_rule == (None if model == "majority" else "own")


def test_the_metric_decides_the_threshold():
    draw = np.random.default_rng(0)
    chances = draw.beta(1, 3, (20_000, 1))
    held = held_out(draw.random(chances.shape) < chances, chances)
    # With calibrated probabilities, F1 is best at half its value, and accuracy at even odds.
    for metric, score, best in [("micro_f1", f1_score, 0.25), ("accuracy", accuracy_score, 0.5)]:
        found = RuleSearch(held, metric, False).thresholds("shared")
        assert score(held.true, chances > found) > score(held.true, chances > best) - 0.015


@pytest.mark.parametrize(
    ("offsets", "expected"),
    [([0, 0, 0], "own"), ([-3, -3, -3], "shared"), ([-3, 0, 3], "per_class")],
)
def test_the_simplest_rule_that_fits_the_scores_is_taken(offsets, expected):
    draw = np.random.default_rng(0)
    true = draw.random((200, 3)) < 0.3
    scores = np.where(true, 1, -1) * draw.uniform(0.5, 1, true.shape) + offsets
    rule, answers = RuleSearch(held_out(true, scores), "macro_f1", False).best(
        rules_for("macro_f1")
    )
    assert rule == expected
    assert (answers == true).mean() > 0.95


def test_thresholds_are_not_judged_on_the_documents_that_set_them():
    draw = np.random.default_rng(0)
    true, scores = draw.random((30, 200)) < 0.3, draw.normal(size=(30, 200))
    answers = RuleSearch(held_out(true, scores), "macro_f1", False).best(["per_class"])[1]
    assert true[answers].mean() == pytest.approx(true.mean(), abs=0.02)


def test_trials_are_scored_under_the_rule():
    corpus = Corpus(noisy_tickets(200, True), True)
    scores = []
    for recipe in ("paper", "fitted"):
        spec = spec_for("svm", corpus, f"recipe={recipe}", TIMID["svm"], "tuning.trials=1")
        scores.append(tune(spec, Dataset.of(corpus, spec.tokenizer))[1][0]["scores"]["micro_f1"])
    assert scores[1] > scores[0] + 0.15


def test_the_recipes_name_decides_even_in_a_projects_own_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copytree(CONF, "conf")
    Path("conf", PROJECT_MARK).touch()
    own, paper = (Composer().settings([f"data={name}"]) for name in ("banking77", "reuters_top10"))
    assert (own.fits_decision_rule, paper.fits_decision_rule) == (True, False)
    assert own.decisive() != own.model_copy(update={"metric": "macro_f1"}).decisive()
