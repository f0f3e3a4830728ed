"""`audit`: every labelled document, with the likeliest wrong label first."""

from pathlib import Path
from typing import Any

import numpy as np

from pipeline.classifier.calibration import Calibration
from pipeline.corpora.document import label_lists
from pipeline.labelling.label_quality import chance_of_error
from pipeline.models.base.scores import gives_probabilities
from pipeline.stages.restore import Refit, refitted, run_behind
from pipeline.tracking.choosing import find_candidate
from pipeline.tracking.reading import existing_store
from pipeline.training.folds import Purpose
from pipeline.utils.csv_cells import labels_cell
from pipeline.utils.terminal import say


def audit(run: str | Path) -> dict[str, list[Any]]:
    """The columns of a table."""
    found = find_candidate(existing_store(), run_behind(run) or str(run)).run
    say(f"Checking the labels of {found.data_name} with {found.params['model']} ({found.id}).")
    with refitted(found) as refit:
        return suspects(refit)


def suspects(refit: Refit) -> dict[str, list[Any]]:
    corpus, held = refit.training.corpus, refit.held_out(Purpose.AUDIT)
    calibration = Calibration(corpus.multilabel, gives_probabilities(refit.classifier.estimator))
    probabilities = calibration.fit(held.scores, held.true).probabilities(held.scores)

    # A document that no fold could hold out keeps its labels, and comes last.
    scores, suggested = np.zeros(len(corpus.documents)), corpus.targets()
    scores[held.rows] = chance_of_error(held, probabilities, corpus.multilabel)
    suggested[held.rows] = held.chosen | (held.true & np.isnan(held.scores) & corpus.multilabel)
    disputed = (suggested != corpus.targets()).any(axis=1).sum()
    say(f"The model disagrees with the labels of {disputed:,} of {len(scores):,} documents.")

    order = np.argsort(-scores, kind="stable")
    documents = corpus.subset(order).documents
    return {
        "id": [one.id for one in documents],
        "label": [labels_cell(sorted(one.labels)) for one in documents],
        "suggested": list(map(labels_cell, label_lists(suggested[order], corpus.classes))),
        "score": scores[order].tolist(),
        "text": [one.full_text for one in documents],
    }
