"""Whether a batch's texts differ from the training texts in more than their classes' shares.

Each sign must be beyond chance, and also large. A big batch makes any trifle significant.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.stats import nbinom

from pipeline.classifier.word_profile import FEWEST_LISTED, ByClass, WordProfile, Words
from pipeline.evaluation.batch import Drift, NewWord
from pipeline.evaluation.predictions import EXCERPT_LENGTH
from pipeline.evaluation.shares import Confusions

WORD_LEVEL, TRAIT_Z = 0.01, 3.0  # together, chance alone raises the alarm under 2% of the time
SURGE = 2  # a word is new if it is so many times as common as expected
LEAST_WITH_NEW_WORDS = 0.05  # of the batch, beyond what is expected
# In standard deviations within a class, and in the measure's own units.
LEAST_NOVELTY, LEAST_LENGTH, LEAST_DOUBT = (0.25, 0.03), (0.5, 0.25), (0.3, 0.03)
WORDS_SHOWN, SHOWN_LEVEL, EXAMPLES = 12, 0.001, 3


class TextCheck:
    """Of one input, or any part of it."""

    def __init__(
        self,
        texts: Sequence[str],
        profile: WordProfile,
        probabilities: np.ndarray,
        known: Confusions | None,
    ) -> None:
        self.texts, self.profile, self.found = texts, profile, Words.of(texts)
        self.columns, self.listed = profile.columns(self.found.words), len(profile.hashes)
        self.traits = self.found.traits(self.found.present @ (self.columns < 0))
        self.doubt = doubt_of(probabilities)
        self.usual_doubt = known and ByClass.of(doubt_of(known.probabilities), known.true)

    def drift(self, rows: np.ndarray, mixes: Sequence[np.ndarray]) -> Drift:
        """`mixes` are guesses at the rows' shares, the last for no class. Any may explain."""
        present = self.found.present[rows]
        now, expected, p = self._word_shares(present, mixes)
        is_new = p < WORD_LEVEL / max(int((now * len(rows) > 1.5).sum()), self.listed, 1)
        signs = list(self._signs(rows, mixes))
        holds_new = present @ is_new
        excess = (holds_new > 0).mean() - (1 - np.prod(1 - expected[is_new]))
        if is_new.any() and max(excess, (now - expected)[is_new].max()) >= LEAST_WITH_NEW_WORDS:
            signs.insert(0, f"{(holds_new > 0).mean():.0%} of them hold a word that has surged")
        if not signs:
            return Drift([], [], [])

        shown = np.flatnonzero(p < SHOWN_LEVEL)
        if not len(shown):
            shown = np.flatnonzero((self.columns < 0) & (now * len(rows) > 1.5))
        shown = shown[np.argsort(-now[shown] * np.log(now[shown] / expected[shown]), kind="stable")]
        words = [
            NewWord(self.found.words[at], float(now[at]), self._in_training(at))
            for at in shown[:WORDS_SHOWN].tolist()
        ]
        return Drift(signs, words, self._examples(rows, present[:, shown[:WORDS_SHOWN]]))

    def _word_shares(
        self, present: sparse.csr_array, mixes: Sequence[np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The share of texts with each word, the most that a mix explains, and p for a surge.

        The training texts are a sample too, so a count is held against a negative binomial.
        """
        profile, count = self.profile, present.shape[0]
        sizes, held = profile.traits[0], present.sum(axis=0)
        expected, p = np.zeros(len(held)), np.zeros(len(held))
        for mix in mixes:
            weights = mix / np.maximum(sizes, 1) * (sizes > 0)
            one = max(float(np.average(weights, weights=mix)), 1 / float(sizes.sum()))  # text
            rate, variance = (
                np.append(weights**k @ profile.counts, (FEWEST_LISTED - 1) * one**k)[self.columns]
                + one**k
                for k in (1, 2)
            )
            expected, shape = np.maximum(expected, rate), rate**2 / variance / profile.unit_size
            tested = held > SURGE * count * rate
            mean, shape = count * rate[tested] / profile.unit_size, shape[tested]
            counted = np.floor(held[tested] / profile.unit_size)
            p[tested] = np.maximum(p[tested], nbinom.sf(counted - 1, shape, shape / (shape + mean)))
            p[~tested] = 1
        return held / count, expected.clip(max=1), p

    def _signs(self, rows: np.ndarray, mixes: Sequence[np.ndarray]) -> Iterator[str]:
        def moved(values: np.ndarray, usual: ByClass, at: int, least: tuple[float, float]) -> float:
            """By how much it departs from the nearest mix, or 0 if that is nothing much."""
            variance, own, gaps = float(usual.variances[at]), values[rows, at], []
            for mix in mixes:
                weights = mix / mix.sum()
                gap = float(own.mean() - weights @ usual.means[:, at])
                noise = variance * (weights**2 / np.maximum(usual.sizes, 1)).sum()
                noise += max(variance, float(own.var())) / len(own)
                chance = TRAIT_Z * (noise * self.profile.unit_size) ** 0.5
                gaps.append(gap * (abs(gap) > max(chance, least[0] * variance**0.5, least[1])))
            return min(gaps, key=lambda gap: abs(gap))

        usual = ByClass(*self.profile.traits)
        if (gap := moved(self.traits, usual, 0, LEAST_NOVELTY)) > 0:
            now = self.traits[rows, 0].mean()
            yield f"{now:.0%} of their words are unknown, where {now - gap:.0%} was expected"
        if gap := moved(self.traits, usual, 1, LEAST_LENGTH):
            yield f"they have {np.exp(gap):.1f} times as many words"
        if self.usual_doubt and moved(self.doubt, self.usual_doubt, 0, LEAST_DOUBT) > 0:
            yield "the model is less sure of them"

    def _in_training(self, word: int) -> float:
        """0 for a word that is not listed."""
        sizes, column = self.profile.traits[0], self.columns[word]
        return float(self.profile.counts[:, [column]].sum() / sizes.sum()) if column >= 0 else 0.0

    def _examples(self, rows: np.ndarray, shown: sparse.csr_array) -> list[str]:
        """The strangest texts, each with new words that no earlier one has."""
        left, holds, examples = np.ones(shown.shape[1]), shown.tocsr(), []
        strangeness = self.traits[rows].prod(axis=1) / 10 + (holds.sum(axis=1) > 0)
        for _ in range(min(EXAMPLES, len(rows))):
            best = int(np.argmax(np.minimum(holds @ left, 2) + strangeness))
            examples.append(self.texts[rows[best]][:EXCERPT_LENGTH])
            left[holds[[best]].indices], strangeness[best] = 0, -np.inf
        return list(dict.fromkeys(examples))


def doubt_of(probabilities: np.ndarray) -> np.ndarray:
    """About the chance that an answer is wrong, as a column."""
    p = probabilities.astype(float)
    return np.minimum(p, 1 - p).max(axis=1, keepdims=True)
