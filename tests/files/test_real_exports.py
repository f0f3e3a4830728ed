"""Labels, sides and headers as real tools write them. The files in samples/ are made up."""

import csv
import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.config.compose import Composer
from pipeline.config.plan import make_plan
from pipeline.corpora.files import read_files, stream_documents
from pipeline.errors import PipelineError

SAMPLES = Path(__file__).parent / "samples"
CLASSES = ["billing", "login", "shipping"]
WORDS = {
    "billing": {"charge", "fee", "invoice", "overcharged", "payment", "receipt", "refund"},
    "login": {"account", "code", "locked", "password", "reset", "signin", "username"},
    "shipping": {"address", "box", "courier", "delivery", "late", "parcel", "tracking"},
}
LISTS = [["billing"], ["login"], ["billing", "shipping"], ["shipping"]] * 3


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
    (job,) = make_plan(Composer(), ["data=files", f"data.path={SAMPLES / name}"]).jobs
    assert job.settings.choices.split == ("official" if tested else "holdout")


def test_the_other_samples(notes):
    assert read_files(SAMPLES / "reply-taken-as-text.csv").text_columns == ["content"]
    assert "label = intents" in notes(SAMPLES / "intents-not-offered.json")
    assert "'1.0' and '1' are kept as two" in notes(SAMPLES / "one-and-one-point-zero.csv")
    by_name = read_files(SAMPLES / "qualtrics-three-headers.csv", text="Q1", header=1)
    assert len(by_name.documents) == 24


@pytest.fixture
def save(write, tickets):
    """Write a record per ticket, whose fields are made from its list of labels."""

    def save(fields, suffix="jsonl"):
        records = [
            {"text": text} | fields(labels)
            for (text, _), labels in zip(tickets, LISTS, strict=True)
        ]
        if suffix == "csv":
            return write("a.csv", [list(records[0]), *(record.values() for record in records)])
        return write("a.jsonl", "\n".join(map(json.dumps, records)))

    return save


def labels_of(path, **settings):
    return [sorted(one.labels) for one in read_files(path, **settings).documents]


def bits(labels):
    return [int(name in labels) for name in CLASSES]


@pytest.mark.parametrize(
    "spell",
    [
        list,
        lambda row: [float(bit) for bit in row],
        lambda row: [bool(bit) for bit in row],
        lambda row: ",".join(map(str, row)),
        lambda row: " ".join(map(str, row)),
        lambda row: f"[{' '.join(f'{bit}.' for bit in row)}]",
        lambda row: f"[{', '.join(f'np.int64({bit})' for bit in row)}]",
        lambda row: f"array({row}, dtype=int8)",
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_vectors_however_printed(save, spell, suffix):
    positions = [[str(CLASSES.index(name)) for name in labels] for labels in LISTS]
    assert labels_of(save(lambda labels: {"labels": spell(bits(labels))}, suffix)) == positions

    def with_flags(labels):
        return {name: int(name in labels) for name in CLASSES[::-1]} | {
            "labels": spell(bits(labels))
        }

    assert labels_of(save(with_flags, suffix)) == LISTS


def test_lists_of_class_numbers_are_no_vectors_and_scores_are_no_labels(save):
    path = save(
        lambda labels: {
            "labels": [CLASSES.index(name) % 2 for name in labels[:1]] + [1] * (len(labels) - 1)
        }
    )
    assert labels_of(path)[:3] == [["0"], ["1"], ["0", "1"]]
    with pytest.raises(PipelineError, match="a score for each class"):
        read_files(save(lambda labels: {"labels": [0.1 + 0.7 * bit for bit in bits(labels)]}))


def response(value, status="submitted"):
    return {"value": value, "user_id": "u", "status": status}


@pytest.mark.parametrize(
    "fields",
    [
        lambda labels: {
            "labels": [{"id": 1, "name": name} for name in labels],
            "assignees": [{"name": labels[0]}],
        },
        lambda labels: {"labels": {"nodes": [{"name": name} for name in labels]}},
        lambda labels: {"labels": {"edges": [{"node": {"name": name}} for name in labels]}},
        lambda labels: {
            "cats": {name: float(name in labels) for name in CLASSES},
            "meta": {"from": len(labels)},
        },
        lambda labels: {"labels": {name: name in labels for name in CLASSES}},
        lambda labels: {
            "options": [{"id": "x"}],
            "accept": labels,
            "answer": "accept",
            "_view_id": labels[0],
        },
        lambda labels: {
            "responses": {"topic": [response(labels), response(["x"], "discarded")]},
            "suggestions": {"topic": {"value": "x"}},
        },
        lambda labels: {"label": [response(labels)], "label-suggestion": "x"},
        lambda labels: {
            "label.responses": [["x"], labels],
            "label.responses.status": ["draft", "submitted"],
            "label.suggestion": ["x"],
        },
        lambda labels: {"responses": [{"user_id": "u", "values": {"label": {"value": labels}}}]},
    ],
)
def test_nested_objects(save, fields):
    assert labels_of(save(fields)) == LISTS


@pytest.mark.parametrize(
    "cell",
    [
        lambda labels: json.dumps({"choices": labels}) if len(labels) > 1 else labels[0],
        lambda labels: json.dumps([{"name": name, "default": True} for name in labels]),
        lambda labels: repr([{"name": name, "url": None} for name in labels]),
        lambda labels: repr({name: name in labels for name in CLASSES}),
    ],
)
def test_objects_printed_in_a_cell(save, cell):
    assert labels_of(save(lambda labels: {"topic": cell(labels)}, "csv")) == LISTS


@pytest.mark.parametrize(
    "fields",
    [
        lambda labels: {"label": [{"label": labels[0], "start": 0, "end": 4}]},
        lambda labels: {"label": json.dumps([{"label": labels[0], "score": 0.9}])},
        lambda labels: {"label.responses": None, "label.suggestion": labels[0]},
    ],
)
def test_spans_and_a_models_guesses_are_no_labels(save, fields):
    with pytest.raises(PipelineError, match=r"spans or objects|no row has a label"):
        read_files(save(fields))


def test_with_one_label_accept_and_reject_are_the_classes(save):
    answer = {"billing": "accept", "login": "reject", "shipping": "ignore"}
    path = save(lambda labels: {"label": "REFUND", "answer": answer[labels[0]]})
    assert labels_of(path) == [["accept"], ["reject"], ["accept"]] * 3


def test_rows_of_several_annotators_are_votes(write, notes):
    votes = {"a": "xxy", "b": "y", "c": "xy"}
    rows = [(k, f"some text about {k}", who, v) for k in votes for who, v in enumerate(votes[k])]
    path = write("a.csv", [("id", "text", "annotator", "label"), *rows])
    assert labels_of(path) == [["x"], ["y"]]
    assert "left out, annotators disagree: 2" in notes(path)


def test_a_text_merged_over_its_labels_is_one_document(tmp_path, tickets):
    sheet = openpyxl.Workbook().active
    sheet.append(["Our tickets"])
    sheet.merge_cells("A1:B1")
    sheet.append(["text", "label"])
    for (text, _), labels in zip(tickets, LISTS, strict=True):
        for label in labels:
            sheet.append([text, label])
        sheet.merge_cells(f"A{sheet.max_row - len(labels) + 1}:A{sheet.max_row}")
    sheet.parent.save(tmp_path / "a.xlsx")
    assert labels_of(tmp_path / "a.xlsx") == LISTS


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


def test_argillas_csv_counts_votes(save):
    def fields(labels):
        states = ["submitted", "discarded", "submitted", "submitted"]
        return {"label.responses": [labels, ["x"], ["x"], labels], "label.responses.status": states}

    assert labels_of(save(fields, "csv")) == LISTS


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
