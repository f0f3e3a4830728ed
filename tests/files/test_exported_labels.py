"""Labels as tools export them: vectors, objects and votes."""

import json

import openpyxl
import pytest

from pipeline.corpora.files import read_files
from pipeline.errors import PipelineError
from tests.files.exports import CLASSES, LISTS, bits, labels_of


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


def test_argillas_csv_counts_votes(save):
    def fields(labels):
        states = ["submitted", "discarded", "submitted", "submitted"]
        return {"label.responses": [labels, ["x"], ["x"], labels], "label.responses.status": states}

    assert labels_of(save(fields, "csv")) == LISTS
