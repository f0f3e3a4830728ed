"""A text that several groups share joins none of them, and is never both trained and tested on."""

from dataclasses import replace

import numpy as np
import pytest

from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus, Document
from pipeline.corpora.splits import by_time, holdout, kfold
from pipeline.stages.split import make_sides
from pipeline.training.dataset import Dataset
from pipeline.training.folds import Purpose, inner_folds, units
from tests.documents import STOCK_PHRASE, noisy_tickets, spec_for, with_stock_phrase

DOCUMENTS = with_stock_phrase(noisy_tickets(300, customers=40), every=4)
CORPUS = Corpus(DOCUMENTS, False)


def assert_apart(corpus, train, test):
    trained, tested = (corpus.subset(rows).documents for rows in (train, test))
    assert {one.group for one in trained}.isdisjoint(one.group for one in tested)
    assert {one.text for one in trained}.isdisjoint(one.text for one in tested)


def test_only_the_test_sides_copies_of_the_phrase_are_left_out():
    split = holdout(CORPUS)
    assert_apart(CORPUS, *split)
    assert len(split.train) == pytest.approx(210, abs=15)
    left_out = np.delete(CORPUS.texts, np.r_[split.train, split.test])
    assert set(left_out) == {STOCK_PHRASE}


def test_folds_test_every_other_document_once():
    splits = [kfold(CORPUS, 5, fold) for fold in range(5)]
    for split in splits:
        assert_apart(CORPUS, *split)
    tested = sorted(np.concatenate([split.test for split in splits]))
    assert tested == [row for row in range(300) if row % 4]


def test_by_time_the_phrase_takes_no_other_document_out_of_the_past():
    documents = [replace(one, group=f"c{k // 10}") for k, one in enumerate(DOCUMENTS)]
    split = by_time(Corpus(documents, False))
    assert split.test.tolist() == list(range(210, 300))
    assert split.train.tolist() == [row for row in range(210) if row % 4]


def test_some_texts_are_tested_even_if_every_one_is_shared():
    documents = [
        Document("", f"text {k % 30}", ("ab"[k % 2],), group=f"c{k // 7}") for k in range(280)
    ]
    split = holdout(corpus := Corpus(documents, False))
    assert_apart(corpus, *split)
    assert (len(split.train), len(split.test)) == pytest.approx((131, 28), abs=10)


@pytest.mark.parametrize("setting", ["split.validation=true", "split.train_size=100"])
def test_the_sides_count_what_was_left_out(setting):
    sides = make_sides(Composer().settings(["data=demo", setting]), CORPUS, [])
    assert_apart(CORPUS, np.r_[sides.train, sides.hidden], sides.test)
    untested = len(holdout(CORPUS).test) if "validation" in setting else 0
    used = len(sides.train) + len(sides.hidden) + len(sides.test) + untested
    assert sides.shared_left_out == 300 - used > 0


@pytest.mark.parametrize("purpose", Purpose)
def test_inner_folds_keep_groups_and_the_phrase_apart(purpose):
    spec = spec_for("svm", CORPUS, "tuning.folds=5")
    folds = inner_folds(spec, Dataset.of(CORPUS, spec.tokenizer), purpose)
    for fold in folds:
        assert_apart(CORPUS, fold.train_rows, fold.rows)
    assert len(folds) == 5
    assert sum(len(fold.rows) for fold in folds) == (300 if purpose is Purpose.AUDIT else 225)


def test_the_phrase_and_its_near_copies_are_one_unit_and_each_customer_another():
    long = "i would like to know where the parcel that i ordered from you last week has got to"
    documents = [
        one if k % 4 else replace(one, text=long + "!" * k) for k, one in enumerate(DOCUMENTS)
    ]
    expected = [one.group if k % 4 else "phrase" for k, one in enumerate(DOCUMENTS)]
    near = units(Dataset(Corpus(documents, False), count=None))
    for found in (CORPUS.groups(), near):
        assert len(set(found)) == len(set(expected)) == len(set(zip(found, expected, strict=True)))


def test_a_copy_in_no_group_joins_the_one_group_that_has_its_text():
    rows = [("x", "ann"), ("y", "ann"), ("X", ""), ("z", "bob"), ("w", "")]
    corpus = Corpus([Document("", text, group=group) for text, group in rows], False)
    assert corpus.groups().tolist() == corpus.ties().groups.tolist() == [0, 0, 0, 3, 4]
