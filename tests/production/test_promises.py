"""`ship` promises only what it measured, replaces only its like, and leaves nothing half done."""

import errno
import os
import random
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pipeline
from pipeline.__main__ import main
from pipeline.corpora.document import Corpus
from pipeline.production import replacing, ship
from pipeline.training.dataset import Dataset
from pipeline.training.folds import Purpose, inner_folds
from tests.documents import noisy_tickets, spec_for, table_of
from tests.support import tracked

pytestmark = pytest.mark.slow

FILE = ["data=files", "data.path=all.csv", "data.label=label", "model.alpha=1"]


def write(documents, name="all.csv"):
    table_of(documents).to_csv(name, index=False)


def expected(model):
    return model.provenance.expected["scores"]["accuracy"][0]


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def shipped_once(new_project):
    with chdir(folder := new_project()):
        write(noisy_tickets(300))
        pipeline.run(*FILE, "model=naive_bayes,majority")
        pipeline.ship(output="router", precision=0.8, register="tickets@live")
    return folder


@pytest.fixture
def router(shipped_once, tmp_path, monkeypatch):
    """A copy of a project in which a model has been shipped to this folder."""
    monkeypatch.chdir(shutil.copytree(shipped_once, tmp_path / "copy"))
    return Path("router")


def test_the_default_model_is_the_best_and_not_the_last(router):
    assert pipeline.load_model("latest").provenance.model == "majority"
    assert pipeline.load_model().provenance.model == "naive_bayes"
    write(noisy_tickets(60, seed=1), "new.csv")
    main(["predict", "input=new.csv", "output=said.csv"])
    assert all(f",{name}," in Path("said.csv").read_text() for name in ("billing", "login"))
    main(["evaluate", "input=new.csv"])
    assert tracked(kind="evaluation")[0].data.params["model"] == "naive_bayes"


def test_an_answer_that_is_not_accepted_has_no_label_and_the_target_is_kept(router):
    texts = [one.text for one in noisy_tickets(100, seed=1)] + ["zebra"]
    for run in ("router", "models:/tickets@live"):
        model = pipeline.ship(run, router)
        answers = model.answers(texts)
        assert model.abstention.precision == 0.8
        assert 0 < answers.accepted.sum() < len(texts)
        assert model.predict(texts) == [it.labels * it.accepted for it in answers.itertuples()]


def shuffled_labels(documents):
    labels = random.Random(0).sample([one.labels for one in documents], len(documents))
    return [replace(one, labels=new) for one, new in zip(documents, labels, strict=True)]


@pytest.mark.parametrize(
    ("documents", "reason"),
    [
        (shuffled_labels(noisy_tickets(300)), r"expected accuracy of [89]\d.*only [23]\d"),
        (noisy_tickets(300, seed=1), "other data: 0 of its texts"),
        ([one for one in noisy_tickets(300) if one.labels != ("login",)], "other classes.*login"),
    ],
)
def test_a_model_is_replaced_only_by_its_like(router, documents, reason):
    before = files_in(router)
    write(documents)
    for where in ({"output": router}, {"output": "other", "register": "tickets@live"}):
        with pytest.raises(pipeline.PipelineError, match=f"Nothing was shipped.*{reason}"):
            pipeline.ship(**where)
    assert files_in(router) == before
    assert (len(tracked(kind="shipment")), Path("other").exists()) == (1, False)


def test_more_documents_replace_it_and_spoiled_ones_get_their_own_score(router, capsys):
    write([*noisy_tickets(300), *noisy_tickets(400, seed=1)])
    assert pipeline.ship("router", router).provenance.documents == 700
    assert "large fall" not in capsys.readouterr().out
    write(shuffled_labels(noisy_tickets(300)))
    assert expected(pipeline.ship(output="spoiled")) == pytest.approx(1 / 3, abs=0.08)
    assert "large fall" in capsys.readouterr().out


def test_hidden_labels_count_in_the_expected_score(project):
    write(noisy_tickets(300))
    few = pipeline.run(
        *FILE, "model=naive_bayes", "split.per_class=1", "features.min_df=1"
    ).accuracy[0]
    unseen, model = noisy_tickets(600, seed=1), pipeline.ship()
    said = model.predict([one.text for one in unseen])
    truth = np.mean([tuple(it) == one.labels for it, one in zip(said, unseen, strict=True)])
    assert few + 0.15 < expected(model) == pytest.approx(truth, abs=0.06)


@pytest.mark.parametrize("split", ["official", "holdout"])
def test_a_test_set_that_was_set_apart_stays_out_and_scores_the_model(project, split):
    gold = noisy_tickets(80, seed=1, noise=0.4)
    write(noisy_tickets(200))
    write(gold, "gold.csv")
    pipeline.run(*FILE, "data.test_path=gold.csv", model="naive_bayes", split=split)
    model = pipeline.ship(output="router")
    assert not model.provenance.trained_on(one.text for one in gold).any()
    assert expected(model) == pytest.approx(pipeline.evaluate("router", "gold.csv").accuracy)
    card = Path("router/MODEL_CARD.md")
    assert "200 labelled documents of all.csv, and on none of the test set gold" in card.read_text()

    main(["ship", "with_test=true", "output=router"])
    assert pipeline.ship("router", "router").provenance.documents == 280
    assert "200 labelled documents of all.csv and the 80 of the test set gold" in card.read_text()


@pytest.mark.parametrize(
    ("fault", "status"),
    [(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), "FAILED"), (KeyboardInterrupt(), "KILLED")],
)
def test_a_ship_that_fails_says_so_and_leaves_nothing(router, fault, status, monkeypatch):
    before, real = files_in(router), ship.copy_tree

    def fail(*_):
        raise fault

    monkeypatch.setattr(ship, "copy_tree", lambda source, target: real(source, target, fail))
    with pytest.raises(type(fault)) as raised:
        pipeline.ship("router", router)
    assert raised.value is fault
    assert [run.info.status for run in tracked(kind="shipment")] == ["FINISHED", status]
    assert files_in(router) == before
    assert not list(Path().rglob("*.partial"))
    assert len(list(Path("mlruns").rglob("MODEL_CARD.md"))) == 2  # the first ship's, twice


def test_one_ship_at_a_time_and_a_killed_ones_scraps_go(router):
    with replacing.sole_writer(router.resolve()):
        scrap = Path(".router.0123abcd.partial")
        scrap.mkdir()
        with pytest.raises(pipeline.PipelineError, match="Another ship is writing"):
            pipeline.ship(output=router)
        assert scrap.exists()
    pipeline.ship(output=router)
    assert not scrap.exists()


def test_near_copies_share_a_fold_only_if_they_share_their_labels():
    originals = [replace(one, group="") for one in noisy_tickets(150)]
    resent = [replace(one, text=f"{one.text} thanks") for one in originals]
    resent[:50] = [replace(one, labels=("other",)) for one in resent[:50]]
    order = np.random.default_rng(0).permutation(300)
    corpus = Corpus(originals + resent, False).subset(order)
    spec, fold_of = spec_for("svm", corpus), np.empty(300)
    folds = inner_folds(spec, Dataset.of(corpus, spec.tokenizer), Purpose.SHIPPING)
    for number, fold in enumerate(folds):
        fold_of[order[fold.rows]] = number
    together = fold_of[:150] == fold_of[150:]
    assert together[:50].mean() < 0.4 < 0.95 < together[50:].mean()


def test_no_score_counts_a_text_that_the_model_was_trained_on(project):
    old, new = noisy_tickets(200), noisy_tickets(80, seed=1, noise=0.4)
    write(old)
    write([*new, *old[:100]], "gold.csv")
    pipeline.run(*FILE, "data.test_path=gold.csv", model="naive_bayes")
    model = pipeline.ship(output="router")
    said = model.predict([one.text for one in new])
    truth = np.mean([tuple(it) == one.labels for it, one in zip(said, new, strict=True)])
    found = pipeline.evaluate("router", "gold.csv")
    assert [expected(model), found.accuracy] == pytest.approx([truth, truth])
    assert (found.test_documents, found.test_texts_in_train) == (80, pytest.approx(100 / 180))
    assert "trained on 100 of these 180 texts, and every score leaves those out" in found.verdict
