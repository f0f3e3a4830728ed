"""`ship recall=`: the threshold that finds enough of one class, and what that costs."""

from math import ceil, floor, log
from typing import NamedTuple

import numpy as np

from pipeline.classifier.recall import RecallTarget
from pipeline.corpora.document import Corpus
from pipeline.corpora.files.labels.spelling import label_key
from pipeline.corpora.files.table import listing
from pipeline.errors import PipelineError
from pipeline.evaluation.coverage import MOST_THRESHOLDS, RISK, assured_share
from pipeline.evaluation.predictions import Predictions
from pipeline.report.charts import COLOURS, canvas, encoded
from pipeline.report.layout import Bold, Table
from pipeline.report.wording import percent, shortened

PICTURE = "recall.png"
USUAL_TARGETS = (0.8, 0.9, 0.95, 0.99)
ENOUGH_OF_CLASS = 2000  # held-out documents
UNCHANGED = 2.0  # a threshold that no probability reaches


class RecallPoint(NamedTuple):
    threshold: float
    recall: float
    precision: float
    share: float  # of all documents, that get the class
    assured: float  # the recall less a margin for the number of documents


class TradeOff(NamedTuple):
    of_class: str
    recall: float  # the target
    documents: int  # held out, of that class
    points: list[RecallPoint]  # from the model's own decisions to the lowest threshold

    @classmethod
    def measured(cls, said: Predictions, of_class: str, recall: float) -> "TradeOff":
        assert said.groups is not None
        column = said.classes.index(of_class)
        true, own, scores = (it[:, column] for it in (said.true, said.predicted, said.scores))
        missed, points = scores[true & ~own & (scores > 0)], []
        places = np.linspace(0, 1, MOST_THRESHOLDS)
        lowered = np.unique(np.quantile(missed, places, method="lower")) if len(missed) else missed
        for threshold in [UNCHANGED, *lowered[::-1].tolist()] if true.any() else ():
            given = own | (scores >= threshold)
            found, precision = given[true].mean(), (given & true).sum() / max(given.sum(), 1)
            assured = assured_share(given[true], said.groups[true])
            points.append(RecallPoint(threshold, found, precision, given.mean(), assured))
        return cls(of_class, recall, int(true.sum()), points)

    def point_for(self, recall: float) -> RecallPoint | None:
        return next((point for point in self.points if point.assured >= recall), None)

    @property
    def point(self) -> RecallPoint:
        """Refuses a target that is out of reach."""
        if point := self.point_for(self.recall):
            return point
        best = floor(1000 * max((point.assured for point in self.points), default=0)) / 1000
        raise PipelineError(
            f"Nothing was shipped: recall={self.recall:g} takes at least "
            f"{fewest_for(self.recall):,} unrelated documents of the class {self.of_class}, all "
            f"found, and {self.documents:,} were held out. They can promise {best:g} at most. "
            "Label more of that class, or ask for less."
        )

    @property
    def target(self) -> RecallTarget:
        return RecallTarget(self.of_class, self.recall, self.point.threshold)

    def in_words(self) -> str:
        own, point = self.points[0], self.point
        aim = f"To find {100 * self.recall:g}% of the class {self.of_class}"
        found = f"On held-out documents that finds {point.recall:.1%}"
        if point is own:
            return (
                f"{aim}, the model's own decisions are enough, so they stay as they are. {found}, "
                f"with a precision of {point.precision:.1%}."
            )
        return (
            f"{aim}, it gives that class from a probability of {point.threshold:.3g}. {found}, "
            f"which leaves a margin for luck, instead of {own.recall:.1%}. The class's precision "
            f"goes from {own.precision:.1%} to {point.precision:.1%}, and {point.share:.1%} of all "
            f"documents get it instead of {own.share:.1%}."
        )

    def table(self) -> Table:
        def cells(point: RecallPoint | None) -> list[str]:
            if not point:
                return ["can't be reached", "–", "–", "–"]
            threshold = "its own" if point is self.points[0] else f"{point.threshold:.3g}"
            return [*(percent(it, 1) for it in point[1:4]), threshold]

        rows = [["not set", *cells(self.points[0])]] if self.points else []
        for target in sorted({*USUAL_TARGETS, self.recall}):
            row = [f"{target:g}", *cells(self.point_for(target))]
            rows.append(list(map(Bold if target == self.recall else str, row)))
        title = (
            f"The class {self.of_class}, on {self.documents:,} of its documents that were held out"
        )
        header = ["recall=", "found, %", "precision, %", "given to, % of all", "threshold"]
        return Table(title, header, rows)

    def picture(self) -> bytes:
        recalls, precisions = 100 * np.array([point[1:3] for point in self.points]).T
        with canvas(6.5, 4) as figure:
            axes, shipped = figure.subplots(), 100 * np.array(self.point[1:3])
            axes.plot(recalls, precisions, color=COLOURS[0])
            axes.plot(recalls[0], precisions[0], "s", color=COLOURS[0], label="its own decisions")
            axes.plot(*shipped, "o", color=COLOURS[1], label="as shipped")
            axes.axvline(100 * self.recall, color="grey", linestyle=":", label="the promise")
            axes.set(xlabel="recall, %", ylabel="precision, %", ylim=(0, 102))
            axes.set_title(f"The class {shortened(self.of_class, 40)}, on held-out documents")
            axes.legend(loc="lower left")
            return encoded(figure, "png")


def fewest_for(recall: float) -> int:
    """Documents of the class, if every one of them is found."""
    return ceil(log(RISK) / log(recall))


def class_to_find(wanted: str | None, recall: float, training: Corpus) -> str:
    """Refuses a class that is unknown, or has too few documents."""
    meanings = training.class_list.meanings | {name: name for name in training.all_classes}
    name = {label_key(label): it for label, it in meanings.items()}.get(label_key(wanted or ""))
    if name is None:
        given = "recall needs of_class" if wanted is None else f"of_class={wanted} is no class"
        raise PipelineError(f"{given}. Name one of {listing(training.all_classes, 30)}.")
    if (size := _size(name, training)) < fewest_for(recall):
        raise PipelineError(
            f"recall={recall:g} takes at least {fewest_for(recall):,} labelled documents of "
            f"the class {name}, and there are {size:,}. Label more of them, or ask for less."
        )
    return name


def enough_to_hold_out(name: str, training: Corpus) -> int:
    return ceil(ENOUGH_OF_CLASS * len(training.documents) / _size(name, training))


def _size(name: str, training: Corpus) -> int:
    return sum(name in document.labels for document in training.documents)
