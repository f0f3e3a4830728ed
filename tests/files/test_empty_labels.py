"""`[]` is a document in no class, or one that is not labelled yet."""

import json
import re

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pipeline
from pipeline.__main__ import main
from pipeline.corpora.files import read_checking_file, read_files
from pipeline.errors import PipelineError
from tests.support import tracked

LISTS = [["billing"], ["login"], [], ["billing", "login"], [], []] * 4
TEXTS = [f"{' '.join(labels)} words of text {n}".strip() for n, labels in enumerate(LISTS)]
NAMED = [labels for labels in LISTS if labels]


def labels_of(corpus):
    return [list(one.labels) for one in corpus.documents]


@pytest.fixture
def save(tmp_path):
    def save(name, labels=LISTS, **columns):
        frame, path = pd.DataFrame({"text": TEXTS, "labels": labels, **columns}), tmp_path / name
        if name.endswith("jsonl"):
            frame.to_json(path, orient="records", lines=True)
        else:
            getattr(frame, f"to_{path.suffix[1:].replace('xlsx', 'excel')}")(path, index=False)
        return path

    return save


@pytest.mark.parametrize("name", ["a.jsonl", "a.parquet", "a.csv", "a.xlsx"])
def test_an_empty_list_needs_the_setting(save, name):
    path = save(name)
    with pytest.raises(PipelineError, match="in 12 of 24 rows") as error:
        read_files(path)
    assert re.findall(r"data\.empty_labels=(\w+)", str(error.value)) == ["no_class", "unlabelled"]
    kept, dropped = (read_files(path, empty_labels=it) for it in ("no_class", "unlabelled"))
    assert (labels_of(kept), len(kept.unlabelled)) == (LISTS, 0)
    assert (labels_of(dropped), len(dropped.unlabelled)) == (NAMED, 12)
    with pytest.raises(PipelineError, match="must be no_class or unlabelled"):
        read_files(path, empty_labels="drop")


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_an_empty_cell_is_unlabelled_unless_it_is_said_to_be_no_class(save, name):
    path = save(name, ["|".join(labels) or None for labels in LISTS])
    assert labels_of(read_files(path)) == NAMED
    assert labels_of(read_files(path, empty_labels="no_class")) == LISTS


def test_blank_flags_follow_the_setting_and_zeros_never_do(write):
    rows = [("one text", 1, 0), ("two texts", 0, 1), ("three texts", 0, 0), ("four texts", "", "")]
    path = write("a.csv", [("text", "a", "b"), *rows])
    assert labels_of(read_files(path, empty_labels="unlabelled")) == [["a"], ["b"], []]
    assert labels_of(read_files(path, empty_labels="no_class")) == [["a"], ["b"], [], []]


def test_formats_that_settle_it(save, write, tmp_path):
    answers = ["accept"] * 23 + ["ignore"]
    assert (
        labels_of(read_files(save("a.jsonl", answer=answers, _input_hash=range(24)))) == LISTS[:-1]
    )

    classes = ["billing", "login"]
    numbers = [list(map(classes.index, labels)) for labels in LISTS[:-1]] + [[-1]]
    about = json.dumps({"info": {"features": {"labels": {"feature": {"names": classes}}}}})
    table = pa.table({"text": TEXTS, "labels": numbers}, metadata={"huggingface": about})
    pq.write_table(table, tmp_path / "a.parquet")
    assert labels_of(read_files(tmp_path / "a.parquet")) == LISTS[:-1]

    for name in ("neg/1", "pos/1", "unsup/1"):
        write(f"folder/{name}", f"words of {name}")
    assert labels_of(read_files(tmp_path / "folder", empty_labels="no_class")) == [["neg"], ["pos"]]


@pytest.mark.parametrize(("meaning", "expected"), [("no_class", LISTS), ("unlabelled", NAMED)])
def test_a_later_file_is_read_as_the_training_file_was(save, meaning, expected):
    corpus = read_files(save("a.jsonl"), save("test.parquet"), empty_labels=meaning)
    assert labels_of(corpus) == expected * 2
    assert labels_of(read_checking_file(save("b.csv"), [], **corpus.label_hints)[0]) == expected


@pytest.mark.slow
def test_evaluate_remembers_the_setting_and_takes_another(project, save):
    path = save("a.jsonl")
    pipeline.run(f"data.path={path}", "data.empty_labels=no_class", data="files", model="svm")
    later = save("b.jsonl", text=[f"later {text}" for text in TEXTS])
    main(["evaluate", f"input={later}"])
    main(["evaluate", f"input={later}", "empty_labels=unlabelled"])
    assert [run.data.metrics["test_documents"] for run in tracked(kind="evaluation")] == [24, 12]
