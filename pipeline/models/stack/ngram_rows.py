"""The compiled loop behind `NgramView`: from the units of texts to rows of known n-grams."""

import numpy as np
from numpy import uint64

from pipeline.models.base.jit import compiled

FREE = -1  # in the table


@compiled()
def table_of(hashes: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each hash with its column, in the first free slot from its own on, and a sieve.

    The sieve has a byte for each slot and a bit for each hash. It stays in the processor's cache,
    and stops most unknown n-grams.
    """
    size = 4
    while size < 3 * len(hashes):
        size *= 2
    table, sieve = np.full(size, FREE, np.int64), np.zeros(size, np.uint8)
    for at in range(len(hashes)):
        slot = np.int64(hashes[at]) & (size - 1)
        sieve[slot] |= 1 << (hashes[at] >> 29)
        while table[slot] != FREE:
            slot = (slot + 1) & (size - 1)
        table[slot] = np.int64(hashes[at]) << 31 | columns[at]
    return table, sieve


@compiled(error_model="numpy")
def weighted_rows(
    hashes: np.ndarray,
    spans: np.ndarray,
    sizes: np.ndarray,
    table: np.ndarray,
    sieve: np.ndarray,
    by_position: np.ndarray,
    by_count: np.ndarray,
    by_column: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The values, columns and row starts of a CSR matrix whose rows have length 1.

    `hashes[k, u]` belongs to the n-gram of kind k that starts at unit u and takes `spans[k]` units.
    The texts follow one another, with `sizes` units each. An n-gram's weight is the product of
    three: for where it first occurs, for how often it does, and for its column.
    """
    most, last = hashes.size + 1, uint64(len(table) - 1)
    values, columns = np.empty(most, np.float32), np.empty(most, np.int32)
    starts, entry_of = np.zeros(len(sizes) + 1, np.int32), np.full(len(by_column), -1, np.int32)
    room = len(spans) * sizes.max() + 1
    found, positions = np.empty(room, np.uint32), np.empty(room, np.uint32)
    counts, weights = np.empty(room, np.uint32), np.empty(room)
    first = end = 0
    for row, size in enumerate(sizes):
        # Short loops that always write and sometimes advance: any branch would be a coin toss.
        likely = known = uint64(0)
        for position in range(size):
            for kind in range(len(spans)):
                hashed = hashes[kind, first + position]
                found[likely], positions[likely] = hashed, position
                passes = sieve[uint64(hashed) & last] >> (hashed >> 29) & 1
                likely += uint64(passes & (position + spans[kind] <= size))
        for at in range(likely):
            hashed = found[at]
            slot = uint64(hashed) & last
            while (table[slot] != FREE) & (table[slot] >> 31 != hashed):
                slot = (slot + uint64(1)) & last
            found[known], positions[known] = table[slot] & 0x7FFFFFFF, positions[at]
            known += uint64(table[slot] != FREE)
        start = end
        for at in range(known):
            column = found[at]
            entry, is_new = entry_of[column], entry_of[column] < start
            columns[end], counts[end - start] = column, 0
            weights[end - start] = by_position[positions[at]]
            entry += (end - entry) * is_new
            entry_of[column], end = entry, end + is_new
            counts[entry - start] += 1
        squares = 0.0
        for at in range(end - start):
            weights[at] *= by_count[counts[at]] * by_column[columns[start + at]]
            squares += weights[at] ** 2
        for at in range(end - start):
            values[start + at] = weights[at] / np.sqrt(squares)
        first, starts[row + 1] = first + size, end
    return values[:end].copy(), columns[:end].copy(), starts
