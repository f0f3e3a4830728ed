"""The pool: unlabelled documents that a model may learn from."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from pipeline.corpora.document import Document
from pipeline.splitting.groups import text_key


def apart_from(scored: Sequence[Document], pool: Sequence[Document], by_time: bool) -> np.ndarray:
    """The pool's rows that are no copy of a scored document, and share no group with one.

    If `by_time`, they must also be known to be earlier than all of those.
    """
    if not pool:
        return np.arange(0)
    texts, groups = set(map(_in_any_form, scored)), {one.group for one in scored} - {""}
    first = min((one.time for one in scored if one.time is not None), default=np.inf)
    return np.flatnonzero(
        [
            _in_any_form(one) not in texts
            and one.group not in groups
            and (not by_time or (one.time is not None and one.time < first))
            for one in pool
        ]
    )


def anonymous(pool: Sequence[Document]) -> list[Document]:
    """With nothing left that could tell a hidden label: no id, and an order by hash of content."""
    order = sorted(pool, key=lambda one: blake2b(repr(_content(one)).encode()).digest())
    return [replace(one, id="", labels=(), side=None) for one in order]


def completed_from(unlabelled: Sequence[Document], labelled: Sequence[Document]) -> list[Document]:
    """A round of labels may hold only the texts. The rest is in the rows that they came from."""
    by_text = {_in_any_form(one): one for one in reversed(unlabelled)}
    completed = []
    for one in labelled:
        source = by_text.get(_in_any_form(one), one)
        answers = zip(one.answers, source.answers, strict=True)
        completed.append(
            replace(
                one,
                group=one.group or source.group,
                time=source.time if one.time is None else one.time,
                answers=tuple(own if own.text else other for own, other in answers),
                cells=tuple(
                    own or other for own, other in zip(one.cells, source.cells, strict=True)
                ),
            )
        )
    return completed


def new_texts(pool: Sequence[Document], labelled: Sequence[Document]) -> np.ndarray:
    """The first row of each text in the pool that is not empty, and not a labelled one's."""
    seen, rows = {(), *map(_content, labelled)}, []
    for row, content in enumerate(map(_content, pool)):
        if content not in seen:
            seen.add(content)
            rows.append(row)
    return np.array(rows, dtype=np.int64)


def _content(document: Document) -> str | tuple[float, ...]:
    return text_key(document.full_text) or document.features


def _in_any_form(document: Document) -> str | tuple[float, ...]:
    """Another file may spell the same accents with other code points."""
    return text_key(unicodedata.normalize("NFKC", document.full_text)) or document.features
