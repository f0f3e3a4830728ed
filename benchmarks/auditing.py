"""How many of the first 5% that `audit` lists are the 5% of labels that were flipped at random.

pip install cleanlab
python -m benchmarks.auditing [overrides]

cleanlab gets cross-validated probabilities from logistic regression on the same features.
"""

import sys
from dataclasses import replace

import numpy as np
from cleanlab.filter import find_label_issues
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from benchmarks.inputs import as_a_file, sides
from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus
from pipeline.labelling.audit import suspects
from pipeline.models.base.protocol import abilities
from pipeline.stages.restore import Refit

SHARE, SEEDS = 0.05, range(3)


def flip(corpus: Corpus, seed: int) -> tuple[Corpus, np.ndarray]:
    random, documents, classes = np.random.default_rng(seed), [*corpus.documents], corpus.classes
    rows = random.permutation(len(documents))[: round(SHARE * len(documents))]
    for row in rows:
        others = [name for name in classes if name not in documents[row].labels]
        documents[row] = replace(documents[row], labels=(str(random.choice(others)),))
    return replace(corpus, documents=documents), rows


def cleanlabs_rankings(refit: Refit) -> dict[str, np.ndarray]:
    model, corpus = refit.classifier, refit.training.corpus
    vectors, y = abilities(model.estimator).text_vectors, corpus.targets().argmax(axis=1)
    X = (vectors or model.encode)(corpus.texts)
    regression = LogisticRegression(C=10, max_iter=400)
    probabilities = cross_val_predict(regression, X, y, cv=5, method="predict_proba")
    return {
        "cleanlab's scores": np.argsort(get_label_quality_scores(y, probabilities)),
        "cleanlab's issues": find_label_issues(
            y, probabilities, return_indices_ranked_by="self_confidence", n_jobs=1
        ),
    }


def main(overrides: list[str]) -> None:
    settings = Composer().settings(["data=banking77", "model=embed", *overrides])
    found: dict[str, list[float]] = {}
    train = sides(settings)[0][0]
    for seed in SEEDS:
        corpus, flipped = flip(train, seed)
        with as_a_file(settings, corpus) as refit:
            rankings = {"audit": np.array(suspects(refit)["id"], dtype=int) - 1}
            if settings.choices.model != "stack":  # which has no one matrix of features
                rankings |= cleanlabs_rankings(refit)
        for name, rows in rankings.items():
            found.setdefault(name, []).append(np.isin(flipped, rows[: len(flipped)]).mean())
    for name, shares in found.items():
        print(f"{name}: {np.mean(shares):.1%} ({', '.join(f'{it:.1%}' for it in shares)})")


if __name__ == "__main__":
    main(sys.argv[1:])
