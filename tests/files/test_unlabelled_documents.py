"""Every place where unlabelled documents can be, and those that only look like one."""

import json

import pytest

from pipeline.corpora.files import read_files
from pipeline.errors import PipelineError


def pool(path, **settings):
    return [one.full_text for one in read_files(path, **settings).unlabelled]


@pytest.fixture
def labelled(write, tickets):
    return write("train.csv", [("body", "label"), *tickets])


def test_blank_labels_of_the_training_file_only(write, tickets):
    rows = [("text", "label"), *tickets]
    train = write("train.csv", [*rows, ("Not read yet", ""), ("", ""), ("Nor this one", " ")])
    test = write("test.csv", [*rows[:3], ("Kept for testing", "")])
    assert pool(train, test_path=test) == ["Not read yet", "Nor this one"]
    assert read_files(train).documents == read_files(write("all.csv", rows)).documents


def test_a_side_column_keeps_its_test_and_validation_rows_out(write, tickets):
    rows = [(*row, "test" if at > 8 else "train") for at, row in enumerate(tickets)]
    blank = [(f"A text of {side or 'none'}", "", side) for side in ("train", "test", "dev", "")]
    path = write("all.csv", [("text", "label", "part"), *rows, *blank])
    assert pool(path, side="part") == ["A text of train", "A text of none"]


def test_having_none_of_the_labels_is_a_label(write, tickets):
    rows = [(text, int(label == "login"), int(label == "billing")) for text, label in tickets]
    path = write("flags.csv", [("text", "login", "billing"), *rows, ("Not read yet", "", "")])
    assert pool(path) == ["Not read yet"]
    assert sum(not one.labels for one in read_files(path).documents) == 4


@pytest.mark.parametrize("place", ["unsup", "train/unsup", "train/Unlabeled"])
def test_an_unsup_folder_in_or_beside_the_training_side(tmp_path, write, notes, place):
    for name in ("train/neg/1", "train/pos/1", "test/pos/1", "test/unsup/1", "spare/1"):
        write(name, f"words of {name}")
    write(f"{place}/1.txt", "waiting")
    assert pool(tmp_path) == ["waiting"]
    assert f"not used in {tmp_path}: spare" in notes(tmp_path).splitlines()


def test_an_unsupervised_file_in_a_folder_of_data(tmp_path, write, labelled, tickets):
    write("test.csv", [("body", "label"), *tickets[:4]])
    write("unsupervised.csv", [("body", "label"), ("Waiting for a label", -1)])
    assert pool(tmp_path) == ["Waiting for a label"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("more.txt", "One, with a comma\n\nAnother one\n"),
        ("more.csv", [("note", "body"), ("a", "One, with a comma"), ("b", "Another one")]),
        ("more.csv", [("body", "label"), ("One, with a comma", "x"), ("Another one", "y")]),
        (
            "more.jsonl",
            "\n".join(json.dumps({"text": t}) for t in ("One, with a comma", "Another one")),
        ),
    ],
)
def test_a_file_of_their_own(write, labelled, name, content):
    corpus = read_files(labelled, text="body", unlabelled_path=write(name, content))
    assert [(one.text, one.labels) for one in corpus.unlabelled] == [
        ("One, with a comma", ()),
        ("Another one", ()),
    ]


@pytest.mark.parametrize("content", ["", "body\n", "id,body\n1,\n2,\n", b"\x89PNG\r\n\0\0\0"])
def test_a_file_with_no_documents_is_refused(write, labelled, content):
    with pytest.raises(PipelineError, match=r"more\.csv"):
        read_files(labelled, unlabelled_path=write("more.csv", content))


def test_groups_and_times_are_read_and_a_bad_date_stops_nothing(write, tickets):
    header = ("text", "label", "user", "day")
    rows = [(*row, "ann", f"{13 + at}/01/2025") for at, row in enumerate(tickets)]
    waiting = [("First of two", "", "Bob", "02/01/1970"), ("Second of two", "", "", "soon")]
    path = write("all.csv", [header, *rows, *waiting])
    more = write("more.csv", [("text", "user"), ("A third text", "Cy")])
    found = read_files(path, group="user", time="day", unlabelled_path=more).unlabelled
    assert [(one.group, one.time) for one in found] == [("bob", 86400), ("", None), ("cy", None)]


def test_a_models_guesses_give_way_to_a_column_that_a_person_added(write, tickets):
    rows = [(at, text, "ab"[at % 2], label) for at, (text, label) in enumerate(tickets * 3)]
    path = write("next.csv", [("id", "text", "predicted", "desk"), *rows])
    assert read_files(path).classes == ["billing", "login", "shipping"]
