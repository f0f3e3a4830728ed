"""A made-up corpus with many labels, since no public one of that size is among ours."""

from string import ascii_lowercase

import numpy as np

from pipeline.corpora.document import Document

WORDS, TOPIC_WORDS, LABELS_IN_A_FAMILY = 60_000, 30, 10
MEAN_LENGTH, ON_TOPIC = 60, 0.15


def documents(count: int, labels: int, multilabel: bool) -> list[Document]:
    """Words follow Zipf's law. A few come from a label's own list, half of which its family shares.

    The commonest label is about 30 times the size of the rarest.
    """
    random = np.random.default_rng(0)
    letters = np.array(list(ascii_lowercase))
    words = np.array(["".join(row) for row in random.choice(letters, (WORDS, 6))])
    topics = random.integers(300, WORDS // 4, (labels, TOPIC_WORDS))
    topics[:, ::2] = topics[np.arange(labels) // LABELS_IN_A_FAMILY * LABELS_IN_A_FAMILY, ::2]

    lengths = 10 + random.poisson(random.gamma(4, (MEAN_LENGTH - 10) / 4, count))
    texts = np.split(_zipf(WORDS, lengths.sum(), 1.0, random), np.cumsum(lengths)[:-1])
    drawn = random.permutation(labels)[_zipf(labels, (count, 3), 0.5, random)]
    made = []
    for text, own in zip(texts, drawn, strict=True):
        own = np.unique(own[: random.integers(1, 4) if multilabel else 1])
        places = np.flatnonzero(random.random(len(text)) < ON_TOPIC * len(own))
        ranks = _zipf(TOPIC_WORDS, len(places), 0.5, random)
        text[places] = topics[random.choice(own, len(places)), ranks]
        made.append(Document("", " ".join(words[text]), tuple(f"label{k}" for k in own)))
    return made


def _zipf(
    values: int, shape: int | tuple[int, int], power: float, random: np.random.Generator
) -> np.ndarray:
    odds = np.arange(1, values + 1) ** -power
    return random.choice(values, shape, p=odds / odds.sum())
