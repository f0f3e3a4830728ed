"""Answers are evidence, which counts as far as it proves right on people's labels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score

import pipeline
from pipeline.corpora.document import Answer, Corpus, Document
from pipeline.training.answer_evidence import Reliability
from tests.documents import CLASSES, answered, fit_documents, noisy_tickets, table_of, unlabelled
from tests.support import artifacts, tracked, wordy_tickets


def reliability_of(documents, multilabel=False):
    corpus = Corpus(documents, multilabel)
    said = corpus.answers(0, CLASSES)
    return Reliability.of(corpus.targets(), said, said, multilabel), said


@pytest.mark.parametrize("skill", [0.3, 0.6, 0.9])
def test_a_systems_skill_is_cohens_kappa_and_its_odds_are_bayes_rule(skill):
    documents = answered(noisy_tickets(3000), skill)
    found, said = reliability_of(documents)
    true = Corpus(documents, False).targets().argmax(axis=1)
    given = said.chosen.argmax(axis=1)
    assert found.skill == pytest.approx(cohen_kappa_score(true, given), abs=0.01)
    odds = np.exp(found.log_odds(said))
    believed = (odds / odds.sum(axis=1, keepdims=True)).max(axis=1).mean()
    assert believed == pytest.approx((true == given).mean(), abs=0.01)


@pytest.mark.parametrize("multilabel", [False, True])
def test_noise_is_hardly_ever_believed(multilabel):
    documents = noisy_tickets(60, multilabel)
    skills = [
        reliability_of(answered(documents, 0, seed=k), multilabel)[0].skill for k in range(99)
    ]
    assert np.count_nonzero(skills) <= 4


def hard_tickets(count, multilabel, seed):
    """One word of each class, so that neighbours say little and the answers have much to add."""
    rows = wordy_tickets(count, multilabel, seed)
    return [
        Document("", " ".join(text.split()[:-3][::7] + text.split()[-3:]), tuple(labels))
        for text, labels in rows
    ]


def score_with(skills, multilabel, model="bayes_semi", *overrides):
    documents = hard_tickets(700, multilabel, 0)
    for seed, skill in enumerate(skills):  # so that the first column is the same beside a second
        pairs = zip(documents, answered(documents, skill, seed=seed), strict=True)
        documents = [replace(one, answers=one.answers + more.answers) for one, more in pairs]
    pool, unseen = unlabelled(documents[40:]), Corpus(hard_tickets(600, multilabel, 1), multilabel)
    fitted = fit_documents(model, documents[:40], *overrides, multilabel=multilabel, pool=pool)
    return f1_score(unseen.targets(), fitted.answer(unseen.texts).chosen, average="micro"), fitted


@pytest.mark.slow
@pytest.mark.parametrize("multilabel", [False, True])
def test_good_answers_help_and_random_ones_change_nothing(multilabel):
    alone, good, noise, both = (score_with(it, multilabel) for it in ([], [0.9], [0], [0.9, 0]))
    assert good[0] > alone[0] + 0.03
    assert (noise[0], both[0]) == (alone[0], good[0])
    assert both[1].self_training.answers == {"gpt": pytest.approx(0.9, abs=0.12), "rules": 0}


@pytest.mark.slow
def test_any_model_that_learns_from_a_pool_uses_them():
    learning = ["svm", "+model.learn_from_pool=true"]
    assert score_with([0.9], False, *learning)[0] > score_with([], False, *learning)[0] + 0.03
    assert score_with([0.9], False, "svm")[0] == score_with([], False, "svm")[0]


def test_invalid_and_missing_answers_say_nothing():
    documents = answered(noisy_tickets(100), 0.9)
    documents[:2] = [replace(documents[0], answers=(it,)) for it in (Answer(), Answer("refund"))]
    found, said = reliability_of(documents)
    assert found.log_odds(said).any(axis=1).tolist() == [False] * 2 + [True] * 98


def test_a_run_learns_nothing_from_the_answers_to_its_test_documents(project):
    table = table_of(answered(noisy_tickets(300), 0.8))
    table["side"] = ["train"] * 200 + ["test"] * 100
    table.loc[30:199, "label"] = ""
    for tested in (table.gpt[200:], ["login"] * 100):
        table.assign(gpt=[*table.gpt[:200], *tested]).to_csv("a.csv", index=False)
        pipeline.run("data=files", "data.path=a.csv", "data.answers=gpt", model="bayes_semi")
    ours = [run for run in tracked() if run.data.params["model"] == "bayes_semi"]
    assert float(ours[0].data.tags["chosen/answer_skill/gpt"]) > 0.5
    assert ours[0].data.metrics["train_documents"] == 30
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(artifacts(run) / "predictions.parquet") for run in ours)
    )


def test_audit_and_suggest_look_first_where_a_good_system_disagrees(project):
    table = table_of(answered(noisy_tickets(500, noise=0.3), 1.0))
    old, new = table[:300].copy(), table[300:]
    spoiled = old.index[::15]
    old.loc[spoiled, "label"] = [CLASSES[CLASSES.index(it) - 1] for it in old.label[spoiled]]
    old.to_csv("a.csv", index=False)
    found, mistakes = [], []
    for answers in ("null", "gpt"):
        pipeline.run("data=files", "data.path=a.csv", f"data.answers={answers}", model="maxent")
        found.append(pipeline.audit().id[:20].isin(old.id[spoiled]).sum())
        chosen = pipeline.suggest(new.drop(columns="label"), 30)
        mistakes.append((chosen.predicted != new.set_index("id").label[chosen.id].values).sum())
    assert found[1] >= 18 > 14 >= found[0]
    assert mistakes[1] > mistakes[0] + 5
    assert list(chosen.gpt) == list(new.set_index("id").gpt[chosen.id])
