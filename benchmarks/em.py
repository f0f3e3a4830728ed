"""One EM iteration with H hidden nodes, against H fits of scikit-learn's MultinomialNB.

    python -m benchmarks.em [ARCHIVE]

ARCHIVE is aclImdb_v1.tar.gz, whose training reviews are then used. Without it the counts are
synthetic. A ratio under 1 means that the EM iteration is the cheaper.
"""

import argparse
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB
from threadpoolctl import threadpool_limits

from pipeline.corpora.imdb import read_imdb
from pipeline.models.bayes.em import expect
from pipeline.models.bayes.sum_of_products import DocumentMixture
from pipeline.text.counts import count_terms
from pipeline.text.tokenizer import Tokenizer

HIDDEN_NODES = (1, 2, 4, 16, 64)
ALPHA = 0.1


def reviews(archive: Path) -> tuple[sparse.csr_array, np.ndarray]:
    training = [review for review in read_imdb(archive).documents if review.side == "train"]
    counts = count_terms(map(Tokenizer(emoji=False), (review.text for review in training)))
    return counts.matrix, np.array([review.labels == ("pos",) for review in training], dtype=int)


def synthetic() -> tuple[sparse.csr_array, np.ndarray]:
    """25,000 documents of 120 tokens, drawn from 70,000 terms by Zipf's law."""
    odds = 1 / np.arange(10, 70_010)
    tokens = np.random.default_rng(0).choice(len(odds), (25_000, 120), p=odds / odds.sum())
    return count_terms(list(map(str, row)) for row in tokens).matrix, np.arange(25_000) % 2


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=5))


def em_iteration_seconds(X: sparse.csr_array, y: np.ndarray, n_nodes: int) -> float:
    """An M step and a soft E step, with the objective, over every class."""
    mixtures = [DocumentMixture(X[y == label], n_nodes, ALPHA, 0.5) for label in np.unique(y)]
    starts = [mixture.start(np.random.default_rng(0)) for mixture in mixtures]

    def iterate() -> None:
        for mixture, responsibilities in zip(mixtures, starts, strict=True):
            log_joint, _ = mixture.evaluate(mixture.maximize(responsibilities))
            expect(log_joint, hard=False)

    return seconds(iterate)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("archive", nargs="?", type=Path)
    archive = parser.parse_args().archive
    counts, y = reviews(archive) if archive else synthetic()
    X = counts.astype(np.float64)

    print(f"{'Movie reviews' if archive else 'Synthetic'}: {X.shape[0]:,} x {X.shape[1]:,}\n")
    print("| H | EM iteration, ms | H MultinomialNB fits, ms | Ratio |\n|---|---|---|---|")
    with threadpool_limits(1):
        one_fit = seconds(lambda: MultinomialNB(alpha=ALPHA).fit(X, y))
        for n_nodes in HIDDEN_NODES:
            em, fits = em_iteration_seconds(X, y, n_nodes), n_nodes * one_fit
            print(f"| {n_nodes} | {em * 1000:.1f} | {fits * 1000:.1f} | {em / fits:.2f} |")


if __name__ == "__main__":
    main()
