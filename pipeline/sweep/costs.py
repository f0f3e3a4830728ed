"""Roughly how long a sweep will take. The rates were measured on two cores of an AMD EPYC."""

from typing import NamedTuple

from pipeline.config.plan import Plan
from pipeline.config.settings import Settings
from pipeline.models.base.protocol import MANY_CLASSES
from pipeline.models.limits import MOST_CHARACTERS, MOST_CLASSES_ON_ALL_ROWS, MOST_WORDS_FOR_MPNET
from pipeline.utils.digests import digest
from pipeline.utils.processes import count_cores

WORDS_AN_ENCODER_READS = 800  # of each text, at most, as the budget for windows allows
CHARACTERS_PER_WORD = 5.7
START_SECONDS, SECONDS_PER_JOB = 8, 1.5
GPU_SPEED_UP = 10  # a guess


class Size(NamedTuple):
    documents: int
    classes: int
    words: int
    encoded_words: int
    own_training_share: float  # of a corpus that brings its own split
    unlabelled: int  # documents
    unlabelled_words: int = 0
    has_answers: bool = False

    @property
    def can_train(self) -> bool:
        """Whether any label lies outside the test set."""
        return self.own_training_share > 0

    @property
    def gains_from_pool(self) -> bool:
        return self.unlabelled >= (self.documents / 10 if self.has_answers else self.documents)


def sweep_seconds(plan: Plan, sizes: dict[str, Size]) -> float:
    seconds, cached = 0.0, set[object]()
    for settings in (job.settings for job in plan.fits):
        size = sizes[data := digest(settings.data)]
        work = _fit_seconds(settings, size)
        if settings.is_open and (survey := (data, digest(settings.split))) not in cached:
            cached.add(survey)
            work += min(size.words, MOST_CHARACTERS / CHARACTERS_PER_WORD) * 1e-5
        if settings.choices.model in ("embed", "stack_embeddings") and data not in cached:
            cached.add(data)  # later jobs find the vectors in the cache
            work += _encoding_seconds(size)
        if settings.choices.model == "embed_semi" and (data, "pool") not in cached:
            cached.add((data, "pool"))
            pool = size._replace(documents=size.unlabelled, encoded_words=size.unlabelled_words)
            work += _encoding_seconds(pool)
        trials = settings.tuning.trials * settings.tuning.folds if settings.tune else 0
        cores = count_cores(settings.n_jobs)
        seconds += SECONDS_PER_JOB + work * (1 + 0.7 * trials) * (2 / min(cores, 8)) ** 0.7
    return START_SECONDS + seconds + sum(size.words for size in sizes.values()) * 2.5e-6


def in_words(seconds: float) -> str:
    for length, unit in ((3600, "hours"), (60, "minutes")):
        if seconds >= 1.5 * length:
            return f"about {seconds / length:.0f} {unit}"
    return "about 1 minute" if seconds > 50 else f"about {max(round(seconds, -1), 10):.0f} seconds"


def _fit_seconds(settings: Settings, size: Size) -> float:
    split = settings.split
    share = (
        1 - 1 / split.folds if split.folds else 1 - (split.test_size or 1 - size.own_training_share)
    )
    labelled = split.train_size or (split.per_class or 0) * size.classes or size.documents
    share = min(share, labelled / max(size.documents, 1))
    documents, words = share * size.documents, share * size.words
    linear = size.classes * (words + 10 * documents) * 2e-7
    if size.classes > MANY_CLASSES:
        linear /= 30
    per_class = words * 1.2e-6 + documents * 4e-5
    if size.classes > MOST_CLASSES_ON_ALL_ROWS:
        per_class = min(per_class, 0.1 + words * 1e-7)
    stack = 1 + words * 1.2e-5 + size.classes * per_class
    head = 0.5 + min(documents, 3000) ** 2 * (documents + 10_000) * 3e-11
    tuning = 60 + share * size.encoded_words * 2e-3
    teaching = 3 + (size.unlabelled + size.documents) * 2e-3
    return {
        "bayes_semi": teaching + 6 * linear,
        "embed_semi": teaching + 6 * head,
        "svm": linear,
        "naive_bayes": linear / 4,
        "embed": head,
        "stack_embeddings": stack + 5 * head,
        "finetune": tuning / (1 if settings.device == "cpu" else GPU_SPEED_UP),
    }.get(settings.choices.model, stack)


def _encoding_seconds(size: Size) -> float:
    words = size.encoded_words + 3 * size.documents
    return 15 + words * (4e-4 if size.encoded_words <= MOST_WORDS_FOR_MPNET else 1.2e-4)
