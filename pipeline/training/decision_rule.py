"""Which labels a document gets when it may have several, chosen from held-out scores.

docs/methods.md has the method. A rule is a threshold per class, in which NaN leaves a
class to the model.
"""

from dataclasses import dataclass

import numpy as np

from pipeline.evaluation.metrics import METRICS, Totals
from pipeline.evaluation.thresholds import (
    FEWEST_POSITIVES,
    best_threshold,
    labels_above,
    ranked_hits,
)
from pipeline.training.folds import HeldOut
from pipeline.training.spec import DecisionRule

NEARLY_ALWAYS = 0.95  # the share of documents with a label from which no answer may be empty
PARTS = 5  # a rule is judged on each part of the held-out documents, as fitted to the others
LABELS_PER_TRUE_ONE = np.geomspace(1 / 8, 4, 41)  # what the candidates for a shared threshold give
MOST_LABELS = 3000  # more would only slow that search down
LEAST_GAIN_PER_CLASS = 0.005  # over the simpler rules


def nearly_always_labelled(targets: np.ndarray) -> bool:
    return bool(targets.any(axis=1).mean() >= NEARLY_ALWAYS)


def rules_for(metric: str) -> list[DecisionRule]:
    """The simplest first. Only macro-F1 gains from giving a class its own best F1."""
    return ["own", "shared", "per_class"] if metric == "macro_f1" else ["own", "shared"]


@dataclass(frozen=True)
class RuleSearch:
    held: HeldOut
    metric: str
    always_labelled: bool

    def best(self, rules: list[DecisionRule]) -> tuple[DecisionRule, np.ndarray]:
        """The best of the rules, and its answers to documents that did not set its thresholds."""
        if self.held.true.sum() < FEWEST_POSITIVES:
            return "own", self._answers(np.nan)
        answers = {rule: self._cross_validated(rule) for rule in rules}

        def merit(rule: DecisionRule) -> float:
            handicap = LEAST_GAIN_PER_CLASS if rule == "per_class" else 0.0
            return self._score(answers[rule]) - handicap

        rule = max(rules, key=merit)
        return rule, answers[rule]

    def thresholds(self, rule: DecisionRule) -> np.ndarray:
        """A class that gains nothing by its own threshold keeps the shared one, or the model's."""
        true, scores, chosen = self.held.true, self.held.scores, self.held.chosen
        thresholds = np.full(true.shape[1], np.nan)
        if rule in ("shared", "per_class"):
            sample = slice(None, None, true.sum() // MOST_LABELS + 1)
            thresholds[:] = self._among(sample)._shared_threshold()
            chosen = labels_above(thresholds, scores, chosen, always_labelled=False)
        if rule in ("per_class", "tuned"):
            best = np.array(list(map(best_threshold, true.T, scores.T, chosen.T)))
            thresholds = np.where(np.isnan(best), thresholds, best)
        return thresholds

    def _shared_threshold(self) -> float:
        true, scores = self.held.true, self.held.scores
        scored, wanted = ~np.isnan(scores), np.round(LABELS_PER_TRUE_ONE * true.sum())
        if not (most := min(int(wanted[-1]), int(scored.sum()))):
            return np.nan
        # The last threshold has no known score below it.
        cuts, _, given = (part[:-1] for part in ranked_hits(true[scored], scores[scored], most))
        if not len(cuts):
            return np.nan
        cuts = cuts[np.unique(np.minimum(np.searchsorted(given, wanted), len(cuts) - 1))]
        return float(max(cuts, key=lambda cut: self._score(self._answers(cut))))

    def _cross_validated(self, rule: DecisionRule) -> np.ndarray:
        answers = np.empty_like(self.held.chosen)
        part = np.arange(len(answers)) % PARTS
        for number in range(PARTS):
            thresholds = self._among(part != number).thresholds(rule)
            answers[part == number] = self._among(part == number)._answers(thresholds)
        return answers

    def _among(self, rows: np.ndarray | slice) -> "RuleSearch":
        held = HeldOut(*(field[rows] for field in self.held))
        return RuleSearch(held, self.metric, self.always_labelled)

    def _answers(self, thresholds: np.ndarray | float) -> np.ndarray:
        return labels_above(thresholds, self.held.scores, self.held.chosen, self.always_labelled)

    def _score(self, answers: np.ndarray) -> float:
        return float(METRICS[self.metric].score(Totals.of(self.held.true, answers)))
