"""Whole files as real tools write them. Those in samples/ are made up."""

from pathlib import Path

import pytest

from pipeline.config.compose import Composer
from pipeline.config.plan import make_plan
from pipeline.corpora.files import read_files
from tests.files.exports import CLASSES

COMPOSER = Composer()
SAMPLES = Path(__file__).parent / "samples"


WORDS = {
    "billing": {"charge", "fee", "invoice", "overcharged", "payment", "receipt", "refund"},
    "login": {"account", "code", "locked", "password", "reset", "signin", "username"},
    "shipping": {"address", "box", "courier", "delivery", "late", "parcel", "tracking"},
}


@pytest.mark.parametrize(
    ("name", "count", "tested"),
    [
        ("at-separated.txt", 24, 0),
        ("classlabel-names.parquet", 24, 0),
        ("fasttext-commas.txt", 24, 0),
        ("folder-of-data-files/english", 12, 6),
        ("github-label-objects.json", 24, 0),
        ("jira-repeated-columns.csv", 24, 0),
        ("label-prefix-with-space.tsv", 24, 0),
        ("label-studio-min.json", 24, 0),
        ("labels-on-lines.tsv", 24, 0),
        ("merged-label-cells.xlsx", 24, 0),
        ("multi-hot-list.csv", 24, 0),
        ("overflow-columns.csv", 30, 0),
        ("parquet-repository", 48, 24),
        ("prodigy-rejected.jsonl", 18, 0),
        ("qualtrics-three-headers.csv", 24, 0),
        ("row-per-label.csv", 24, 0),
        ("spacy-cats.jsonl", 24, 0),
        ("splits-in-one.json", 27, 9),
    ],
)
def test_each_document_gets_the_labels_that_its_words_were_drawn_from(name, count, tested):
    corpus = read_files(SAMPLES / name)
    assert len(corpus.documents) == count
    assert sum(one.side == "test" for one in corpus.documents) == tested
    meaning = dict(zip(corpus.classes, CLASSES, strict=True))
    for one in corpus.documents:
        drawn_from = {label for label in CLASSES if WORDS[label] & set(one.text.split())}
        assert {meaning[label] for label in one.labels} == drawn_from
    assert not [note for note in corpus.notes if note.startswith("Warning")]
    (job,) = make_plan(COMPOSER, ["data=files", f"data.path={SAMPLES / name}"]).jobs
    assert job.settings.choices.split == ("official" if tested else "holdout")


def test_the_other_samples(notes):
    assert read_files(SAMPLES / "reply-taken-as-text.csv").text_columns == ["content"]
    assert "label = intents" in notes(SAMPLES / "intents-not-offered.json")
    assert "'1.0' and '1' are kept as two" in notes(SAMPLES / "one-and-one-point-zero.csv")
    by_name = read_files(SAMPLES / "qualtrics-three-headers.csv", text="Q1", header=1)
    assert len(by_name.documents) == 24
