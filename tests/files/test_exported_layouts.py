"""Where exports keep their labels, sides and headers."""

import csv
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.corpora.files import read_files, stream_documents
from pipeline.errors import PipelineError
from tests.files.exports import CLASSES, LISTS, bits, labels_of


@pytest.mark.parametrize("separator", "\t;,")
def test_a_separator_ends_the_label_and_a_quoted_text_spans_lines(write, tickets, separator):
    rows = [(f"__label__our {label}", f"Hello\n{text}") for text, label in tickets]
    documents = read_files(write("a.tsv", rows, delimiter=separator)).documents
    assert [(f"__label__{one.labels[0]}", one.text) for one in documents] == rows


@pytest.mark.parametrize("heading", ["", "label\n"])
def test_labels_line_for_line(write, tickets, heading):
    texts = write("x.txt", "".join(f"{text}\n" for text, _ in tickets))
    labels = write("y.txt", heading + "".join(",".join(one) + "\n" for one in LISTS) + "\n")
    corpus = read_files(texts, texts, label_path=labels, test_label_path=labels)
    assert [(one.text, list(one.labels)) for one in corpus.documents] == 2 * [
        (text, one) for (text, _), one in zip(tickets, LISTS, strict=True)
    ]
    with pytest.raises(PipelineError, match=r"12 texts, but .* has labels for 2"):
        read_files(texts, label_path=write("short.txt", "a\nb\n"))


@pytest.mark.parametrize("header", [[("id", "category")], [("doc", "team")], []])
def test_labels_by_id(write, tickets, header):
    texts = write("x.csv", [("id", "text"), *((n, text) for n, (text, _) in enumerate(tickets))])
    rows = [(n, label) for n, (_, label) in enumerate(tickets)]
    labels = write("y.csv", [*header, *rows[:0:-1]])
    assert labels_of(texts, label_path=labels) == [[label] for _, label in tickets[1:]]


def test_a_repository_with_shards_a_card_and_hidden_test_labels(write, tmp_path, tickets):
    card = "dataset_info:\n  features:\n  - name: label\n    dtype:\n      class_label:\n"
    write("README.md", f"---\n{card}        names: {{'0': no, '1': yes}}\n---\n")
    shards = {"train-00000-of-00002": 0, "train-00001-of-00002": 1, "validation-00000-of-00001": 1}
    (tmp_path / "plain_text").mkdir()
    for name, label in (shards | {"test-00000-of-00001": -1}).items():
        table = pa.table({"sentence": [text for text, _ in tickets], "label": [label] * 12})
        pq.write_table(table, tmp_path / f"plain_text/{name}.parquet")
    found = [(one.side, *one.labels) for one in read_files(tmp_path).documents]
    assert found == [("train", "no")] * 12 + [("train", "yes")] * 12 + [("test", "yes")] * 12


def test_documents_that_are_named_like_sides_stay_documents(write, tmp_path, tickets):
    for number, (text, label) in enumerate(tickets):
        write(f"{label}/train_{number}.txt", text)
    assert len(read_files(tmp_path).documents) == 12


def test_a_column_of_sides(write, tickets, notes):
    sides = ["Train", "train", "TEST", "dev"] * 3
    rows = [(*row, side) for row, side in zip(tickets, sides, strict=True)]
    path = write("a.csv", [("text", "team", "part"), *rows])
    assert "data.side=part would keep" in notes(path)
    assert [one.side for one in read_files(path, side="part").documents] == [
        "train",
        "train",
        "test",
    ] * 3
    assert "neither train nor test: 3" in notes(path, side="part")
    with pytest.raises(PipelineError, match="must say train or test"):
        read_files(path, side="team", label="part")


@pytest.mark.parametrize(
    "header",
    [
        [("Timestamp", "What can we help you with today?", "Which of our teams should answer?")],
        [
            (
                "Timestamp",
                "Describe the topic of your request in full.",
                "Pick the category that fits best",
            )
        ],
        [
            ("StartDate", "Q1", "Q2"),
            ("Start Date", "What can we help you with?", "Which team is it for?"),
        ],
        [
            ("Start Date", "What can we help with?", "Which team?"),
            ("", "Open-Ended Response", "Response"),
        ],
    ],
)
def test_a_forms_header(write, read, tickets, header):
    rows = [(f"2026-01-{n + 1:02} 10:00:00", *row) for n, row in enumerate(tickets)]
    assert read(write("a.csv", [*header, *rows], quoting=csv.QUOTE_ALL)) == tickets


def test_a_confidence_is_no_rival_for_the_label(write, read, tickets):
    rows = [(*row, [0.67, 1.0][n % 2]) for n, row in enumerate(tickets)]
    assert (
        read(write("a.csv", [("text", "our_sentiment", "our_sentiment_confidence"), *rows]))
        == tickets
    )


def test_a_test_file_without_labels_lends_no_other_column(write, tmp_path, tickets):
    rows = [(text, n % 2, n % 3 // 2) for n, (text, _) in enumerate(tickets)]
    write("train.csv", [("text", "label", "is_retweet"), *rows])
    write("test.csv", [("text", "is_retweet"), *((text, bit) for text, _, bit in rows)])
    with pytest.raises(PipelineError, match=r"test\.csv has no labels"):
        read_files(tmp_path)
    write("dev.csv", [("text", "label", "is_retweet"), *rows[:4]])
    assert [one.labels for one in read_files(tmp_path).documents if one.side == "test"] == [
        ("0",),
        ("1",),
    ] * 2
    with pytest.raises(PipelineError, match="sides of a split"):
        list(stream_documents(tmp_path))


def test_the_test_side_is_read_as_the_training_side_was(save, write):
    train = save(lambda labels: {"labels": [CLASSES.index(name) for name in labels]})
    test = write("test.jsonl", '{"text": "some words", "labels": [0, 1]}\n' * 3)
    assert labels_of(train, test_path=test)[-1] == ["0", "1"]


def test_a_rare_repeated_id_is_an_accident(write, notes):
    rows = [(n, f"some words of text {n}", "ab"[n % 2]) for n in range(300)]
    path = write("a.csv", [("id", "text", "label"), *rows, (*rows[0][:2], "b")])
    assert not read_files(path).multilabel
    assert "conflicting labels: 1" in notes(path)


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        (lambda text, reply: {"review": text, "developerResponse": {"body": reply}}, "review"),
        (lambda text, reply: {"comment": text, "reply": {"text": reply}}, "comment"),
        (lambda text, reply: {"data_source": text[:9], "response_text": reply}, "response_text"),
    ],
)
def test_a_reply_is_the_text_only_where_nothing_else_is(write, tickets, fields, text):
    records = [
        fields(one, f"Thank you for this. {one * 4}") | {"label": label} for one, label in tickets
    ]
    assert read_files(write("a.json", json.dumps(records))).text_columns == [text]


def test_a_header_of_two_rows_with_merged_cells(tmp_path, tickets):
    sheet = openpyxl.Workbook().active
    for row in [("ID", "Text", "Labels"), (None, None, *CLASSES)]:
        sheet.append(row)
    for number, ((text, _), labels) in enumerate(zip(tickets, LISTS, strict=True)):
        sheet.append([number, text, *bits(labels)])
    for cells in ("A1:A2", "B1:B2", "C1:E1"):
        sheet.merge_cells(cells)
    sheet.parent.save(tmp_path / "a.xlsx")
    assert labels_of(tmp_path / "a.xlsx") == LISTS
