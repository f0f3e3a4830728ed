"""Models that learn from unlabelled documents, run as users run them."""

import random

import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.corpora.document import Document
from pipeline.training.self_training import pseudo_labels
from tests.documents import fit_documents
from tests.support import FILLER, KEYWORD, SMALL_NETWORK, tracked, wordy_tickets, write_tickets


def run(*overrides, **settings):
    files = ["data=files", "data.path=train.csv", "data.test_path=test.csv", "n_jobs=1"]
    return pipeline.run(*files, *overrides, **settings)


def write(labelled, waiting, multilabel=False, shares=(1, 1, 1)):
    rows = wordy_tickets(labelled + waiting, multilabel, shares=shares)
    write_tickets("train.csv", rows[:labelled] + [(text, []) for text, _ in rows[labelled:]])
    write_tickets("test.csv", wordy_tickets(200, multilabel, seed=1, shares=shares))


def scores(run_id):
    return pipeline.load_model(run_id).scores(pd.read_csv("test.csv")).to_numpy()


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("model", ["bayes", "drn"])
def test_the_pool_teaches_words_that_the_labels_lack(project, capsys, model, multilabel):
    write(30 if multilabel else 15, 600, multilabel)
    plain, semi = run(*SMALL_NETWORK * (model == "drn"), model=[model, f"{model}_semi"]).micro_f1
    assert semi > max(0.85, plain + 0.04)
    tags = tracked()[-1].data.tags
    assert tags["chosen/pool_documents"] == "600"
    used = 0.9 * 600 * float(tags["chosen/pool_trust"])
    assert int(tags["chosen/pool_used"]) == pytest.approx(used, abs=5)
    assert f"learns from the surest {tags['chosen/pool_used']}." in capsys.readouterr().err


def test_any_model_can_be_taught_and_skewed_classes_do_no_harm(project):
    write(900, 0, shares=(16, 3, 1))
    found = run("+model.learn_from_pool=false,true", "split.per_class=5", model="svm")
    assert found.accuracy[1] > max(0.95, found.accuracy[0])


def test_hidden_labels_are_out_of_reach(project):
    write(300, 0)
    first = run("split.per_class=4", model="bayes_semi").run_id[0]
    table = pd.read_csv("train.csv")
    table.loc[~pipeline.load_model(first).provenance.trained_on(table.text), "label"] = ""
    table.to_csv("train.csv", index=False)
    np.testing.assert_array_equal(scores(run(model="bayes_semi").run_id[0]), scores(first))


def test_test_documents_teach_nothing(project):
    write(15, 200)
    first = run(model="bayes_semi").run_id[0]
    write_tickets("test.csv", wordy_tickets(50, seed=5))
    np.testing.assert_array_equal(scores(run(model="bayes_semi").run_id[0]), scores(first))


def test_with_no_pool_it_is_the_plain_model(project, capsys):
    write(30, 0)
    plain, semi = run(*SMALL_NETWORK, model=["drn", "drn_semi"]).run_id
    np.testing.assert_array_equal(scores(semi), scores(plain))
    assert "There are no unlabelled texts" in capsys.readouterr().err


def test_guesses_that_held_out_labels_refute_are_not_used(project, monkeypatch):
    honest = pseudo_labels.guess_classes

    def one_class_off(*arguments):
        guesses = honest(*arguments)
        return guesses._replace(probabilities=np.roll(guesses.probabilities, 1, axis=1))

    monkeypatch.setattr(pseudo_labels, "guess_classes", one_class_off)
    write(45, 300)
    plain, semi = run(model=["bayes", "bayes_semi"]).run_id
    np.testing.assert_array_equal(scores(semi), scores(plain))
    assert tracked()[-1].data.tags["chosen/pool_used"] == "0"


def test_class_names_help_where_they_are_words(project):
    draw = random.Random(0)
    rows = [(f"{text} {labels[0]}", labels) for text, labels in wordy_tickets(500)]
    vague = [(f"please help {draw.random()}", [name]) for name in ("billing", "login", "shipping")]
    write_tickets("train.csv", vague + [(text, []) for text, _ in rows[:400]])
    write_tickets("test.csv", rows[400:])
    found = run("model.learn_from_pool.class_names=true,false", model="bayes_semi")
    assert found.accuracy[0] > 0.95
    assert found.accuracy[1] < 0.8


def taught_with_names(texts):
    rows = [f"{text} {labels[0]}" for text, labels in wordy_tickets(90)]
    labelled = [Document("", text, (name,)) for text, name in texts]
    pool = [Document("", text) for text in rows]
    return fit_documents("bayes_semi", labelled, "features.min_df=1", pool=pool).self_training


NAMES = [("billing", "billing"), ("Log-in!", "login"), ("ＳＨＩＰＰＩＮＧ", "shipping")]


def test_a_class_name_in_any_spelling_is_never_held_out():
    report = taught_with_names(NAMES)
    assert (report.class_names, report.held_out, report.gain, report.trust) == (3, 0, 0, 1)
    assert "points" not in report.in_words()
    real = [(text, labels[0]) for text, labels in wordy_tickets(20, seed=1)]
    assert taught_with_names(NAMES + real).held_out == len(real)


def test_no_gain_is_claimed_over_a_model_that_had_no_label_of_the_class():
    report = taught_with_names([(f"about my {name}", name) for name in KEYWORD])
    assert (report.held_out, report.gain, report.trust) == (0, 0, 1)


@pytest.mark.parametrize("waiting", [["please"], ["?!", "the"], ["日本語です", "Please"] * 2])
@pytest.mark.parametrize(("per_class", "least"), [(1, 1), (30, 0.95)])
def test_the_smallest_pools_and_one_label_per_class(waiting, per_class, least):
    """A text can teach only its own words, so only those are tested."""
    rows = wordy_tickets(200)
    labelled = [
        Document("", text, (name,))
        for name in KEYWORD
        for text in [text for text, labels in rows if labels == [name]][:per_class]
    ]
    pool = [Document("", text) for text in waiting]
    options = "+model.learn_from_pool={em:true}", "features.min_df=1"
    model = fit_documents("naive_bayes", labelled, *options, pool=pool)
    assert model.self_training.documents == len({text.lower() for text in waiting})
    known = {word for one in labelled for word in one.text.split()} - set(FILLER)
    tests = [
        (" ".join(known & set(text.split())), labels) for text, labels in wordy_tickets(200, seed=1)
    ]
    texts, labels = zip(*(row for row in tests if row[0]), strict=True)
    assert len(texts) > 50
    assert np.mean([a == b for a, b in zip(model.predict(texts), labels, strict=True)]) >= least


def test_tuning_shipping_and_dataframes_use_the_pool(project):
    def frame(count, seed):
        return pd.DataFrame(wordy_tickets(count, seed=seed), columns=["text", "label"])

    tuning = ["tune=true", "tuning.trials=2", "n_jobs=1"]
    pipeline.run(*tuning, data=frame(24, 0), unlabelled=frame(400, 1)[["text"]], model="bayes_semi")
    shipped, new = pipeline.ship(output="router"), frame(200, 2)
    assert shipped.self_training.used > 300
    assert (
        f"from {shipped.self_training.used} unlabelled"
        in (project / "router/MODEL_CARD.md").read_text()
    )
    assert np.mean(pd.Series(shipped.predict(new)) == new.label) > 0.97


def test_numbers_are_refused(project):
    with pytest.raises(pipeline.PipelineError, match="holds numbers"):
        pipeline.run(data="xor", model="drn_semi")
