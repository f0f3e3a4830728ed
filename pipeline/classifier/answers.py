"""What a model says about some documents, as `predict`, Python and serving all give it."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import label_lists

if TYPE_CHECKING:
    from pandas import DataFrame


class Answers(NamedTuple):
    classes: list[str]
    scores: np.ndarray  # (documents, classes)
    chosen: np.ndarray  # bool, (documents, classes)
    # Only from a model that abstains.
    confidence: np.ndarray | None = None
    accepted: np.ndarray | None = None
    listed: ClassList | None = None

    @property
    def labels(self) -> list[list[str]]:
        return label_lists(self.chosen, self.classes)

    @property
    def parents(self) -> list[list[str]] | None:
        """Of each document's labels, if the classes have any."""
        if not (self.listed and self.listed.parents):
            return None
        return list(map(self.listed.parents_of, self.labels))

    @property
    def verdicts(self) -> dict[str, np.ndarray]:
        """The columns that abstaining adds."""
        if self.confidence is None or self.accepted is None:
            return {}
        return {"confidence": self.confidence, "accepted": self.accepted}

    def table(self, index: Any = None, ids: list[Any] | None = None) -> "DataFrame":
        from pandas import DataFrame, Series

        table = DataFrame(self.scores, index, [f"score/{name}" for name in self.classes])
        table.insert(0, "labels", self.labels)
        if (parents := self.parents) is not None:
            table.insert(1, "parents", parents)
        if ids is not None:
            # With one missing, pandas would make floats of whole numbers.
            table.insert(0, "id", Series(ids, dtype=object if None in ids else None).array)
        return table.assign(**self.verdicts)
