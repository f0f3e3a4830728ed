from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import pipeline
from pipeline.labelling.label_quality import chance_of_error
from pipeline.training.folds import HeldOut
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


def test_with_several_labels_the_score_is_one_minus_their_probability():
    probabilities = np.array([[0.7, 0.3, 0], [0.6, 0.4, 0]])
    scores = np.where([True, True, False], probabilities, np.nan)
    held = HeldOut(np.arange(2), np.eye(3, dtype=bool)[[1, 2]], scores, scores > 0.5, None)
    assert chance_of_error(held, probabilities, True) == pytest.approx([1 - 0.09, 1 - 0.24])


def test_an_absurd_label_comes_before_an_equally_unlikely_near_miss():
    random, y = np.random.default_rng(0), np.arange(600) % 12
    related = np.arange(12) // 3 == y[:, None] // 3
    logits = 2 * related + 4 * np.eye(12)[y] + random.normal(0, 0.7, (600, 12))
    logits[:2] = 2 * related[0] + 4 * np.eye(12)[0]
    given = np.r_[1, 7, y[2:100] // 3 * 3 + (y[2:100] + 1) % 3, y[100:]]  # and 98 near misses
    logits[range(100), given[:100]] = 0
    probabilities = softmax(logits, axis=1)
    held = HeldOut(np.arange(600), np.eye(12, dtype=bool)[given], logits, logits > 4, None)
    scores = chance_of_error(held, probabilities, False)
    assert scores.argmax() == 1
    assert scores[0] > np.quantile(scores[100:], 0.95)


def test_two_classes_and_a_class_of_one_document(project):
    rows = [row for row in tickets(90) if row[1] != ["login"]]
    rows[0] = rows[0][0], ["billing" if rows[0][1] == ["shipping"] else "shipping"]
    write_tickets("tickets.csv", [*rows, ("invoice, once more please", ["biling"])])
    pipeline.run("data.path=tickets.csv", data="files", model="svm")
    assert set(pipeline.audit().id[:2]) == {"t0", f"t{len(rows)}"}
