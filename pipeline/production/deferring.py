"""`defer_to`: how a model does together with the system that answers where it is unsure."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipeline.corpora.document import Corpus
from pipeline.corpora.files import names
from pipeline.corpora.files.table import listing
from pipeline.errors import PipelineError
from pipeline.evaluation.deferring import PairPoint, is_safe, pair_points, paired
from pipeline.evaluation.drift import Bounded, bounded_scores
from pipeline.evaluation.predictions import Predictions
from pipeline.report import findings


class Deferral(NamedTuple):
    """From the held-out documents that have an answer in the column."""

    column: str
    documents: int
    points: list[PairPoint]

    @property
    def safe_points(self) -> list[PairPoint]:
        return [point for point in self.points if is_safe(point, self.documents)]

    @property
    def alone(self) -> float:
        return self.points[0].score - self.points[0].gain


class PairCheck(NamedTuple):
    """On labelled documents that decided nothing."""

    score: Bounded
    documents: int
    compared: PairPoint | None  # on those that the other system answered, if it did not only help
    answered: int

    def sentence(self, column: str, metric: str) -> str:
        return findings.pair_finding(column, metric, *self)


def column_to_defer_to(wanted: str, columns: list[str]) -> str:
    if found := names.match(wanted, columns):
        return found
    known = f"The run's are {listing(columns)}." if columns else "The run has none."
    raise PipelineError(
        f"defer_to={wanted} must be a column of data.answers. {known} Run the sweep again with it."
    )


def measure_deferral(
    column: str, documents: Corpus, said: Predictions, confidence: np.ndarray, metric: str
) -> Deferral:
    theirs, rows = _their_answers(column, documents, said)
    if not len(rows):
        raise PipelineError(
            f"No labelled training document has an answer in {column}, so nothing shows when to "
            "defer to it. Add its answers to the labelled rows."
        )
    points = pair_points(said.rows(rows), theirs.rows(rows), confidence[rows], metric)
    return Deferral(column, len(rows), points)


def check_pair(
    column: str, documents: Corpus, said: Predictions, accepted: np.ndarray, metric: str
) -> PairCheck | None:
    """None without answers. In production, only the documents that were deferred have one."""
    theirs, answered = _their_answers(column, documents, said)
    is_complete = np.isin(np.flatnonzero(~accepted), answered).all()
    if not len(rows := np.arange(len(accepted)) if is_complete else answered):
        return None
    score = bounded_scores(paired(said, theirs, accepted).rows(rows), [metric])[metric]
    compared = None
    if accepted[answered].any():
        both = said.rows(answered), theirs.rows(answered)
        compared = pair_points(*both, accepted[answered].astype(float), metric)[-1]
    return PairCheck(score, len(rows), compared, len(answered))


def _their_answers(
    column: str, documents: Corpus, said: Predictions
) -> tuple[Predictions, np.ndarray]:
    """And the rows that have one."""
    given = documents.answers(documents.answer_columns.index(column), said.classes)
    theirs = replace(said, predicted=given.chosen, invalid=~given.is_valid)
    return theirs, np.flatnonzero(given.is_given)
