"""Stage 3: the split, then a vocabulary and weights from the training side alone."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy import sparse

from pipeline.classifier.dataset import Dataset, raw_input
from pipeline.classifier.state import save_state
from pipeline.config.settings import Settings
from pipeline.config.targets import locate
from pipeline.corpora.check import check_data
from pipeline.corpora.document import Corpus
from pipeline.corpora.splits import VALIDATION_SHARE, Split, within_training
from pipeline.disk import write_json
from pipeline.errors import PipelineError
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus
from pipeline.stages.tokenize import read_counts


def tfidf(settings: Settings, folders: Folders, out: Path) -> None:
    dataset = Dataset(read_corpus(folders.download), read_counts(folders.tokenize))
    split, unlabelled = _split(settings, dataset.corpus)
    np.savez(out / "split.npz", train=split.train, test=split.test, unlabelled=unlabelled)

    featurizer = dataset.rows(split.train).fit_featurizer(settings.features)
    save_state(featurizer, out / "featurizer")
    if featurizer:
        matrix = featurizer.transform(dataset.counts)
        for side, rows in split._asdict().items():
            sparse.save_npz(out / f"{side}.npz", matrix[rows], compressed=False)

    without_terms = 0 if dataset.corpus.numeric else (dataset.counts.matrix.sum(axis=1) == 0).sum()
    write_json(out / "data_check.json", check_data(dataset.corpus, split, int(without_terms)))


def read_rows(folder: Path, side: Literal["train", "test", "unlabelled"]) -> np.ndarray:
    with np.load(folder / "split.npz") as rows:
        return rows[side]


def read_side(folders: Folders, side: Literal["train", "test"]) -> tuple[Corpus, Any]:
    """One side's documents, and the model's input for them."""
    corpus = read_corpus(folders.download, read_rows(folders.tfidf, side))
    matrix = folders.tfidf / f"{side}.npz"
    return corpus, sparse.load_npz(matrix) if matrix.exists() else raw_input(corpus)


def _split(settings: Settings, corpus: Corpus) -> tuple[Split, np.ndarray]:
    """The split, and the rows that `train_size` leaves out, less any copy of a scored text."""
    wanted = settings.split
    arguments = wanted.model_dump(exclude_none=True, exclude={"target", "train_size", "validation"})
    split = locate(wanted.target)(corpus, **arguments)
    scored, unlabelled = split.test, split.train[:0]
    if wanted.validation and len(split.train):
        split = within_training(corpus, split, VALIDATION_SHARE, wanted.seed or 0)
    if wanted.train_size and wanted.train_size < len(split.train):
        unused = 1 - wanted.train_size / len(split.train)
        kept, left_out = within_training(corpus, split, unused, settings.sample_seed or 0)
        split, groups = Split(kept, split.test), corpus.groups()
        unlabelled = np.unique(left_out[~np.isin(groups[left_out], groups[scored])])
    if not len(split.train) or not len(split.test):
        raise PipelineError(
            f"split={settings.choices.split} leaves {len(split.train)} documents to train on and "
            f"{len(split.test)} to test on. Add documents, or choose another split."
        )
    return split, unlabelled
