"""Stage 3: a vocabulary and weights from the training side alone, and a check of both sides."""

from pathlib import Path

import numpy as np
from scipy import sparse

from pipeline.config.settings import Settings
from pipeline.corpora.check import check_data, overlaps, untested_check
from pipeline.persistence.state import load_state, save_state
from pipeline.splitting.folds import Split
from pipeline.splitting.groups import group_sizes
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus
from pipeline.stages.split import read_side, read_sides
from pipeline.stages.tokenize import read_counts, read_near_copies
from pipeline.training.dataset import Dataset, Features
from pipeline.utils.disk import read_json, write_json


def tfidf(settings: Settings, folders: Folders, out: Path) -> None:
    corpus, sides = read_corpus(folders.download), read_sides(folders.split)
    dataset = Dataset(corpus, lambda: read_counts(folders.tokenize))
    dataset.near_copies = read_near_copies(folders.tokenize)
    training = dataset.rows(sides.train)
    featurizer, X = training.features(settings.features) if training else (None, None)
    save_state(featurizer, out / "featurizer")
    if featurizer:
        sparse.save_npz(out / "train.npz", X, compressed=False)
        sparse.save_npz(out / "test.npz", dataset.rows(sides.test).encoded(featurizer), False)
    if not len(sides.test):
        write_json(out / "data_check.json", untested_check(training.corpus, sides.unlabelled))
        return

    groups, near = corpus.groups(), dataset.near_copies
    alike = corpus.groups(near)
    straddling = np.maximum(group_sizes(alike) / group_sizes(groups), 1)
    np.savez(out / "test_groups.npz", groups=alike[sides.test], straddling=straddling[sides.test])

    split = Split(sides.train, sides.test)
    without_terms = 0 if corpus.numeric else int((dataset.counts.matrix.sum(axis=1) == 0).sum())
    check = check_data(corpus, split, without_terms)
    check |= overlaps(corpus, split, near, read_json(folders.download / "likely_groups.json"))
    if sides.unlabelled:
        check |= {"unlabelled": sides.unlabelled, "unlabelled_in_pool": len(sides.pool)}
    if corpus.class_list or not training:
        check["classes_are_known"] = True
    if leaks := read_json(folders.split / "leaks.json"):
        check["leaks"] = leaks
    if sides.shared_left_out:
        check["shared_left_out"] = sides.shared_left_out
    write_json(out / "data_check.json", check | {"on_neither_side": sides.on_neither_side})


def read_training(settings: Settings, folders: Folders) -> Dataset:
    """The training side, with all that the stages so far have computed of it."""
    rows = read_sides(folders.split).train
    dataset = Dataset(read_side(folders, "train"), lambda: read_counts(folders.tokenize).rows(rows))
    dataset.near_copies = read_near_copies(folders.tokenize)[rows]
    dataset.fingerprints = load_state(folders.split / "fingerprints")
    if featurizer := load_state(folders.tfidf / "featurizer"):
        X = sparse.load_npz(folders.tfidf / "train.npz")
        dataset.known_features[settings.features] = Features(featurizer, X)
    return dataset


def read_test_groups(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Each test row's group, near-copies included, and by what factor they enlarge it."""
    with np.load(folder / "test_groups.npz") as arrays:
        return arrays["groups"], arrays["straddling"]
