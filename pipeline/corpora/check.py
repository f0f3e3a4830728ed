"""What to know about a corpus and its split before believing a score."""

import shlex
from typing import Any

import numpy as np

from pipeline.corpora.document import Corpus
from pipeline.corpora.splits import Split
from pipeline.splitting.groups import equal_keys, group_sizes

TINY_CLASS = 2
NAMES_SHOWN = 12
NOTABLE_SHARE = 0.01
OVERSIZED_GROUP = 0.25


def check_data(corpus: Corpus, split: Split, without_terms: int) -> dict[str, Any]:
    targets, groups = corpus.targets(corpus.all_classes), corpus.copies()
    train, test = targets[split.train].sum(axis=0), targets[split.test].sum(axis=0)
    return {
        "documents": len(corpus.documents),
        "train_documents": len(split.train),
        "test_documents": len(split.test),
        "classes": {
            name: {"train": int(train[k]), "test": int(test[k])}
            for k, name in enumerate(corpus.all_classes)
        },
        "own_split_ignored": any(corpus.documents[row].side == "test" for row in split.train),
        "without_terms": without_terms,  # documents that are empty or all stop words
        "repeated_texts": len(groups) - len(np.unique(groups)),
        # Shares of the test rows: the very same document, and any document with the same text.
        "test_rows_in_train": float(np.isin(split.test, split.train).mean()),
        "test_texts_in_train": float(np.isin(groups[split.test], groups[split.train]).mean()),
    }


def untested_check(training: Corpus, unlabelled: int) -> dict[str, Any]:
    """As much of `check_data` as there is to say with no test side."""
    sizes = training.targets(training.all_classes).sum(axis=0).tolist()
    return {
        **dict.fromkeys(("documents", "train_documents"), len(training.documents)),
        "test_documents": 0,
        "classes": {
            name: {"train": size, "test": 0}
            for name, size in zip(training.all_classes, sizes, strict=True)
        },
        "unlabelled": unlabelled,
    }


def overlaps(
    corpus: Corpus, split: Split, near_copies: np.ndarray, likely_groups: dict[str, list[int]]
) -> dict[str, Any]:
    """Shares of the test rows that have a relative in training."""

    def in_train(groups: np.ndarray) -> np.ndarray:
        return np.isin(groups[split.test], groups[split.train])

    copies, named = corpus.copies(), equal_keys(one.group for one in corpus.documents)
    has_copy = in_train(copies)
    return {
        "test_near_copies_in_train": float((in_train(near_copies) & ~has_copy).mean()),
        "test_groups_in_train": float((in_train(named) & ~np.isin(split.test, split.train)).mean()),
        "likely_groups_in_train": {
            name: float(in_train(np.array(groups)).mean()) for name, groups in likely_groups.items()
        },
        "largest_group": int(group_sizes(corpus.ties().groups).max()),
    }


def data_warnings(check: dict[str, Any]) -> list[str]:
    findings = {
        "Classes with only one or two documents": lambda train, test: (
            0 < train + test <= TINY_CLASS
        ),
        "Classes only in the test set, counted as missed": lambda train, test: test and not train,
        "Classes with no test documents": lambda train, test: not test,
    }
    if check.get("classes_are_known"):  # so a model can give one that has no training document
        del findings["Classes only in the test set, counted as missed"]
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
    if count := check.get("shared_left_out"):
        lines.append(
            f"Documents on neither side: {count:,}. A group on the other side has the same text, "
            "and a text is never both trained and tested on."
        )
    elif count := check.get("on_neither_side"):
        lines.append(
            f"Documents on neither side: {count:,}. split=time leaves out those with no time, and "
            "earlier ones that share a test document's text or group."
        )
    if count := check.get("unlabelled"):
        lines.append(f"Unlabelled documents: {count:,}. Only models such as bayes_semi use them.")
    if count := check.get("unlabelled", 0) - check.get("unlabelled_in_pool", 0):
        lines.append(
            f"Of those, {count:,} are kept from every model: they share a test document's text or "
            "group, or with split=time are not known to be earlier."
        )
    if (size := check.get("largest_group", 0)) > max(OVERSIZED_GROUP * check["documents"], 10):
        lines.append(
            f"{size:,} documents are tied together by their groups or equal texts. They stay on "
            "one side, so the split may be uneven and the intervals wide."
        )
    lines += column_leaks(check.get("leaks", []))
    if share := check["test_rows_in_train"]:
        return [*lines, f"This split leaks: {share:.1%} of the test rows are also training rows."]
    return lines + overlap_warnings(check)


def column_leaks(leaks: list[dict[str, Any]]) -> list[str]:
    return [
        f"The column {it['column']} may leak the label: by itself it predicts it better than the "
        f"text does ({'accuracy' if it['metric'] == 'accuracy' else 'micro-F1'} {it['alone']:.1%} "
        f"against {it['text']:.1%}). If it is filled in after the label, leave it out, or the "
        "scores will not hold."
        for it in {leak["column"]: leak for leak in reversed(leaks)}.values()
    ]


def overlap_warnings(check: dict[str, Any], least: float = 0.0) -> list[str]:
    """Why the scores may be too good. Format 1 measured only the first of these."""
    shares = {
        "repeat a training document's text.": check["test_texts_in_train"],
        "have a near-copy in training.": check.get("test_near_copies_in_train", 0),
        "share their group with a training document. split=holdout keeps groups apart.": check.get(
            "test_groups_in_train", 0
        ),
    }
    likely = sorted(check.get("likely_groups_in_train", {}).items(), key=lambda item: -item[1])
    for name, share in likely[:3]:
        setting = shlex.quote(f"data.group={name}")
        doubt = f"If new documents will not, the scores are too good: set {setting}."
        shares[f"share their {name} with a training document. {doubt}"] = share
    found = ((share, text) for text, share in shares.items() if share > least)
    return [f"{_percent(share)} of the test documents {text}" for share, text in found]


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.0005 else "Under 0.1%"
