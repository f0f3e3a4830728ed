"""Stage 3: the split, then a vocabulary and weights from the training side alone."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy import sparse

from pipeline.config.settings import Settings
from pipeline.corpora.check import check_data, overlaps
from pipeline.corpora.document import Corpus, Document
from pipeline.corpora.pool import anonymous, apart_from
from pipeline.persistence.state import save_state
from pipeline.splitting.groups import group_sizes, joined
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus, read_unlabelled
from pipeline.stages.sides import narrowed, whole_split
from pipeline.stages.tokenize import read_counts
from pipeline.training.dataset import Dataset, raw_input
from pipeline.utils.disk import read_json, write_json


def tfidf(settings: Settings, folders: Folders, out: Path) -> None:
    dataset = Dataset(read_corpus(folders.download), read_counts(folders.tokenize))
    whole = whole_split(settings, dataset.corpus)
    undivided = {"on_neither_side": len(dataset.corpus.documents) - len(np.union1d(*whole))}
    groups = dataset.corpus.groups()
    split, unlabelled = narrowed(settings, dataset.corpus, whole, groups)
    scored = dataset.corpus.subset(np.union1d(whole.test, split.test)).documents
    waiting = read_unlabelled(folders.download)
    never_labelled = apart_from(scored, waiting, settings.split.by_time)
    pool = {"unlabelled": unlabelled, "never_labelled": never_labelled}
    np.savez(out / "split.npz", allow_pickle=False, **split._asdict(), **pool)
    near = np.load(folders.tokenize / "near_copies.npy")
    alike = joined(groups, near)
    straddling = group_sizes(alike) / group_sizes(groups)
    np.savez(out / "test_groups.npz", groups=alike[split.test], straddling=straddling[split.test])

    featurizer = dataset.rows(split.train).fit_featurizer(settings.features)
    save_state(featurizer, out / "featurizer")
    if featurizer:
        matrix = featurizer.transform(dataset.counts)
        for side, rows in split._asdict().items():
            sparse.save_npz(out / f"{side}.npz", matrix[rows], compressed=False)

    without_terms = 0 if dataset.corpus.numeric else (dataset.counts.matrix.sum(axis=1) == 0).sum()
    check = check_data(dataset.corpus, split, int(without_terms))
    check |= overlaps(
        dataset.corpus, split, near, read_json(folders.download / "likely_groups.json")
    )
    if waiting:
        check |= {"unlabelled": len(waiting), "unlabelled_in_pool": len(never_labelled)}
    write_json(out / "data_check.json", check | undivided)


def read_rows(folder: Path, side: Literal["train", "test"]) -> np.ndarray:
    with np.load(folder / "split.npz") as rows:
        return rows[side]


def read_pool(folders: Folders) -> list[Document]:
    """The documents whose labels the split hides, and those that have none."""
    with np.load(folders.tfidf / "split.npz") as rows:
        hidden = read_corpus(folders.download, rows["unlabelled"]).documents
        return anonymous(hidden + read_unlabelled(folders.download, rows["never_labelled"]))


def read_test_groups(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each test row's group, near-copies included, and by what factor they enlarge it."""
    with np.load(folder / "test_groups.npz") as arrays:
        return arrays["groups"], arrays["straddling"]


def read_side(folders: Folders, side: Literal["train", "test"]) -> tuple[Corpus, Any]:
    """One side's documents, and the model's input for them."""
    corpus = read_corpus(folders.download, read_rows(folders.tfidf, side))
    matrix = folders.tfidf / f"{side}.npz"
    return corpus, sparse.load_npz(matrix) if matrix.exists() else raw_input(corpus)
