"""Character n-grams, which match a word in its other forms and spellings.

They lie within pieces, the stretches between white space. So they are found once per distinct
piece, and a text's n-grams are the sum of its pieces'.
"""

import numpy as np
import regex
from scipy import sparse

from pipeline.text.ngrams import rolling_hashes
from pipeline.text.pieces import Numbered, batches
from pipeline.text.vocabulary import FEWEST_FOR_READABLE, places_in, unrelated_documents

LONGEST = 5
FIRST_ALONE = 0x2000  # from here on, one character means something: a symbol, a syllable, a word
BATCH_PIECES, BATCH_CHARACTERS = 100_000, 1_000_000
_SENSITIVE = regex.compile(r"[\d@]")


def count_ngrams(pieces: list[str], hashes: np.ndarray) -> sparse.csr_array:
    """As float32 of shape (pieces, hashes). The hashes are sorted."""
    parts = [sparse.csr_array((0, len(hashes)), dtype=np.float32)]
    for batch in batches(pieces, BATCH_PIECES, BATCH_CHARACTERS):
        rows, found = _occurrences(batch)
        columns = places_in(hashes, found).astype(np.int32)
        cells = rows[columns >= 0], columns[columns >= 0]
        ones = np.ones(len(cells[0]), np.float32)
        parts.append(sparse.csr_array((ones, cells), (len(batch), len(hashes))))
    return sparse.vstack(parts, "csr")


def ngram_hashes(pieces: list[str]) -> np.ndarray:
    """Those of all the pieces, sorted."""
    found = (_occurrences(it)[1] for it in batches(pieces, BATCH_PIECES, BATCH_CHARACTERS))
    return np.unique(np.concatenate([np.empty(0, np.uint32), *map(np.unique, found)]))


def may_be_saved(
    pieces: list[str], ngrams: sparse.csr_array, present: sparse.csr_array, groups: np.ndarray
) -> np.ndarray:
    """Which n-grams are common, or else come from a plain word.

    A hash does not hide so short a string, and overlapping n-grams can be chained. So nothing rare
    is kept of a piece that may be a number, a password or an address.
    """
    is_plain = np.array([not _SENSITIVE.search(piece) for piece in pieces], np.float32)
    return (is_plain @ ngrams > 0) | (unrelated_documents(present, groups) >= FEWEST_FOR_READABLE)


def spelled_ngrams(piece: str) -> dict[int, str]:
    """Its n-grams by their hashes. A space marks where it starts or ends."""
    padded = f" {piece} "
    return {
        hashed: padded[start : start + span]
        for span, hashes in rolling_hashes(_code_points([piece]).numbers, 1, LONGEST, 0)
        for start, hashed in enumerate((hashes >> 32).tolist())
    }


def _occurrences(pieces: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each n-gram's piece and hash, in the order of the hashes, which makes look-ups quick."""
    units = _code_points(pieces)
    rows = units.rows.astype(np.uint64)
    remaining = np.repeat(units.sizes, units.sizes) - units.positions
    keys = []
    for span, hashes in rolling_hashes(units.numbers, 1, LONGEST, 0):
        wanted = remaining[: len(hashes)] >= span if span > 1 else units.numbers >= FIRST_ALONE
        keys.append((hashes >> 32 << 32 | rows[: len(hashes)])[wanted])
    ordered = np.sort(np.concatenate(keys))
    return ordered.astype(np.int32), (ordered >> 32).astype(np.uint32)


def _code_points(pieces: list[str]) -> Numbered:
    return Numbered.of([f" {piece} ".encode("utf-32-le", errors="replace") for piece in pieces])
