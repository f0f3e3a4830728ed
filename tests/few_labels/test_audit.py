from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.classifier.held_out import HeldOut
from pipeline.production.audit import chance_of_error
from tests.support import KEYWORD, command, tickets, write_tickets

SPOILED = range(5, 200, 20)


def write_spoiled(multilabel):
    rows = tickets(200, multilabel)
    right = {f"t{at}": "|".join(rows[at][1]) for at in SPOILED}
    for at in SPOILED:
        text, labels = rows[at]
        other = next(label for label in KEYWORD if label not in labels)
        rows[at] = text, labels[:1] if len(labels) > 1 else [other, *labels * multilabel]
    write_tickets("tickets.csv", rows)
    return right


@pytest.mark.parametrize(
    ("model", "multilabel"), [("svm", False), ("svm", True), ("naive_bayes", False)]
)
def test_planted_mistakes_come_first_with_their_right_labels(project, model, multilabel):
    right = write_spoiled(multilabel)
    pipeline.run("data.path=tickets.csv", data="files", model=[model, "majority"])
    found = pipeline.audit()
    assert dict(zip(found.id[:10], found.suggested[:10], strict=True)) == right
    assert sorted(found.id) == sorted(f"t{at}" for at in range(200))
    assert found.score.is_monotonic_decreasing
    assert found.score.between(0, 1).all()


def test_the_command_covers_every_document_of_a_time_split_and_changes_nothing(project):
    write_spoiled(False)
    table = pd.read_csv("tickets.csv").assign(day=range(200))
    table.loc[5, "text"] = f"=SUM(A1) {table.text[5]}"
    table.to_csv("tickets.csv", index=False)
    before = Path("tickets.csv").read_bytes()
    pipeline.run("data.path=tickets.csv", "data.time=day", data="files", model="svm", split="time")
    command("audit", "output=suspects.csv")
    found = pd.read_csv("suspects.csv")
    assert list(found) == ["id", "label", "suggested", "score", "text"]
    assert set(found.id[:10]) == {f"t{at}" for at in SPOILED}
    assert found.set_index("id").label.to_dict() == table.set_index("id").label.to_dict()
    assert found.set_index("id").text["t5"].startswith("'=SUM")
    assert command("audit", "output=tickets.csv", check=False).returncode == 1
    assert Path("tickets.csv").read_bytes() == before


def test_the_score_is_one_minus_the_probability_of_the_given_labels():
    probabilities = np.array([[0.7, 0.3, 0], [0.6, 0.4, 0]])
    scores = np.where([True, True, False], probabilities, np.nan)
    held = HeldOut(np.arange(2), np.eye(3, dtype=bool)[[1, 2]], scores, scores > 0.5)
    assert chance_of_error(held, probabilities, False) == pytest.approx([0.7, 0.6])
    assert chance_of_error(held, probabilities, True) == pytest.approx([1 - 0.09, 1 - 0.24])
