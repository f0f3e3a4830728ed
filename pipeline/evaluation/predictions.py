"""What a model said about each test document: the record that all later analysis reads."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.corpora.document import Corpus, label_lists, label_matrix
from pipeline.splitting.groups import equal_keys, group_sizes, joined
from pipeline.splitting.near_copies import near_copies
from pipeline.utils.csv_cells import csv_writer, labels_cell
from pipeline.utils.disk import check_format
from pipeline.utils.terminal import printable

FORMAT_VERSION = 2
EXCERPT_LENGTH = 400
MOST_WITH_ONE_OPENING = 10


@dataclass(frozen=True)
class Predictions:
    ids: list[str]  # `split=per_category` repeats an id
    classes: list[str]
    true: np.ndarray  # bool, (documents, classes)
    predicted: np.ndarray  # bool, (documents, classes)
    scores: np.ndarray  # (documents, classes); NaN for a class with no training documents
    texts: list[str]  # the opening of each, enough to show a mistake
    multilabel: bool
    probabilities: bool  # whether scores are probabilities or signed margins
    groups: np.ndarray | None = None  # equal for copies, near-copies and one group's documents
    invalid: np.ndarray | None = None  # of another system: the answers that name no class
    parents: dict[str, str] = field(default_factory=dict)  # by class

    @classmethod
    def of(
        cls,
        corpus: Corpus,
        known: list[str],
        scores: np.ndarray,
        chosen: np.ndarray,
        probabilities: bool,
        groups: np.ndarray,
    ) -> "Predictions":
        """From the answers of a model of the classes `known`. The documents may have others too."""
        classes = sorted({*known, *corpus.all_classes})
        true, columns = corpus.targets(classes), np.isin(np.array(classes, object), known)
        all_scores, predicted = np.full(true.shape, np.nan), np.zeros_like(true)
        all_scores[:, columns], predicted[:, columns] = scores, chosen
        ids, multilabel = [document.id for document in corpus.documents], corpus.multilabel
        return cls(
            ids,
            classes,
            true,
            predicted,
            all_scores,
            corpus.texts,
            multilabel,
            probabilities,
            groups,
            parents=corpus.class_list.parents,
        )

    @classmethod
    def joined(cls, parts: Sequence["Predictions"]) -> "Predictions":
        """Of one model on several folds. Their groups are numbered throughout the corpus."""
        classes = list(dict.fromkeys(name for part in parts for name in part.classes))

        def stacked(field: str, missing: object) -> np.ndarray:
            rows = []
            for part in parts:
                own = getattr(part, field)
                rows.append(np.full((len(own), len(classes)), missing, own.dtype))
                rows[-1][:, [*map(classes.index, part.classes)]] = own
            return np.vstack(rows)

        def if_all_have(field: str) -> np.ndarray | None:
            found = [getattr(part, field) for part in parts]
            return None if any(it is None for it in found) else np.concatenate(found)

        return replace(
            parts[0],
            ids=[name for part in parts for name in part.ids],
            classes=classes,
            true=stacked("true", False),
            predicted=stacked("predicted", False),
            scores=stacked("scores", np.nan),
            texts=[text for part in parts for text in part.texts],
            groups=if_all_have("groups"),
            invalid=if_all_have("invalid"),
        )

    @property
    def right(self) -> np.ndarray:
        """Which documents have all their labels and no others."""
        right = (self.true == self.predicted).all(axis=1)
        return right if self.invalid is None else right & ~self.invalid

    def by_parent(self) -> "Predictions":
        """One level up, without scores. A class that has no parent is its own."""
        above = [[self.parents.get(name, name)] for name in self.classes]
        parents = sorted({name for (name,) in above})
        members = label_matrix(above, parents).astype(np.float32)
        true, predicted = (side @ members > 0 for side in (self.true, self.predicted))
        return replace(
            self,
            classes=parents,
            true=true,
            predicted=predicted,
            scores=predicted.astype(float),
            probabilities=False,
            parents={},
        )

    def rows(self, rows: np.ndarray) -> "Predictions":
        return replace(
            self,
            ids=[self.ids[row] for row in rows],
            true=self.true[rows],
            predicted=self.predicted[rows],
            scores=self.scores[rows],
            texts=[self.texts[row] for row in rows],
            groups=None if self.groups is None else self.groups[rows],
            invalid=None if self.invalid is None else self.invalid[rows],
        )

    def units(self) -> np.ndarray:
        """For each id in sorted order, the number of the unit that it is resampled with."""
        _, first = np.unique(self.ids, return_index=True)
        groups = self._groups_by_opening() if self.groups is None else self.groups
        return equal_keys(map(str, joined(groups, equal_keys(self.ids))[first].tolist()))

    def _groups_by_opening(self) -> np.ndarray:
        """Format 1 has no groups. Many long texts that open alike share only a header."""
        groups = near_copies(self.texts)
        is_cut = np.array([len(text) == EXCERPT_LENGTH for text in self.texts])
        has_header = is_cut & (group_sizes(groups) > MOST_WITH_ONE_OPENING)
        return np.where(has_header, -1 - np.arange(len(groups)), groups)

    def save(self, path: Path) -> None:
        names = pa.list_(pa.string())
        columns = {
            "id": self.ids,
            "true": pa.array(label_lists(self.true, self.classes), names),
            "predicted": pa.array(label_lists(self.predicted, self.classes), names),
            **{f"score/{name}": self.scores[:, k] for k, name in enumerate(self.classes)},
            "text": [text[:EXCERPT_LENGTH] for text in self.texts],
            **({} if self.groups is None else {"group": self.groups}),
            **({} if self.invalid is None else {"invalid": self.invalid}),
        }
        header = {
            "format_version": FORMAT_VERSION,
            "classes": self.classes,
            "multilabel": self.multilabel,
            "probabilities": self.probabilities,
            **({"parents": self.parents} if self.parents else {}),
        }
        table = pa.table(columns, metadata={"topicbench": json.dumps(header)})
        pq.write_table(table, path, write_page_checksum=True)

    def save_csv(self, path: Path) -> None:
        """For people. `score` is that of the predicted class, or the highest if there is none."""
        true = label_lists(self.true, self.classes)
        shown = self.predicted | ~self.predicted.any(axis=1, keepdims=True)
        predicted = label_lists(self.predicted, self.classes)
        scores = np.where(shown, self.scores, np.nan)
        best = np.fmax.reduce(scores, axis=1).tolist()
        with path.open("w", encoding="utf-8", newline="") as file:
            write_row = csv_writer(file)
            write_row(["id", "true", "predicted", "right", "score", "text"])
            for row, is_right in enumerate(self.right.tolist()):
                labels = labels_cell(true[row]), labels_cell(predicted[row])
                score = "" if np.isnan(best[row]) else round(best[row], 4)
                text = printable(" ".join(self.texts[row][:EXCERPT_LENGTH].split()))
                write_row([self.ids[row], *labels, "yes" if is_right else "no", score, text])

    @classmethod
    def load(cls, path: Path) -> "Predictions":
        table = pq.ParquetFile(path, page_checksum_verification=True).read()
        header = json.loads(table.schema.metadata[b"topicbench"])
        check_format(header, FORMAT_VERSION, path)
        classes = header["classes"]
        return cls(
            ids=table["id"].to_pylist(),
            classes=classes,
            true=label_matrix(table["true"].to_pylist(), classes),
            predicted=label_matrix(table["predicted"].to_pylist(), classes),
            scores=np.column_stack([table[f"score/{name}"].to_numpy() for name in classes]),
            texts=table["text"].to_pylist(),
            multilabel=header["multilabel"],
            probabilities=header["probabilities"],
            groups=table["group"].to_numpy() if "group" in table.column_names else None,
            invalid=table["invalid"].to_numpy() if "invalid" in table.column_names else None,
            parents=header.get("parents", {}),
        )
