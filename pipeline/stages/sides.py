"""Which documents a run trains on and is scored on."""

import numpy as np

from pipeline.config.settings import Settings
from pipeline.config.targets import locate
from pipeline.corpora.document import Corpus
from pipeline.corpora.splits import (
    VALIDATION_SHARE,
    Split,
    few_per_class,
    latest_of_training,
    within_training,
)
from pipeline.errors import PipelineError


def whole_split(settings: Settings, corpus: Corpus) -> Split:
    wanted = settings.split
    ours = {"target", "train_size", "per_class", "validation"}
    arguments = wanted.model_dump(exclude_none=True, exclude=ours)
    return locate(wanted.target)(corpus, **arguments)


def narrowed(
    settings: Settings, corpus: Corpus, split: Split, groups: np.ndarray
) -> tuple[Split, np.ndarray]:
    """The split to use, and the rows whose labels it hides, less any copy of a scored text."""
    wanted, scored, left_out = settings.split, split.test, split.train[:0]
    if wanted.validation and wanted.by_time:
        split = latest_of_training(corpus, split, VALIDATION_SHARE)
    elif wanted.validation and len(split.train):
        split = within_training(corpus, split, VALIDATION_SHARE, wanted.seed or 0)
    if wanted.train_size and wanted.train_size < len(split.train):
        unused = 1 - wanted.train_size / len(split.train)
        kept, left_out = within_training(corpus, split, unused, settings.sample_seed or 0)
        split = Split(kept, split.test)
    elif wanted.per_class and len(split.train):
        kept = few_per_class(corpus, split.train, wanted.per_class, settings.sample_seed or 0)
        split, left_out = Split(kept, split.test), np.setdiff1d(split.train, kept)
    if not len(split.train) or not len(split.test):
        remedy = (
            "Name smaller groups with data.group" if settings.data.get("group") else "Add documents"
        )
        raise PipelineError(
            f"split={settings.choices.split} leaves {len(split.train)} documents to train on and "
            f"{len(split.test)} to test on. {remedy}, or choose another split."
        )
    return split, np.unique(left_out[~np.isin(groups[left_out], groups[scored])])
