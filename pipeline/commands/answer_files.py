"""A model's answers as CSV or JSON lines, a batch at a time."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np
import orjson

from pipeline.classifier.answers import Answers
from pipeline.classifier.classifier import Classifier
from pipeline.utils.csv_cells import csv_cell, labels_cell
from pipeline.utils.terminal import printable


@dataclass(frozen=True)
class AnswerFile:
    file: TextIO
    classifier: Classifier
    top: int | None
    with_text: bool
    explain: bool

    def write_csv_header(self) -> None:
        classes = self.classifier.classes
        if self.top:
            places = range(1, min(self.top, len(classes)) + 1)
            scores = [f"{kind}_{place}" for place in places for kind in ("class", "score")]
        else:
            scores = [f"score/{name}" for name in classes]
        names = ["id", "text"] if self.with_text else ["id"]
        names += ["labels", "parents"] if self.classifier.class_list.parents else ["labels"]
        names += scores
        if self.explain:
            names.append("explanation")
        if self.classifier.abstention:
            names += ["confidence", "accepted"]
        self.file.write(",".join(self._cells(names)) + "\r\n")

    def write_csv(self, ids: list[str], texts: list[str], answers: Answers) -> None:
        columns = [self._cells(ids)]
        if self.with_text:
            columns.append(self._cells(texts))
        columns.append(self._cells(map(labels_cell, answers.labels)))
        if (parents := answers.parents) is not None:
            columns.append(self._cells(map(labels_cell, parents)))
        if self.top:
            names = self._cells(answers.classes)
            for best in self._best(answers).T:
                columns.append([names[number] for number in best.tolist()])
                columns.append(_numbers(answers.scores[np.arange(len(best)), best]))
        else:
            columns.append(_numbers(answers.scores))
        if self.explain:
            columns.append(self._cells(map(_in_words, map(self.classifier.explain, texts))))
        columns += map(_numbers, answers.verdicts.values())
        self.file.write("\r\n".join(map(",".join, zip(*columns, strict=True))) + "\r\n")

    def write_json_lines(self, ids: list[str], texts: list[str], answers: Answers) -> None:
        columns: dict[str, Iterable[Any]] = {"id": ids}
        if self.with_text:
            columns["text"] = texts
        columns["labels"] = answers.labels
        if (parents := answers.parents) is not None:
            columns["parents"] = parents
        columns["scores"] = self._named_scores(answers)
        if self.explain:
            columns["explanation"] = map(self.classifier.explain, texts)
        columns |= {name: values.tolist() for name, values in answers.verdicts.items()}
        for row in zip(*columns.values(), strict=True):
            self.file.write(json.dumps(dict(zip(columns, row, strict=True))) + "\n")

    def _cells(self, texts: Iterable[str]) -> list[str]:
        return list(map(csv_cell, map(printable, texts) if self.file.isatty() else texts))

    def _best(self, answers: Answers) -> np.ndarray:
        return np.argsort(-answers.scores, axis=1, kind="stable")[:, : self.top]

    def _named_scores(self, answers: Answers) -> Iterator[dict[str, float]]:
        names, rows = answers.classes, answers.scores.tolist()
        if not self.top:
            return (dict(zip(names, row, strict=True)) for row in rows)
        ranked = zip(rows, self._best(answers).tolist(), strict=True)
        return ({names[number]: row[number] for number in best} for row, best in ranked)


def _numbers(values: np.ndarray) -> list[str]:
    """Each row's values with commas between them, exactly and many times faster than `repr`."""
    rows = np.ascontiguousarray(values.reshape(len(values), -1))
    text = orjson.dumps(rows, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[2:-2].replace("null", "nan").split("],[")


def _in_words(explanation: dict[str, list[tuple[str, float]]]) -> str:
    return " | ".join(
        f"{label}: {', '.join(term for term, _ in terms)}" for label, terms in explanation.items()
    )
