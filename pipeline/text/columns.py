"""`data.columns` as features: each cell's category or range, weighted by what its column tells."""

import re
import unicodedata
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from math import floor, isnan, log10

import numpy as np
from scipy import sparse

from pipeline.splitting.folds import Split, divide, shuffled
from pipeline.text.numbers import number_in, thousands_mark
from pipeline.text.vocabulary import FEWEST_FOR_READABLE

Cells = Sequence[str | None]  # None leaves a cell out, where "" is an empty one

MOST_CATEGORIES, RANGES = 1000, (4, 8, 16, 32, 64)
FOLDS, ENOUGH_HELD_OUT = 5, 5000
SMOOTHING = 3.0  # documents' worth of belief that a category is like all documents
LEAST_WEIGHT, FULL_WEIGHT = 0.3, 1.0  # beside a text, whose features have the length 1
_EMPTY = frozenset({"nan", "null", "n/a", "#n/a", "<na>"})  # as exports spell it
_WHOLE = re.compile(r"(?<=\d)[.,]0$")  # pandas writes 4.0 for 4 in a column with a gap


@dataclass(frozen=True, eq=False)
class Column:
    """Its features are one for each category, and then one for each range of numbers."""

    name: str
    categories: list[str] = field(default_factory=list)
    edges: list[float] = field(default_factory=list)  # between the ranges
    thousands: str = ""
    weight: float = 0.0  # 0 for a column that says nothing of the labels

    @property
    def width(self) -> int:
        return len(self.categories) + len(self.edges) + bool(self.edges)

    def codes(self, cells: Cells) -> np.ndarray:
        """Each cell's feature, or -1 for a rare or unseen category."""
        places = {category: at for at, category in enumerate(self.categories)}
        # A caller's 1234 stands for a file's 01234, unless that is a category too.
        by_value = {number_in(it, self.thousands): at for it, at in reversed(places.items())}

        def code(cell: str | None) -> int:
            if cell is None or (key := category_of(cell)) in places:
                return -1 if cell is None else places[key]
            if isnan(number := number_in(key, self.thousands)):
                return -1
            if not self.edges:
                return by_value.get(number, -1)
            return len(places) + int(np.searchsorted(self.edges, number, "right"))

        distinct = {cell: code(cell) for cell in set(cells)}
        return np.fromiter(map(distinct.__getitem__, cells), np.int64, len(cells))

    def in_words(self) -> str:
        if not self.weight:
            return "not used"
        if self.edges:
            return f"numbers in {len(self.edges) + 1} ranges"
        return f"{len(self.categories):,} categories"


@dataclass(frozen=True, eq=False)
class ColumnEncoder:
    columns: list[Column]

    @classmethod
    def fitted(
        cls,
        names: Sequence[str],
        rows: Sequence[Cells],
        targets: np.ndarray,
        groups: np.ndarray,
        times: np.ndarray | None,
    ) -> "ColumnEncoder":
        """`groups` are equal for related documents, which count as one towards a category."""
        splits = divide(targets, groups, shuffled([1] * FOLDS, 0), ENOUGH_HELD_OUT, times)
        by_column = zip(names, zip(*rows, strict=True), strict=True)
        return cls([fit_column(name, cells, targets, groups, splits) for name, cells in by_column])

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def feature_names(self) -> list[str]:
        return [
            f"{column.name}={value}"
            for column in self.columns
            if column.weight
            for value in [*column.categories, *(f"below {it:g}" for it in column.edges), "more"][
                : column.width
            ]
        ]

    def transform(self, rows: Sequence[Cells]) -> sparse.csr_array:
        parts = [
            column.weight * one_hot(column.codes([row[at] for row in rows]), column.width)
            for at, column in enumerate(self.columns)
            if column.weight
        ]
        empty = sparse.csr_array((len(rows), 0), dtype=np.float32)
        return sparse.hstack([empty, *parts], "csr", np.float32)


def category_of(cell: str) -> str:
    key = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return "" if key in _EMPTY else _WHOLE.sub("", key)


def fit_column(
    name: str, cells: Cells, targets: np.ndarray, groups: np.ndarray, splits: list[Split]
) -> Column:
    """The reading that predicts held-out labels best. It must beat knowing nothing, beyond luck."""
    best, blind = Column(name), _losses(np.full(len(cells), -1), targets, splits)
    most = np.zeros(len(blind))
    for reading in _readings(name, cells, groups) if len(blind) else ():
        gains = blind - _losses(reading.codes(cells), targets, splits)
        if gains.mean() > most.mean():
            best, most = reading, gains
    if not most.any() or most.mean() < 2 * most.std() / len(most) ** 0.5:
        return Column(name)
    explained = float(most.sum() / blind.sum())
    return replace(best, weight=LEAST_WEIGHT + (FULL_WEIGHT - LEAST_WEIGHT) * explained)


def held_out_shares(codes: np.ndarray, targets: np.ndarray, splits: list[Split]) -> np.ndarray:
    """For each held-out document, each class's share of the training documents with its code."""
    shares = [np.empty((0, targets.shape[1]))]
    for train, test in splits:
        # The last row stays empty, and is that of the code -1.
        members = one_hot(codes[train], codes.max() + 2)
        counts = (members.T @ sparse.csr_array(targets[train], dtype=np.float32)).toarray()
        usual = (targets[train].sum(axis=0) + 0.5) / (len(train) + 1)
        table = (counts + SMOOTHING * usual) / (members.sum(axis=0)[:, None] + SMOOTHING)
        shares.append(table[codes[test]])
    return np.vstack(shares)


def one_hot(codes: np.ndarray, width: int) -> sparse.csr_array:
    from sklearn.preprocessing import OneHotEncoder

    if not len(codes):
        return sparse.csr_array((0, width), dtype=np.float32)
    encoder = OneHotEncoder(categories=[np.arange(width)], handle_unknown="ignore")
    return sparse.csr_array(encoder.fit_transform(codes[:, None]), dtype=np.float32)


def _losses(codes: np.ndarray, targets: np.ndarray, splits: list[Split]) -> np.ndarray:
    shares = held_out_shares(codes, targets, splits)
    true = np.vstack([targets[:0], *(targets[test] for _, test in splits)])
    return -np.log(np.where(true, shares, 1 - shares)).sum(axis=1)


def _readings(name: str, cells: Cells, groups: np.ndarray) -> Iterator[Column]:
    """As categories and, if it holds numbers, as ever finer ranges. A postcode may be either."""
    keys = [None if cell is None else category_of(cell) for cell in cells]
    holders: dict[str, set[int]] = {}
    for key, group in zip(keys, groups.tolist(), strict=True):
        if key is not None:
            holders.setdefault(key, set()).add(group)
    # As with terms, what few people wrote may be a secret. Nothing of it is kept.
    common = [key for key in holders if len(holders[key]) >= FEWEST_FOR_READABLE]
    common = sorted(sorted(common, key=lambda key: (-len(holders[key]), key))[:MOST_CATEGORIES])
    mark = thousands_mark(holders)
    yield Column(name, common, thousands=mark)

    value = {key: number for key in holders if not isnan(number := number_in(key, mark))}
    numbers = np.array([value[key] for key in keys if key in value])
    words = [key for key in common if key not in value]
    for count in RANGES:
        is_enough = len(value) > count and len(numbers) >= count * FEWEST_FOR_READABLE
        if is_enough and (edges := _edges(numbers, count)):
            yield Column(name, words, edges, mark)


def _edges(numbers: np.ndarray, count: int) -> list[float]:
    """Between ranges of equal size. They are rounded, lest one be a person's very number."""
    from sklearn.preprocessing import KBinsDiscretizer

    ranges = KBinsDiscretizer(
        count, encode="ordinal", quantile_method="averaged_inverted_cdf", subsample=None
    )
    with warnings.catch_warnings(action="ignore"):  # of ranges that equal numbers leave empty
        edges = ranges.fit(numbers[:, None]).bin_edges_[0].tolist()
    gaps = np.diff(edges)
    rounded = (
        round(edge, 1 - floor(log10(min(gaps[at : at + 2])))) for at, edge in enumerate(edges[1:-1])
    )
    return sorted(set(rounded))
