"""What an evaluation found of its whole input, labelled or not, and of each part of it."""

from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.evaluation.metrics import metric_name
from pipeline.utils.disk import check_format, read_json, write_json

FILE, FORMAT_VERSION = "batch.json", 3


class Method(StrEnum):
    """Where the shares come from."""

    LABELS = "labels"  # every document has one
    SAMPLE = "sample"  # prediction-powered inference
    CORRECTED = "corrected"  # for the model's confusions
    COUNTED = "counted"  # the model's answers, with no interval


class NewWord(NamedTuple):
    word: str
    share: float  # of the texts that hold it
    before: float


class Drift(NamedTuple):
    signs: list[str]  # in words; none if the texts did not drift
    words: list[NewWord]
    examples: list[str]


@dataclass(frozen=True)
class Part:
    name: str
    documents: int
    labelled: int
    method: Method
    shares: dict[str, list[float]]  # each class's estimate, then any ends of its interval
    counted: dict[str, float]
    drift: Drift | None  # None for a model that kept no profile of its texts
    bias: str = ""  # in what the labelled documents differ from the rest, if they plainly do
    to_label: int = 0  # for intervals, where none is claimed
    accepted: float | None = None
    score: list[float] = field(default_factory=list)  # with its interval, on the labelled documents

    @property
    def has_drifted(self) -> bool:
        return bool(self.drift and self.drift.signs)

    @property
    def drift_tag(self) -> str:
        return "yes" if self.has_drifted else "no" if self.drift else "unknown"

    def metrics(self) -> dict[str, float]:
        metrics = {
            f"{kind}/{metric_name(name)}": value
            for name, values in self.shares.items()
            for kind, value in zip(("share", "share_low", "share_high"), values, strict=False)
        }
        metrics["documents"] = self.documents
        return metrics if self.accepted is None else metrics | {"coverage": self.accepted}


@dataclass(frozen=True)
class Batch:
    model: str
    whole: Part
    parts: list[Part]
    by: str
    is_over_time: bool
    metric: str
    training_shares: dict[str, float]
    expected_accepted: float | None
    findings: list[str] = field(default_factory=list)  # all of the evaluation's, in words

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, {"format_version": FORMAT_VERSION} | asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Batch":
        def part(values: dict[str, Any]) -> Part:
            if drift := values["drift"]:
                drift = Drift(drift[0], [NewWord(*word) for word in drift[1]], drift[2])
            values.update(method=Method(values["method"]), drift=drift)
            return Part(**values)

        check_format(values := read_json(path), FORMAT_VERSION, path)
        del values["format_version"]
        parts = {"whole": part(values["whole"]), "parts": list(map(part, values["parts"]))}
        return cls(**values | parts)
