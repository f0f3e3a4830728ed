"""Any model's scores as probabilities, by a rising curve that is fitted to held-out predictions.

With one label per document, the curve turns each class's distance from the best score into a
logit, so the order of the classes never changes. With several, it turns each score into a logit,
and every class has a slope and an offset of its own, as far as its documents support them.
"""

from dataclasses import dataclass

import numpy as np

KNOT_QUANTILES = (0.02, 0.1, 0.3, 0.7, 0.9, 0.98)
# Standard deviations of the normal priors. Slopes are logarithms.
BEND_SPREAD, CLASS_SLOPE_SPREAD, CLASS_OFFSET_SPREAD, WIDE_SPREAD = 0.5, 0.3, 0.7, 3.0
_TINY = 1e-300


@dataclass(eq=False)
class Calibration:
    multilabel: bool
    from_probabilities: bool  # or from signed margins

    def fit(self, scores: np.ndarray, true: np.ndarray) -> "Calibration":
        """A NaN score stands for a class that the model had never seen."""
        from scipy.optimize import minimize

        known = ~np.isnan(scores)
        fair = known.any(axis=1) if self.multilabel else (known & true).any(axis=1)
        x, true, known = self._positions(scores[fair]), true[fair], known[fair]
        rivals = np.where(true | ~known, -np.inf, x).argmax(axis=1)
        close = known & (true | (np.arange(x.shape[1]) == rivals[:, None]))
        self.knots_ = _knots(x[close & (x != 0)])
        wanted = self._softened(true, known, rivals)
        places, widths, classes = self._places(x), np.diff(self.knots_), x.shape[1]

        # The parameters: the log-slope of the first piece and each later piece's change in it,
        # a common offset, and every class's log-slope and offset.
        spreads = np.r_[WIDE_SPREAD, [BEND_SPREAD] * (len(widths) - 1), WIDE_SPREAD]
        spreads = np.r_[spreads, np.repeat([CLASS_SLOPE_SPREAD, CLASS_OFFSET_SPREAD], classes)]
        usual_slope = 5 / np.abs(self.knots_).max()

        def settle(standardised: np.ndarray) -> np.ndarray:
            bends, offset, slopes, offsets = np.split(
                standardised * spreads, np.cumsum([len(widths), 1, classes])
            )
            rises = usual_slope * np.exp(np.cumsum(bends).clip(max=30)) * widths
            self.heights_ = np.r_[0, np.cumsum(rises)] - rises[self.knots_[1:] <= 0].sum()
            self.slopes_ = np.exp(slopes.clip(max=30) * self.multilabel)
            self.offsets_ = (offset + offsets) * self.multilabel
            return rises

        def objective(standardised: np.ndarray) -> tuple[float, np.ndarray]:
            rises, curve = settle(standardised), self._curve(*places)
            loss, errors = self._loss(curve * self.slopes_ + self.offsets_, wanted, known)
            scaled, (piece, along) = errors * self.slopes_, places
            within, whole = (
                np.bincount(piece.ravel(), each.ravel(), len(rises))
                for each in (scaled * along, scaled)
            )
            beyond = whole.sum() - np.cumsum(whole) - whole.sum() * (self.knots_[1:] <= 0)
            by_bend = np.cumsum(((within + beyond) * rises)[::-1])[::-1]
            by_class = np.r_[errors.sum(), (scaled * curve).sum(axis=0), errors.sum(axis=0)]
            gradient = np.r_[by_bend, by_class * self.multilabel] * spreads
            return loss + standardised @ standardised / 2, gradient + standardised

        settle(minimize(objective, np.zeros(len(spreads)), jac=True, method="L-BFGS-B").x)
        return self

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        logits = self._curve(*self._places(self._positions(scores))) * self.slopes_ + self.offsets_
        return self._from_logits(logits, ~np.isnan(scores))

    def _positions(self, scores: np.ndarray) -> np.ndarray:
        """Where on the curve each score lies."""
        x = scores.astype(np.float64)
        if self.from_probabilities:
            rest = np.log(np.maximum(1 - x, 1e-16)) if self.multilabel else 0
            x = np.log(np.maximum(x, _TINY)) - rest
        return np.nan_to_num(x if self.multilabel else x - np.fmax.reduce(x, axis=1)[:, None])

    def _places(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The straight piece that each position is on, and how far along. The end pieces go on."""
        piece = np.searchsorted(self.knots_[1:-1], x)
        return piece, (x - self.knots_[piece]) / np.diff(self.knots_)[piece]

    def _curve(self, piece: np.ndarray, along: np.ndarray) -> np.ndarray:
        return self.heights_[piece] + along * np.diff(self.heights_)[piece]

    def _from_logits(self, logits: np.ndarray, known: np.ndarray) -> np.ndarray:
        odds = np.exp(logits.clip(-700, 700)) * known
        return odds / (1 + odds if self.multilabel else odds.sum(axis=1, keepdims=True))

    def _loss(
        self, logits: np.ndarray, wanted: np.ndarray, known: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Cross-entropy, and its gradient in the logits."""
        if self.multilabel:
            normaliser = np.logaddexp(0, logits)[known].sum()
        else:
            normaliser = np.log((np.exp(logits) * known).sum(axis=1)).sum()
        return normaliser - (logits * wanted).sum(), self._from_logits(logits, known) - wanted

    def _softened(self, true: np.ndarray, known: np.ndarray, rivals: np.ndarray) -> np.ndarray:
        """One mistake's worth of doubt, so that a faultless sample does not teach certainty."""
        doubt = 1 / (len(true) + 2)
        wanted = true * (1 - doubt)
        wanted[np.arange(len(true)), rivals] += doubt
        return wanted * known


def _knots(positions: np.ndarray) -> np.ndarray:
    knots = np.quantile(positions, KNOT_QUANTILES) if len(positions) else np.array([-1.0])
    knots = np.unique(np.r_[knots, 0])
    # Equal up to rounding, two knots would leave a piece of no width.
    is_apart = np.diff(knots, prepend=-np.inf) > 1e-6 * np.abs(knots).max()
    return knots[is_apart | (knots == 0)]
