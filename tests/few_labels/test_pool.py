"""What the pool holds, and what it must never hold."""

import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus, Document
from pipeline.corpora.pool import apart_from
from pipeline.corpora.splits import few_per_class
from pipeline.errors import PipelineError
from pipeline.stages.identity import identify_on
from pipeline.stages.runner import run_stages
from pipeline.stages.split import read_pool, read_side
from pipeline.training.dataset import Dataset
from pipeline.training.folds import Purpose, inner_folds
from tests.support import wordy_tickets, write_tickets


def staged(*overrides):
    settings = Composer().settings(["data=files", "data.path=all.csv", *overrides])
    return settings, run_stages("split", settings)


def texts(documents):
    return {one.text.casefold() for one in documents}


@pytest.fixture
def project(tmp_path, monkeypatch):
    """With no store, since nothing is logged."""
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("sample", ["split.per_class=4", "split.train_size=12"])
@pytest.mark.parametrize("validation", [False, True])
def test_it_holds_all_the_rest_and_no_test_text(project, sample, validation):
    rows, waiting, more = (wordy_tickets(90, seed=seed) for seed in range(3))
    copies = [(text.upper(), []) for text, _ in rows]
    write_tickets("all.csv", rows + [(text, []) for text, _ in waiting] + copies[:45])
    write_tickets("more.csv", more + copies[45:])
    whole = read_side(staged()[1], "test").documents
    _, folders = staged(sample, "data.unlabelled_path=more.csv", f"split.validation={validation}")
    train, test = (read_side(folders, side).documents for side in ("train", "test"))
    pool = read_pool(folders)
    assert len(train) == 12
    assert texts(pool) == {text for text, _ in rows + waiting + more} - texts(test + whole)
    assert {(one.id, one.labels) for one in pool} == {("", ())}


def test_its_order_tells_nothing_of_a_file_sorted_by_class(project):
    rows = sorted(wordy_tickets(300), key=lambda row: row[1])
    write_tickets("all.csv", rows)
    label_of = {text: label for text, (label,) in rows}
    hidden = [label_of[one.text] for one in read_pool(staged("split.per_class=2")[1])]
    assert np.mean(np.array(hidden[1:]) == hidden[:-1]) < 0.45


@pytest.mark.parametrize("split", ["holdout", "time"])
def test_tested_groups_and_the_future_stay_out(project, split):
    table = pd.DataFrame(
        (text, label * (at % 2), f"u{at // 4}" * (at % 3 > 0), at)
        for at, (text, (label,)) in enumerate(wordy_tickets(200))
    ).set_axis(["text", "label", "user", "day"], axis=1)
    table.to_csv("all.csv", index=False)
    _, folders = staged("data.group=user", "data.time=day", f"split={split}")
    test, waiting = read_side(folders, "test").documents, table[table.label == ""]
    allowed = ~waiting.user.isin({one.group for one in test} - {""})
    allowed &= (waiting.day < min(one.time for one in test)) | (split != "time")
    assert 0 < allowed.sum() < len(waiting)
    assert texts(read_pool(folders)) == set(waiting.text[allowed])


def test_an_inner_fold_keeps_its_held_out_documents_out_too():
    settings = Composer().settings(["model=bayes_semi", "data=demo"])
    training = [Document("", f"word {n}", (n,), group=n) for n in ("aa", "bb", "cc")]
    pool = [Document("", "WORD cc"), Document("", "x", group="cc"), Document("", "y", group="aa")]
    training, pool = (Dataset.of(Corpus(it, False), settings.tokenizer) for it in (training, pool))
    folds = inner_folds(settings, training, Purpose.AUDIT, pool)
    (fold,) = (fold for fold in folds if fold.rows.tolist() == [2])
    assert texts(fold.pool.corpus.documents) == {"y"}


def test_a_copy_with_decomposed_accents_is_a_copy():
    pool = [Document("", "cafe\u0301"), Document("", "cafe")]
    assert apart_from([Document("", "caf\u00e9")], pool, by_time=False).tolist() == [1]


def test_only_a_model_that_reads_the_pool_is_changed_by_it(project):
    def identities(waiting):
        write_tickets("all.csv", wordy_tickets(30) + [(text, []) for text in waiting])
        jobs = (staged(f"model={model}") for model in ("bayes", "bayes_semi"))
        return [identify_on(settings, folders.download) for settings, folders in jobs]

    (plain, semi), (plain_after, semi_after) = identities(["one text"]), identities(["another"])
    assert plain == plain_after
    assert (semi.data, semi.fit == semi_after.fit) == (semi_after.data, False)


@pytest.mark.parametrize("seed", range(10))
def test_per_class_keeps_that_many_distinct_texts(seed):
    draw, multilabel = random.Random(seed), seed % 2 == 1
    rows = wordy_tickets(60, multilabel, seed, shares=(10, 5, 1))
    corpus = Corpus([Document("", text, tuple(labels)) for text, labels in rows * 2], multilabel)
    side = np.array(sorted(draw.sample(range(120), 90)))
    sizes = Counter(
        label
        for _, labels in {rows[row % 60][0]: rows[row % 60] for row in side}.values()
        for label in labels
    )
    kept = few_per_class(corpus, side, 5, seed)
    found = Counter(label for one in corpus.subset(kept).documents for label in one.labels)
    assert set(kept) <= set(side)
    assert len(set(kept % 60)) == len(kept) <= 15
    for label, size in sizes.items():
        assert found[label] >= min(size, 5) if multilabel else found[label] == min(size, 5)
    assert multilabel or set(few_per_class(corpus, side, 3, seed)) < set(kept)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["split.per_class=-1"], "split.per_class=-1 is not allowed"),
        (["split.train_size=1"], "Keep two labels or more, or 0"),
        (["split.per_class=0", "split.train_size=0"], "Set one"),
        (["split.per_class=5", "split.train_size=50"], "Set one"),
        (["model=drn_semi", "model.learn_from_pool.em=7"], "model.learn_from_pool.em=7 is not"),
        (["model=svm", "+model.learn_from_pool=often"], "model.learn_from_pool=often is not"),
    ],
)
def test_wrong_settings_are_named(overrides, message):
    with pytest.raises(PipelineError, match=message):
        Composer().settings(overrides)
