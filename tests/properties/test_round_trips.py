"""Whatever we write, we read back as it was."""

import csv
import json
import random
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.__main__ import main
from pipeline.commands.output import write_table
from pipeline.corpora.answers import with_answers
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Document, label_matrix
from pipeline.corpora.files import read_checking_file, read_files, stream_documents
from pipeline.corpora.frames import save_frame
from pipeline.evaluation.predictions import Predictions
from pipeline.labelling import suggest
from pipeline.labelling.active_learning import Candidate
from pipeline.persistence.storage import load_classifier, save_classifier
from pipeline.utils.csv_cells import guarded, labels_cell, unguarded
from tests.support import FILLER, KEYWORD

SAVED = Path(__file__).parents[1] / "production/saved/v2"
ODD = [
    "=SUM(A1)",
    "+1",
    "-1",
    "=0",
    "@ann",
    "- a",
    "'=0",
    "''+1",
    "'",
    "'tis",
    "it's",
    "007",
    "1e3",
]
ODD += [
    "NA",
    '"',
    'say "hi"',
    "a,b",
    "a;b",
    "a\tb",
    "a|b",
    "a\nb",
    "C:\\",
    '\\"',
    "[]",
    "['a']",
    "é",
]
CLASSES = [
    ["+1", "-1", "=0"],
    ["'=0", "=0", "@ann"],
    ["good", "very good", "very"],
    ["a", "b", "a,b"],
    ["a", "b", "a|b"],
    ["[]", "['a']", "(1)"],
    ['say "hi"', "it's", "two\nlines"],
    ["0", "1", "1,0"],
    ["007", "7", "NA"],
]
FORMATS = ["csv", "jsonl"]
KINDS = pytest.mark.parametrize("several", [False, True])
EVERY_CLASSES = pytest.mark.parametrize("classes", CLASSES, ids=repr)


def made_up(classes, several, count=45):
    """Each class has a word of its own, which the saved models know."""
    draw, word_of = random.Random(repr(classes)), dict(zip(classes, KEYWORD.values(), strict=True))
    documents = []
    for number, name in enumerate(draw.sample([*ODD, *map(str, range(100, 100 + count))], count)):
        labels = tuple(sorted(draw.sample(classes, draw.choice([0, 1, 1, 2]) if several else 1)))
        words = [*draw.choices(FILLER, k=4), f"w{number}", *map(word_of.get, labels)]
        text = " ".join([draw.choice(ODD), *words, draw.choice(ODD)])
        documents.append(Document(name, text, labels))
    return documents


def triples(documents):
    return [(one.id, one.full_text, tuple(sorted(one.labels))) for one in documents]


def write_documents(path, documents):
    records = ({"id": one.id, "text": one.text, "label": one.labels} for one in documents)
    path.write_text("\n".join(map(json.dumps, records)))
    return path


def assert_no_formulas(path):
    with path.open(newline="", encoding="utf-8") as file:
        for cell in (cell for row in csv.reader(file) for cell in row):
            if re.match(r"\s*[=+@-]", cell):
                float(cell)


def test_a_guard_comes_off_again_and_a_number_needs_none():
    draw = random.Random(0)
    for _ in range(2000):
        text = "".join(draw.choices("''=+-@ \t\r1.ea", k=draw.randint(0, 5)))
        assert unguarded(guarded(text)) == text
    assert list(map(guarded, ["+1", "-1.5e-3", "+1+1", "=0"])) == ["+1", "-1.5e-3", "'+1+1", "'=0"]
    assert unguarded("'+1") == "+1"  # as 0.2.0 wrote it


@KINDS
@EVERY_CLASSES
def test_the_answers_of_predict(tmp_path, classes, several):
    model = replace(load_classifier(SAVED / ("several" if several else "single")), classes=classes)
    save_classifier(model, tmp_path / "model")
    documents = made_up(classes, several)
    answers = model.answer([one.text for one in documents]).labels  # accepted or not
    expected = [replace(one, labels=it) for one, it in zip(documents, answers, strict=True)]
    given = write_documents(tmp_path / "given.jsonl", documents)
    for name, more in [("a.csv", []), ("b.csv", ["top=2"]), ("c.jsonl", [])]:
        line = [f"run={tmp_path / 'model'}", f"input={given}", f"output={tmp_path / name}"]
        main(["predict", *line, "with_text=true", *more])
        assert triples(read_files(tmp_path / name).documents) == triples(expected)
    assert_no_formulas(tmp_path / "b.csv")


@KINDS
@EVERY_CLASSES
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_table_like_that_of_audit(tmp_path, classes, several, suffix):
    documents, path = made_up(classes, several), tmp_path / f"audit.{suffix}"
    labels = [labels_cell(one.labels) for one in documents]
    table = {"id": [one.id for one in documents], "label": labels, "suggested": labels[::-1]}
    table |= {"score": [0.5] * len(labels), "text": [one.text for one in documents]}
    write_table(table, str(path), suffix)
    assert triples(read_files(path).documents) == triples(documents)
    assert triples(read_checking_file(path, classes)[0].documents) == triples(documents)
    assert [one.text for one in stream_documents(path)] == table["text"]


@pytest.mark.slow
def test_the_files_of_audit_and_suggest(project):
    documents = made_up(["+1", "=0", "a|b"], several=True, count=90)
    write_documents(project / "old.jsonl", documents[:60])
    write_documents(project / "new.jsonl", documents[60:])
    overrides = ["data.path=old.jsonl", "data.empty_labels=no_class"]
    pipeline.run(*overrides, data="files", model="naive_bayes", n_jobs=1)
    for suffix in FORMATS:
        main(["audit", f"output=audit.{suffix}"])
        found = read_files(f"audit.{suffix}").documents
        assert sorted(triples(found)) == sorted(triples(documents[:60]))
        main(["suggest", "input=new.jsonl", f"output=next.{suffix}"])
        found = {(one.id, one.text) for one in stream_documents(f"next.{suffix}")}
        assert found == {(one.id, one.text) for one in documents[60:]}
    assert_no_formulas(project / "audit.csv")
    assert_no_formulas(project / "next.csv")


@KINDS
@pytest.mark.parametrize(
    "classes", [it for it in CLASSES if {"a|b", "[]"}.isdisjoint(it)], ids=repr
)
def test_our_own_labels_as_another_systems_answers(tmp_path, classes, several):
    """Such as last year's model, whose column `labels` is joined to the file.

    An answer that is a class's very name means that class, so none may be `a|b` or `[]`.
    """
    documents = made_up(classes, several)
    cells = [labels_cell(one.labels) or "[]" for one in documents]
    table = {
        "text": [one.text for one in documents],
        "label": list(map(json.dumps, (one.labels for one in documents))),
        "old": cells,
    }
    write_table(table, str(tmp_path / "a.csv"), "csv")
    corpus = with_answers(read_files(tmp_path / "a.csv", answers="old", empty_labels="no_class"))
    assert [one.answers[0].labels for one in corpus.documents] == [it.labels for it in documents]


@EVERY_CLASSES
@pytest.mark.parametrize("suffix", FORMATS)
def test_a_batch_of_suggest_with_its_labels_filled_in(tmp_path, classes, suffix):
    documents, path = made_up(classes, several=False), tmp_path / f"next.{suffix}"
    table = suggest._table(
        [Candidate(0, one, classes[:1], classes[1:]) for one in documents], [], []
    )
    table |= {"label": [labels_cell(one.labels) for one in documents]}
    write_table(table | {"side": ["train"] * 30 + ["test"] * 15}, str(path), suffix)
    found = read_files(path, classes=ClassList(classes)).documents
    assert triples(found) == triples(documents)
    assert [one.side for one in found] == ["train"] * 30 + ["test"] * 15


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_columns_in_a_batch_of_suggest_whatever_they_are_called(tmp_path, suffix):
    columns, plain = ["Größe (cm)", "side", "predicted"], made_up(CLASSES[2], several=False)
    cells = (tuple(ODD[(k + at) % len(ODD)] for at in range(3)) for k in range(len(plain)))
    documents = [replace(one, cells=next(cells)) for one in plain]
    table = suggest._table([Candidate(0, one, ["good"], []) for one in documents], [], columns)
    table |= {"label": [one.labels[0] for one in documents], "side": ["train"] * len(plain)}
    write_table(table, str(path := tmp_path / f"next.{suffix}"), suffix)
    found = read_files(path, columns=columns).documents
    assert [one.cells for one in found] == [one.cells for one in documents]


@KINDS
@EVERY_CLASSES
def test_a_runs_predictions(tmp_path, classes, several):
    documents = made_up(classes, several)
    ids, texts, labels = map(list, zip(*triples(documents), strict=True))
    true, scores = label_matrix(labels, classes), np.random.default_rng(0).random((len(ids), 3))
    saved = Predictions(ids, classes, true, true[::-1], scores, texts, several, True)
    saved = replace(saved, invalid=scores[:, 0] < 0.2, parents={classes[0]: classes[1]})
    saved.save(tmp_path / "predictions.parquet")
    np.testing.assert_equal(vars(Predictions.load(tmp_path / "predictions.parquet")), vars(saved))

    saved.save_csv(path := tmp_path / "predictions.csv")
    assert_no_formulas(path)
    for column, other, expected in [
        ("true", "predicted", labels),
        ("predicted", "true", labels[::-1]),
    ]:
        found = read_files(path, text=other, label=column).documents
        assert [(name, it) for name, _, it in triples(found)] == list(
            zip(ids, expected, strict=True)
        )


@KINDS
@EVERY_CLASSES
def test_a_saved_frame(tmp_path, classes, several):
    documents = made_up(classes, several)
    frame = pd.DataFrame(triples(documents), columns=["id", "text", "label"])
    for given in (frame, frame.set_index("id")):
        found = read_files(save_frame(given, tmp_path), empty_labels="no_class").documents
        assert triples(found) == triples(documents)
