"""What each member adds to the stack, judged on training documents alone.

python -m benchmarks.stack_members [corpus ...]
"""

import sys

import numpy as np
from scipy.special import log_expit, log_softmax

from benchmarks.inputs import sides
from pipeline.config.compose import Composer
from pipeline.models.base.protocol import FitContext, no_progress
from pipeline.models.stack.combiner import Combiner
from pipeline.models.stack.members import Members
from pipeline.models.stack.stack import ENOUGH_HELD_OUT, default_members
from pipeline.splitting.folds import blocks_of_neighbours, divide

CORPORA = ["reuters_top10", "r52", "newsgroups", "imdb", "trec", "banking77", "tweet_emotion"]


def log_loss(scores: np.ndarray, true: np.ndarray, targets: np.ndarray, multilabel: bool) -> float:
    """Each half of the held-out scores is judged by a combiner fitted to the other."""
    logits, is_first = np.empty(true.shape), np.arange(len(true)) < len(true) // 2
    for half in (is_first, ~is_first):
        combiner = Combiner(multilabel).fit(scores[~half], true[~half], targets)
        logits[half] = combiner.logits(scores[half])
    if multilabel:
        return -log_expit(np.where(true, logits, -logits)).sum()
    return -log_softmax(logits, axis=1)[true].sum()


def rises(data: str) -> list[float]:
    """In the log-loss, as each member in turn is left out."""
    corpus, texts = sides(Composer().settings([f"data={data}", "model=stack"]))[0]
    targets, groups, members = corpus.targets(), corpus.groups(), default_members()
    members["trees"]["estimator"].set_params(random_state=0)
    splits = divide(targets, groups, blocks_of_neighbours(5), ENOUGH_HELD_OUT)
    scores = Members(corpus.multilabel, -1).fit_and_score_folds(
        members, texts, targets, FitContext(groups), splits, no_progress
    )
    true = targets[np.concatenate([test for _, test in splits])]
    is_fair = ~(np.isnan(scores[..., 0]) & true).any(axis=1)
    whole, *without = (
        log_loss(np.delete(scores[is_fair], gone, 2), true[is_fair], targets, corpus.multilabel)
        for gone in ([], *([number] for number in range(len(members))))
    )
    return [loss / whole - 1 for loss in without]


if __name__ == "__main__":
    print("| Corpus |", " | ".join(f"`{name}`" for name in default_members()), "|")
    for name in sys.argv[1:] or CORPORA:
        print(f"| {name} |", " | ".join(f"{100 * it:.1f}" for it in rises(name)), "|", flush=True)
