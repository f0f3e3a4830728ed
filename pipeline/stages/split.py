"""Which documents a run trains on, is scored on and may read unlabelled. It is decided once."""

from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from pipeline.config.settings import Settings
from pipeline.config.targets import locate
from pipeline.corpora.document import Corpus, Document
from pipeline.corpora.pool import anonymous, apart_from
from pipeline.corpora.splits import VALIDATION_SHARE, all_but_share, few_per_class, is_by_time
from pipeline.errors import PipelineError
from pipeline.persistence.state import save_state
from pipeline.splitting.fingerprints import Fingerprints
from pipeline.splitting.folds import Split, divide_apart, one_fold
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus, read_unlabelled
from pipeline.training.leaks import find_leaks
from pipeline.utils.disk import write_json


class Sides(NamedTuple):
    train: np.ndarray
    test: np.ndarray
    hidden: np.ndarray  # training rows whose labels the split hides
    pool: np.ndarray  # the rows of the unlabelled documents that give no test document away
    unlabelled: int
    on_neither_side: int
    shared_left_out: int  # documents with a text that several groups share, unless `by_time`
    by_time: bool


def split(settings: Settings, folders: Folders, out: Path) -> None:
    corpus, unlabelled = read_corpus(folders.download), read_unlabelled(folders.download)
    sides = make_sides(settings, corpus, unlabelled)
    np.savez(out / "split.npz", allow_pickle=False, **sides._asdict())
    save_state(Fingerprints.of(corpus.subset(sides.train).texts), out / "fingerprints")
    write_json(out / "leaks.json", find_leaks(corpus.subset(sides.train), sides.by_time))


def make_sides(settings: Settings, corpus: Corpus, unlabelled: list[Document]) -> Sides:
    if not corpus.documents:
        none = np.arange(0)
        return Sides(none, none, none, np.arange(len(unlabelled)), len(unlabelled), 0, 0, False)
    wanted, ties = settings.split, corpus.ties()
    outer = locate(wanted.target)(corpus, **wanted.arguments)
    by_time = wanted.by_time or is_by_time(corpus, outer)
    inner = outer
    if wanted.validation and len(outer.train):
        inner = _validation_split(corpus, outer.train, by_time, wanted.seed or 0)
    train = _labelled_sample(settings, corpus, inner)
    can_train = len(train) or corpus.class_list or (wanted.hides_all_labels and len(inner.train))
    if not can_train or not (len(inner.test) or wanted.is_untested or corpus.class_list):
        remedy = "Name smaller groups with data.group" if settings.data.get("group") else None
        raise PipelineError(
            f"split={settings.choices.split} leaves {len(train)} documents to train on and "
            f"{len(inner.test)} to test on. {remedy or 'Add documents'}, or choose another split."
        )
    hidden = np.setdiff1d(inner.train, train)
    hidden = hidden[~ties.are_tied(hidden, outer.test)]
    scored = corpus.subset(np.union1d(outer.test, inner.test)).documents
    pool = apart_from(scored, unlabelled, by_time and bool(scored))
    on_neither_side = len(corpus.documents) - len(np.union1d(*outer))
    shared = 0 if by_time else int(np.delete(ties.is_shared, np.r_[outer.test, *inner]).sum())
    return Sides(train, inner.test, hidden, pool, len(unlabelled), on_neither_side, shared, by_time)


def read_sides(folder: Path) -> Sides:
    with np.load(folder / "split.npz") as arrays:
        return Sides(**{name: it if it.ndim else it.item() for name, it in arrays.items()})


def read_side(folders: Folders, side: Literal["train", "test"]) -> Corpus:
    return read_corpus(folders.download, getattr(read_sides(folders.split), side))


def read_hidden_classes(folders: Folders) -> list[str]:
    """Hiding a label hides which document has it, and not that its class exists."""
    sides = read_sides(folders.split)
    return read_corpus(folders.download, np.union1d(sides.train, sides.hidden)).classes


def read_pool(folders: Folders) -> list[Document]:
    """The documents whose labels the split hides, and those that have none."""
    sides = read_sides(folders.split)
    hidden = read_corpus(folders.download, sides.hidden).documents
    return anonymous(hidden + read_unlabelled(folders.download, sides.pool))


def _validation_split(corpus: Corpus, rows: np.ndarray, by_time: bool, seed: int) -> Split:
    training = corpus.subset(rows)
    times, rule = training.times() if by_time else None, one_fold(VALIDATION_SHARE, seed)
    folds = divide_apart(training.targets(), training.ties(), rule, 1, times)
    return Split(rows[folds[0].train], rows[folds[0].test]) if folds else Split(rows, rows[:0])


def _labelled_sample(settings: Settings, corpus: Corpus, split: Split) -> np.ndarray:
    """The training rows that keep their labels."""
    wanted, seed = settings.split, settings.sample_seed or 0
    if wanted.hides_all_labels:
        return split.train[:0]
    if wanted.train_size and wanted.train_size < len(split.train):
        return all_but_share(corpus, split.train, 1 - wanted.train_size / len(split.train), seed)
    if wanted.per_class and len(split.train):
        return few_per_class(corpus, split.train, wanted.per_class, seed)
    return split.train
