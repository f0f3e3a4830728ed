"""Made-up documents that are as awkward as real ones, and models fitted to them in memory."""

import random
from dataclasses import replace
from itertools import product

from pipeline.config.compose import Composer
from pipeline.corpora.document import Answer, Corpus, Document
from pipeline.text.counts import count_terms
from pipeline.training.dataset import Dataset
from pipeline.training.fit import fit
from pipeline.training.settling import settle, survey

CLASSES = ["billing", "login", "shipping"]
_WORDS = ["".join(letters) for letters in product("bdgklmpst", "aeiou", "nrx", "aeo")]
_COMMON, _OWN = _WORDS[:165], {name: _WORDS[165 + k :: 3] for k, name in enumerate(CLASSES)}
SYSTEMS = ["gpt", "rules"]  # the columns of answers
COLUMNS = ["channel", "amount"]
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


def answered(documents, *skills, seed=0):
    """With a column for each system, which knows that share of the labels and guesses the rest."""
    draw, multilabel = random.Random(seed), any(len(one.labels) > 1 for one in documents)

    def answer(document, skill):
        labels = document.labels if draw.random() < skill else _labels(draw, multilabel)
        return Answer(", ".join(labels), labels)

    return [replace(one, answers=tuple(answer(one, it) for it in skills)) for one in documents]


def with_cells(documents, skill=0.9, seed=0):
    """The channel tells that share of the labels, and the amount none. Both are sometimes empty."""
    draw, multilabel = random.Random(f"cells {seed}"), any(len(it.labels) > 1 for it in documents)

    def cells(document):
        labels = document.labels if draw.random() < skill else _labels(draw, multilabel)
        channel = "0" + "".join(str(CLASSES.index(name) + 1) for name in labels)
        amount = f"{draw.lognormvariate(4, 1):.2f}".replace(".", ",")
        return tuple("" if draw.random() < 0.03 else cell for cell in (f"desk {channel}", amount))

    return [replace(one, cells=cells(one)) for one in documents]


def naming_their_class(documents, share=0.3, seed=0):
    draw = random.Random(seed)
    return [
        replace(one, text=f"{one.labels[0]} {one.text}") if draw.random() < share else one
        for one in documents
    ]


def plainest_class(text):
    return max(CLASSES, key=lambda name: sum(word in _OWN[name] for word in text.split()))


def unlabelled(documents):
    return [replace(one, labels=()) for one in documents]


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
    table = DataFrame(rows, columns=["id", "text", "label", "customer", "day"])
    for number, name in enumerate(SYSTEMS[: len(documents[0].answers)]):
        table[name] = [one.answers[number].text for one in documents]
    for number, name in enumerate(COLUMNS[: len(documents[0].cells)]):
        table[name] = [one.cells[number] for one in documents]
    return table


def spec_for(model, corpus, *overrides):
    """As a run would settle it. Networks are small, and the tokenizer plain unless overridden."""
    given = [f"model={model}", "data=demo", "n_jobs=1", *_SMALL.get(model[:3], []), *overrides]
    settings = Composer().settings(given)
    return settle(settings, survey(settings, corpus))


def fit_documents(model, documents, *overrides, multilabel=False, pool=None, **about):
    """`about` holds more fields of the corpus."""
    columns = SYSTEMS[: len((documents or pool)[0].answers)]
    about["columns"] = COLUMNS[: len((documents or pool)[0].cells)]
    corpus = Corpus(documents, multilabel, answer_columns=columns, **about)
    spec = spec_for(model, corpus if documents else replace(corpus, documents=pool), *overrides)
    pool = None if pool is None else Dataset.of(replace(corpus, documents=pool), spec.tokenizer)
    return fit(spec, Dataset.of(corpus, spec.tokenizer), pool)


def training_of(classifier, documents):
    corpus = Corpus(documents, classifier.multilabel)
    return Dataset(corpus, lambda: count_terms(map(classifier.tokenizer, corpus.texts)))
