import numpy as np
from sklearn.metrics import confusion_matrix

from benchmarks.made_up_runs import Task
from pipeline.evaluation.predictions import Predictions
from pipeline.report.mistakes import MOST_CLASSES, confident_mistakes, confusion


def multilabel_predictions():
    true = np.array([[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]], dtype=bool)
    scores = np.array([[0.4, 0.7], [0.9, 0.01], [0.8, 0.9], [0.1, 0.1], [0.9, 0.01]])
    scores = np.column_stack([scores, np.full(5, np.nan)])
    ids = ["swapped", "missed", "extra", "untrained", "missed"]
    return Predictions(ids, list("abc"), true, scores > 0.5, scores, ids, True, True)


def test_single_label_confusion_is_scikit_learns(random):
    said = Task(random, 600, [f"c{k}" for k in range(25)]).answers()
    expected = confusion_matrix(said.true.argmax(axis=1), said.predicted.argmax(axis=1))
    found = confusion(said)
    kept = [said.classes.index(name) for name in found.classes]
    assert (len(kept), found.left_out) == (MOST_CLASSES, 5)
    assert (found.counts[:-1, :-1] == expected[np.ix_(kept, kept)]).all()
    assert (found.counts[:-1].sum(axis=1) == expected.sum(axis=1)[kept]).all()
    assert (found.counts[:, :-1].sum(axis=0) == expected.sum(axis=0)[kept]).all()
    assert found.counts.sum() - found.counts[:-1, :-1].trace() == 600 - expected.trace()


def test_multilabel_confusion_counts_lone_mistakes_against_none():
    assert confusion(multilabel_predictions()).counts.tolist() == [
        [2, 1, 0, 0],
        [0, 1, 0, 2],
        [0, 0, 0, 1],
        [1, 0, 0, 0],
    ]


def test_mistakes_come_surest_first_and_once_per_document():
    found = confident_mistakes(multilabel_predictions(), 9)
    assert [(mistake.id, mistake.wrong_about) for mistake in found] == [
        ("missed", "b"),
        ("extra", "a"),
        ("swapped", "b"),
        ("untrained", "c"),
    ]


def test_single_label_mistakes_are_ranked_by_the_lead_over_the_true_class(random):
    said = Task(random).answers()
    lead = said.scores.max(axis=1) - said.scores[said.true]
    expected = [said.ids[row] for row in np.argsort(-lead)[:5]]
    assert [mistake.id for mistake in confident_mistakes(said, 5)] == expected
