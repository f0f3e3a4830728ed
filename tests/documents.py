"""Made-up documents that are as awkward as real ones, and models fitted to them in memory."""

import random
from dataclasses import replace
from itertools import product

from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus, Document
from pipeline.text.counts import count_terms
from pipeline.training.dataset import Dataset
from pipeline.training.fit import fit
from pipeline.training.settling import settle, survey

CLASSES = ["billing", "login", "shipping"]
_WORDS = ["".join(letters) for letters in product("bdgklmpst", "aeiou", "nrx", "aeo")]
_COMMON, _OWN = _WORDS[:165], {name: _WORDS[165 + k :: 3] for k, name in enumerate(CLASSES)}
STOCK_PHRASE = "where is my parcel"
_SMALL = {
    "drn": ["model.hidden=[16,16]", "model.max_epochs=4"],
    "ann": ["model.hidden=[16]", "model.max_epochs=4"],
}


def noisy_tickets(count, multilabel=False, seed=0, noise=0.1, customers=None):
    """Documents in the order of their times, which a good model gets about 80% right.

    No word gives a label away, and `noise` of the labels are drawn at random. A fifth of the texts
    are over 400 characters long. Customers come back all the time, and each signs with a word.
    """
    draw, documents = random.Random(seed), []
    for number in range(count):
        labels = _labels(draw, multilabel)
        length = draw.choice([12, 16, 20, 30, 110])
        words = [_word(draw, labels) for _ in range(length)]
        customer = draw.randrange(customers or count // 4 + 1)
        text = f"{' '.join(words)} regards {_WORDS[customer % len(_WORDS)]}son"
        labels = _labels(draw, multilabel) if draw.random() < noise else labels
        documents.append(Document(f"t{number}", text, labels, group=f"c{customer}", time=number))
    return documents


def with_stock_phrase(documents, every=7):
    """Many customers also write the very same words."""
    phrase = {"text": STOCK_PHRASE, "labels": ("shipping",)}
    return [it if k % every else replace(it, **phrase) for k, it in enumerate(documents)]


def _labels(draw, multilabel):
    return tuple(sorted(draw.sample(CLASSES, draw.choice([1, 1, 2]) if multilabel else 1)))


def _word(draw, labels):
    kind = draw.random()
    if kind < 0.55:
        return draw.choice(_COMMON)
    return draw.choice(_OWN[draw.choice(labels if kind < 0.85 else CLASSES)][:25])


def table_of(documents):
    from pandas import DataFrame

    rows = [(it.id, it.text, "|".join(it.labels), it.group, int(it.time)) for it in documents]
    return DataFrame(rows, columns=["id", "text", "label", "customer", "day"])


def spec_for(model, corpus, *overrides):
    """As a run would settle it. Networks are small, and the tokenizer plain unless overridden."""
    given = [f"model={model}", "data=demo", "n_jobs=1", *_SMALL.get(model[:3], []), *overrides]
    settings = Composer().settings(given)
    return settle(settings, survey(settings, corpus))


def fit_documents(model, documents, *overrides, multilabel=False, pool=None):
    corpus = Corpus(documents, multilabel)
    spec = spec_for(model, corpus, *overrides)
    pool = None if pool is None else Dataset.of(Corpus(pool, multilabel), spec.tokenizer)
    return fit(spec, Dataset.of(corpus, spec.tokenizer), pool)


def training_of(classifier, documents):
    corpus = Corpus(documents, classifier.multilabel)
    return Dataset(corpus, lambda: count_terms(map(classifier.tokenizer, corpus.texts)))
