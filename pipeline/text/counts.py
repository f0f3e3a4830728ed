"""Token lists to a sparse matrix of term counts."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy import sparse

from pipeline.text.tokenizer import PIECE


@dataclass(frozen=True)
class Counts:
    terms: list[str]  # in alphabetical order, so that no document affects another's columns
    matrix: sparse.csr_array  # (documents, terms)

    def rows(self, rows: Sequence[int] | np.ndarray) -> "Counts":
        return Counts(self.terms, self.matrix[np.asarray(rows, dtype=np.int64)])

    def words_and_pieces(self) -> tuple["Counts", "Counts"]:
        """Of the pieces, only those that these documents hold, and without their mark."""
        count = bisect_left(self.terms, True, key=lambda term: not term.startswith(PIECE))
        used = np.flatnonzero(np.bincount(self.matrix.indices)[:count])
        pieces = Counts([self.terms[at][1:] for at in used.tolist()], self.matrix[:, used])
        return Counts(self.terms[count:], self.matrix[:, count:]) if count else self, pieces

    def followed_by(self, other: "Counts") -> "Counts":
        terms = sorted({*self.terms, *other.terms})
        column = {term: number for number, term in enumerate(terms)}

        def widened(counts: Counts) -> sparse.csr_array:
            old, columns = counts.matrix, np.array([column[it] for it in counts.terms], np.int32)
            parts = old.data, columns[old.indices], old.indptr
            return sparse.csr_array(parts, shape=(old.shape[0], len(terms)))

        return Counts(terms, sparse.vstack([widened(self), widened(other)], "csr"))


def count_terms(token_lists: Iterable[list[str]]) -> Counts:
    number_of: dict[str, int] = defaultdict(count().__next__)
    numbers, ends = array("i"), array("q", [0])
    for tokens in token_lists:
        numbers.extend(map(number_of.__getitem__, tokens))
        ends.append(len(numbers))

    terms = sorted(number_of)
    column_of = np.empty(len(terms), dtype=np.int32)
    column_of[[number_of[term] for term in terms]] = np.arange(len(terms))
    columns = column_of[np.frombuffer(numbers, dtype=np.int32)]
    # liblinear and LIBSVM take 32-bit indices only.
    starts = np.array(ends, dtype=np.int32 if len(columns) < 2**31 else np.int64)
    matrix = sparse.csr_array(
        (np.ones(len(columns), dtype=np.float32), columns, starts),
        shape=(len(ends) - 1, len(terms)),
    )
    matrix.sum_duplicates()
    return Counts(terms, matrix)
