"""What another system's answer says of a document's classes, by how right that system has been."""

from dataclasses import dataclass

import numpy as np

from pipeline.corpora.document import Said

# Until labels tell: how far an answer gets from chance towards certainty, and how many labels that
# belief is worth.
USUAL_SKILL, WORTH_OF_BELIEF = 0.7, 2
FEWEST_TO_DISMISS = 20  # labels, to find that a column is no better than chance
POOLING = 5  # a class's own rates count as far as it has more documents than this
# A system's mistakes repeat on similar texts, so a poor one's answers must count for less than
# independent ones would. The teacher is too sure of itself, so a good one's must count for more.
# Both are multiplied by the square of the skill: logits for one label, and a factor for several.
BONUS, WEIGHT_OF_SEVERAL = 10.0, 3.0


@dataclass(frozen=True)
class Reliability:
    """With one label, the system is right with the chance `skill`, and else answers at random.

    With several, it gives each class at one rate where the document has it, and another where not.
    """

    skill: float  # 0 for a column that is no better than chance
    for_class: np.ndarray  # the log of how much likelier a class becomes by being in the answer
    against_class: np.ndarray  # and by being left out of it

    @classmethod
    def of(cls, true: np.ndarray, checked: Said, others: Said, multilabel: bool) -> "Reliability":
        """`checked` are the answers to the documents with the labels `true`."""
        true, given = true[checked.is_valid], checked.chosen[checked.is_valid]
        every = np.vstack([given, others.chosen[others.is_valid]])
        if multilabel:
            return cls._of_several(true, given, (every.sum(axis=0) + 0.5) / (len(every) + 1))
        usual = (every.sum(axis=0) + 1) / (len(every) + every.shape[1])
        skill = _skill((true & given).sum(), (true @ usual).sum(), len(true))
        return cls(skill, np.log1p(skill / (1 - skill) / usual), np.zeros(len(usual)))

    @classmethod
    def _of_several(cls, true: np.ndarray, given: np.ndarray, usual: np.ndarray) -> "Reliability":
        sizes, hits = true.sum(axis=0), (true & given).sum(axis=0)
        skill = _skill(hits.sum(), sizes @ usual, sizes.sum())
        recall = (hits + POOLING * (skill + (1 - skill) * usual)) / (sizes + POOLING)
        wrongly = given.sum(axis=0) - hits + POOLING * (1 - skill) * usual
        wrongly /= len(true) - sizes + POOLING
        ratios = np.log(recall / wrongly), np.log((1 - recall) / (1 - wrongly))
        return cls(skill, *(ratio * (skill > 0) for ratio in ratios))

    def log_odds(self, said: Said) -> np.ndarray:
        """What each document's answer adds to each class's log-odds. An invalid one adds none."""
        return np.where(said.chosen, self.for_class, self.against_class) * said.is_valid[:, None]

    def evidence(self, said: Said, multilabel: bool) -> np.ndarray:
        """What the answers add to the teacher's logits.

        Log-odds favour rare classes, which only suits a teacher that knows the classes' shares.
        """
        if multilabel:
            return WEIGHT_OF_SEVERAL * self.skill**2 * self.log_odds(said)
        return BONUS * self.skill**2 * said.chosen


def _skill(hits: float, by_chance: float, trials: int) -> float:
    """It must beat chance by two standard errors, lest a lucky column of noise be believed."""
    luck = 2 * (by_chance * (1 - by_chance / max(trials, 1))) ** 0.5
    if trials >= FEWEST_TO_DISMISS and hits <= by_chance + luck + 1:
        return 0.0
    beyond = hits - by_chance + WORTH_OF_BELIEF * USUAL_SKILL
    return float(max(beyond / (trials - by_chance + WORTH_OF_BELIEF), 0))
