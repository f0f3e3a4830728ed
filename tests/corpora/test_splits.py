from dataclasses import replace

import numpy as np
import pytest

from pipeline.corpora.check import check_data, data_warnings
from pipeline.corpora.demo import generate_demo
from pipeline.corpora.document import Corpus, Document
from pipeline.corpora.reuters import read_reuters
from pipeline.corpora.splits import Split, holdout, kfold, official, per_category
from pipeline.errors import PipelineError


@pytest.fixture(scope="module")
def reuters(mirror):
    return read_reuters(mirror / "reuters.zip", top=10)


def with_repeats():
    documents = generate_demo(300).documents
    return Corpus(documents + [replace(d, text=f" {d.text.upper()}") for d in documents[:40]], True)


def assert_fair(corpus, split, share, slack):
    assert sorted([*split.train, *split.test]) == list(range(len(corpus.documents)))
    groups, targets = corpus.groups(), corpus.targets()
    assert not set(groups[split.train]) & set(groups[split.test])
    np.testing.assert_allclose(targets[split.test].sum(0), share * targets.sum(0), atol=slack)


@pytest.mark.parametrize("seed", range(5))
def test_holdout_is_stratified_and_keeps_repeats_together(seed):
    corpus = with_repeats()
    assert len(set(corpus.groups())) == 300
    assert_fair(corpus, holdout(corpus, 0.3, seed), 0.3, slack=2)


def test_the_seed_decides_the_split():
    first, again, other = (set(holdout(with_repeats(), seed=seed).test) for seed in (0, 0, 1))
    assert first == again
    assert len(first & other) < 0.6 * len(first)


def test_folds_test_each_document_once():
    corpus = with_repeats()
    splits = [kfold(corpus, 5, fold) for fold in range(5)]
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(340))
    for split in splits:
        assert_fair(corpus, split, 0.2, slack=2)


def test_tiny_classes_are_trained_on_and_named():
    labels = ["one", "two", "two", *["big"] * 10]
    corpus = Corpus([Document(str(k), f"t{k}", (name,)) for k, name in enumerate(labels)], False)
    split = holdout(corpus)
    assert corpus.subset(split.train).classes == ["big", "one", "two"]
    assert data_warnings(check_data(corpus, split, 0)) == [
        "Classes with only one or two documents: one, two.",
        "Classes with no test documents: one.",
    ]


def test_official_needs_a_test_set():
    with pytest.raises(PipelineError, match="split=holdout"):
        official(Corpus([Document("1", "text", ("a",))], False))


def test_overlap_is_measured():
    check = check_data(with_repeats(), Split(np.array([0, 1]), np.array([1, 2, 3, 300])), 0)
    assert (check["test_rows_in_train"], check["test_texts_in_train"]) == (0.25, 0.5)


def test_reuters_counts(reuters, mirror):
    targets = reuters.targets()
    assert sorted(targets.sum(0)) == [237, 283, 286, 478, 485, 578, 582, 717, 2369, 3964]
    assert (len(targets), (targets.sum(1) > 1).sum()) == (9034, 833)
    assert len(set(reuters.groups())) == 9034 - 119
    assert not any("&lt;" in document.full_text for document in reuters.documents)
    whole = read_reuters(mirror / "reuters.zip")
    assert (len(whole.classes), *map(len, official(whole))) == (90, 7769, 3019)


@pytest.mark.parametrize("seed", range(3))
def test_reuters_holdout(reuters, seed):
    assert_fair(reuters, holdout(reuters, 0.3, seed), 0.3, slack=3)


def test_reuters_per_category_has_a_row_per_story_and_topic(reuters):
    split = per_category(reuters)
    rows = np.bincount(np.concatenate(split))
    np.testing.assert_array_equal(rows, reuters.targets().sum(1))
    assert 0.11 < np.isin(split.test, split.train).mean() < 0.16
