"""`audit`: every labelled document, with the likeliest wrong label first."""

from pathlib import Path
from typing import Any

import numpy as np

from pipeline.classifier.calibration import Calibration
from pipeline.corpora.answers import answer_cells
from pipeline.corpora.document import Corpus, column_cells, label_lists
from pipeline.errors import PipelineError
from pipeline.labelling.label_quality import chance_of_error, with_answers
from pipeline.models.base.scores import gives_probabilities
from pipeline.stages.restore import Refit, can_be_judged, refitted, run_behind
from pipeline.tracking.choosing import find_candidate
from pipeline.tracking.reading import existing_store
from pipeline.training.folds import Purpose
from pipeline.utils.csv_cells import labels_cell
from pipeline.utils.terminal import say


def audit(run: str | Path) -> dict[str, list[Any]]:
    """The columns of a table."""
    found = find_candidate(existing_store(), run_behind(run) or str(run)).run
    say(f"Checking the labels of {found.data_name} with {found.params['model']} ({found.id}).")
    with refitted(found, check=_check_labels) as refit:
        return suspects(refit)


def _check_labels(training: Corpus) -> None:
    if not can_be_judged(training):
        raise PipelineError(
            f"{len(training.documents):,} documents have a label, which is too few to audit. Label "
            "more, which `suggest` can choose."
        )
    if training.labelled_by:
        say(f"No person gave a label, so these are the answers in {training.labelled_by}.")


def suspects(refit: Refit) -> dict[str, list[Any]]:
    corpus, held = refit.training.corpus, refit.held_out(Purpose.AUDIT)
    calibration = Calibration(corpus.multilabel, gives_probabilities(refit.classifier.estimator))
    probabilities = calibration.fit(held.scores, held.true).probabilities(held.scores)
    probabilities, chosen = with_answers(
        corpus.subset(held.rows), held, probabilities, corpus.all_classes
    )

    # A document that no fold could hold out keeps its labels, and comes last.
    given = corpus.targets(corpus.all_classes)
    scores, suggested = np.zeros(len(given)), given.copy()
    scores[held.rows] = chance_of_error(held, probabilities, corpus.multilabel)
    suggested[held.rows] = chosen | (held.true & np.isnan(held.scores) & corpus.multilabel)
    disputed = (suggested != given).any(axis=1).sum()
    say(f"The model disagrees with the labels of {disputed:,} of {len(scores):,} documents.")

    order = np.argsort(-scores, kind="stable")
    documents = corpus.subset(order).documents
    table: dict[str, list[Any]] = {
        "id": [one.id for one in documents],
        "label": [labels_cell(sorted(one.labels)) for one in documents],
        "suggested": list(map(labels_cell, label_lists(suggested[order], corpus.all_classes))),
        "score": scores[order].tolist(),
        "text": [one.full_text for one in documents],
    }
    table |= column_cells(corpus.columns, documents, taken=table)
    return table | answer_cells(corpus.answer_columns, documents, taken=table)
