import gzip

import pandas as pd
import pytest

from pipeline.corpora.files import read_files, stream_documents
from pipeline.errors import PipelineError


def test_a_folder_per_class(tmp_path, write, notes):
    write("README.md", "About these files")
    write("Billing, other/.DS_Store", b"\0\0\0\1Bud1")
    write("Billing, other/1.txt", "un café\r\nnoir", "cp1252")
    write("Billing, other/2024/2", "un thé", "utf-16")
    write("login/1.txt.gz", gzip.compress("déjà vu".encode()))
    write("login/empty.txt", "")
    write("login/scan.pdf", "%PDF-1.4")
    (tmp_path / "login" / "loop").symlink_to(tmp_path)
    assert [(one.id, one.text, *one.labels) for one in read_files(tmp_path).documents] == [
        ("Billing, other/1.txt", "un café\nnoir", "Billing, other"),
        ("Billing, other/2024/2", "un thé", "Billing, other"),
        ("login/1.txt.gz", "déjà vu", "login"),
        ("login/empty.txt", "", "login"),
    ]
    for expected in ("not used: README.md", "not text: 1 (file login/scan.pdf)", "cp1252: 1"):
        assert expected in notes(tmp_path)


@pytest.mark.parametrize("outer", ["", "reviews/"])
def test_train_and_test_folders(tmp_path, write, outer):
    for name in ("train/neg/1", "train/pos/1", "train/unsup/1", "test/pos/1", "val/pos/1"):
        write(outer + name, "words")
    assert [(one.id, one.side, *one.labels) for one in read_files(tmp_path).documents] == [
        (f"{outer}train/neg/1", "train", "neg"),
        (f"{outer}train/pos/1", "train", "pos"),
        (f"{outer}test/pos/1", "test", "pos"),
    ]


def test_classes_may_be_called_train_and_test(tmp_path, write):
    for name in ("train/1", "test/1", "bus/1"):
        write(name, "words")
    assert read_files(tmp_path).classes == ["bus", "test", "train"]


@pytest.mark.parametrize("files", [("train.csv", "test.csv"), ("train/a.csv", "test/a.csv")])
def test_a_folder_of_tables_is_not_taken_for_classes(tmp_path, write, files):
    for name in files:
        write(name, "text,label\nwords,a\nmore words,b\n")
    assert [one.side for one in read_files(tmp_path).documents] == ["train"] * 2 + ["test"] * 2
    (tmp_path / files[0]).rename(tmp_path / "other.csv")
    with pytest.raises(PipelineError, match=r"data\.path="):
        read_files(tmp_path)


def test_a_flat_folder_can_be_labelled(tmp_path, write):
    for name in ("b.txt", "a.txt", "README", ".hidden"):
        write(name, f"in {name}")
    found = [(one.id, one.text) for one in stream_documents(tmp_path)]
    assert found == [("a.txt", "in a.txt"), ("b.txt", "in b.txt")]


@pytest.mark.parametrize("columns", [["label"], ["year"], ["year", "label"]])
@pytest.mark.parametrize("template", [None, "part-{i}.snappy.parquet"])
def test_partitioned_parquet(tmp_path, write, read, notes, tickets, columns, template):
    rows = [(text, label.replace("billing", "R&D / other")) for text, label in tickets]
    frame = pd.DataFrame([*rows, ("not labelled yet", None)], columns=["text", "label"])
    frame["year"] = [2024, 2025] * 6 + [2025]
    frame.to_parquet(tmp_path, partition_cols=columns, basename_template=template, index=False)
    write("_SUCCESS", "")
    assert sorted(read(tmp_path)) == sorted(rows)
    assert "label = label; not used = year" in notes(tmp_path)
    assert "without a label: 1" in notes(tmp_path)


@pytest.mark.parametrize(("folder", "columns"), [("split={}", None), ("{}", ["label"])])
def test_partitions_and_sides(tmp_path, tickets, folder, columns):
    for side, rows in [("train", tickets[:9]), ("test", tickets[9:])]:
        (path := tmp_path / folder.format(side)).mkdir()
        frame = pd.DataFrame(rows, columns=["text", "label"])
        frame.to_parquet(path if columns else path / "part-0.parquet", partition_cols=columns)
    tested = [
        (one.text, *one.labels) for one in read_files(tmp_path).documents if one.side == "test"
    ]
    assert tested == tickets[9:]


def test_a_damaged_partition_is_named(tmp_path, write, tickets):
    pd.DataFrame(tickets, columns=["text", "label"]).to_parquet(tmp_path, partition_cols=["label"])
    write("label=login/cut.parquet", b"PAR1")
    with pytest.raises(PipelineError, match=r"label=login/cut\.parquet: not a readable Parquet"):
        read_files(tmp_path)


def test_classes_of_documents_may_be_named_like_partitions(tmp_path, write):
    for name in ("stars=1/a.txt", "stars=5/b.txt"):
        write(name, "words")
    assert read_files(tmp_path).classes == ["stars=1", "stars=5"]
