"""What to know about a corpus and its split before believing a score."""

from typing import Any

import numpy as np

from pipeline.corpora.document import Corpus
from pipeline.corpora.splits import Split

TINY_CLASS = 2
NAMES_SHOWN = 12


def check_data(corpus: Corpus, split: Split, without_terms: int) -> dict[str, Any]:
    targets, groups = corpus.targets(), corpus.groups()
    train, test = targets[split.train].sum(axis=0), targets[split.test].sum(axis=0)
    return {
        "documents": len(corpus.documents),
        "train_documents": len(split.train),
        "test_documents": len(split.test),
        "classes": {
            name: {"train": int(train[k]), "test": int(test[k])}
            for k, name in enumerate(corpus.classes)
        },
        "own_split_ignored": any(corpus.documents[row].side == "test" for row in split.train),
        "without_terms": without_terms,  # documents that are empty or all stop words
        "repeated_texts": len(groups) - len(np.unique(groups)),
        # Shares of the test rows: the very same document, and any document with the same text.
        "test_rows_in_train": float(np.isin(split.test, split.train).mean()),
        "test_texts_in_train": float(np.isin(groups[split.test], groups[split.train]).mean()),
    }


def data_warnings(check: dict[str, Any]) -> list[str]:
    findings = {
        "Classes with only one or two documents": lambda train, test: train + test <= TINY_CLASS,
        "Classes only in the test set, counted as missed": lambda train, test: test and not train,
        "Classes with no test documents": lambda train, test: not test,
    }
    lines = []
    for finding, applies in findings.items():
        names = [name for name, sizes in check["classes"].items() if applies(**sizes)]
        if names:
            more = f" and {len(names) - NAMES_SHOWN} more" if len(names) > NAMES_SHOWN else ""
            lines.append(f"{finding}: {', '.join(names[:NAMES_SHOWN])}{more}.")
    if check["own_split_ignored"]:
        lines.append("The corpus's own test set is pooled with the rest; split=official keeps it.")
    if count := check["without_terms"]:
        lines.append(f"Documents that are empty or all stop words, and are kept: {count:,}.")
    if share := check["test_rows_in_train"]:
        lines.append(f"This split leaks: {share:.1%} of the test rows are also training rows.")
    elif share := check["test_texts_in_train"]:
        lines.append(f"{share:.1%} of the test documents repeat a training document's text.")
    return lines
