"""The compiled loops behind `BoostedTerms`: growing and applying trees on a CSR matrix.

A tree is a row of three arrays with one cell per node. Node i sends a document to `children[i]`,
or to the node after that if its value in column `terms[i]` exceeds `numbers[i]`. A leaf has no
children (0), and its number is its score.
"""

import numpy as np

from pipeline.models.base.jit import compiled

SURE_ERROR = 0.05  # rows with a smaller error are sampled in proportion to it
PENALTY = 1.0  # L2, on leaf scores
MIN_CURVATURE = 0.2  # in a leaf
ROWS_IN_CACHE = 256


@compiled()
def boost(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    by_term: np.ndarray,
    is_positive: np.ndarray,
    sample_weight: np.ndarray,
    prior: float,
    cuts: np.ndarray,
    leaves: int,
    rate: float,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Newton boosting of the logistic loss from the log-odds `prior`, a tree per row of `cuts`.

    `by_term` is the CSR matrix again, dense and transposed. `cuts[t, j]` is the one threshold
    that tree t may try on column j. A row counts `sample_weight` times.
    """
    shape = (len(cuts), 2 * leaves - 1)
    terms, children = np.zeros(shape, np.int32), np.zeros(shape, np.int32)
    numbers = np.zeros(shape, np.float32)
    rows = len(is_positive)
    scores = np.full(rows, prior)
    # The sample: each row's gradient and curvature, and the columns in which it passes the cut.
    moments, ends = np.empty((rows, 2)), np.zeros(rows + 1, np.int64)
    passed = np.empty(len(columns) + 1, np.int32)

    for tree, cut in enumerate(cuts):
        size = end = 0
        for row in range(rows):
            probability = 1 / (1 + np.exp(-scores[row]))
            error = is_positive[row] - probability
            weight = sample_weight[row]
            chance = min(1.0, weight * abs(error) / SURE_ERROR)
            if random.random() < chance:
                moments[size, 0] = weight * error / chance
                moments[size, 1] = weight * probability * (1 - probability) / chance
                for entry in range(starts[row], starts[row + 1]):
                    passed[end] = columns[entry]
                    end += values[entry] > cut[columns[entry]]
                size += 1
                ends[size] = end

        term, child, number = terms[tree], children[tree], numbers[tree]
        _grow(ends, passed, moments[:size], cut, rate, term, child, number)
        last = slice(tree, tree + 1)
        add_scores(by_term, terms[last], children[last], numbers[last], scores)
    return terms, children, numbers


@compiled()
def _grow(
    ends: np.ndarray,
    passed: np.ndarray,
    moments: np.ndarray,
    cut: np.ndarray,
    rate: float,
    term: np.ndarray,
    child: np.ndarray,
    number: np.ndarray,
) -> None:
    """Fill one tree's arrays, always splitting the leaf that gains most."""
    nodes = len(term)
    sums = np.zeros((nodes, len(cut) + 1, 2))  # per node and column; the last is the node's total
    node_of = np.zeros(len(moments), np.int64)
    gains = np.zeros(nodes)
    offered = np.flatnonzero(np.isfinite(cut))

    for row in range(len(moments)):
        _add(sums[0], passed[ends[row] : ends[row + 1]], moments[row, 0], moments[row, 1])
    gains[0], term[0] = _best_split(sums[0], offered)

    for below in range(1, nodes, 2):
        parent, above = np.argmax(gains), below + 1
        if gains[parent] <= 0:
            break
        gains[parent], child[parent] = 0, below
        for row in range(len(moments)):
            if node_of[row] == parent:
                own = passed[ends[row] : ends[row + 1]]
                node_of[row] = above if term[parent] in own else below
                if node_of[row] == above:
                    _add(sums[above], own, moments[row, 0], moments[row, 1])
        np.subtract(sums[parent], sums[above], sums[below])
        for node in (below, above):
            gains[node], term[node] = _best_split(sums[node], offered)

    for node in range(nodes):
        gradient, curvature = sums[node, -1]
        number[node] = cut[term[node]] if child[node] else rate * gradient / (curvature + PENALTY)


@compiled(inline="always")
def _add(sums: np.ndarray, columns: np.ndarray, gradient: float, curvature: float) -> None:
    for column in columns:
        sums[column, 0] += gradient
        sums[column, 1] += curvature
    sums[-1, 0] += gradient
    sums[-1, 1] += curvature


@compiled()
def _best_split(sums: np.ndarray, offered: np.ndarray) -> tuple[float, int]:
    gradient, curvature = sums[-1]
    unsplit = gradient**2 / (curvature + PENALTY)
    best_gain, best_column = 0.0, 0
    for column in offered:
        part, weight = sums[column, 0], sums[column, 1]
        if MIN_CURVATURE <= weight <= curvature - MIN_CURVATURE:
            above = part**2 / (weight + PENALTY)
            below = (gradient - part) ** 2 / (curvature - weight + PENALTY)
            if above + below - unsplit > best_gain:
                best_gain, best_column = above + below - unsplit, column
    return best_gain, best_column


@compiled()
def add_scores(
    by_term: np.ndarray,
    terms: np.ndarray,
    children: np.ndarray,
    numbers: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add these trees' scores to the total of each column of `by_term`.

    Every node is scored for many documents at once, from the leaves up. That is more arithmetic
    than following each document down, but it has no branches and so is several times faster.
    """
    scores = np.empty((terms.shape[1], ROWS_IN_CACHE), np.float32)
    for start in range(0, len(totals), ROWS_IN_CACHE):
        total = totals[start : start + ROWS_IN_CACHE]
        for tree in range(len(terms)):
            for node in range(terms.shape[1] - 1, -1, -1):
                child, number, own = children[tree, node], numbers[tree, node], scores[node]
                if child:
                    values = by_term[terms[tree, node], start : start + ROWS_IN_CACHE]
                    below, above = scores[child], scores[child + 1]
                    for row in range(len(total)):
                        low, high = below[row], above[row]
                        own[row] = high if values[row] > number else low
                else:
                    for row in range(len(total)):
                        own[row] = number
            root = scores[0]
            for row in range(len(total)):
                total[row] += root[row]
