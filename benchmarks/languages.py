"""Default `svm` against scikit-learn's character n-grams, in each language of a file.

python -m benchmarks.languages "$PIPELINE_MIRROR/examples/eight-languages.csv.gz"
"""

import sys

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.inputs import settled_on
from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus, Document
from pipeline.corpora.splits import holdout
from pipeline.training.fit import fit

SEEDS, TEST_SHARE = range(5), 0.3


def ours(train: Corpus, texts: list[str], *overrides: str) -> list[str]:
    settings = Composer().settings(["data=banking77", "model=svm", "n_jobs=1", *overrides])
    return [labels[0] for labels in fit(*settled_on(settings, train)).predict(texts)]


def theirs(train: Corpus, texts: list[str]) -> list[str]:
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    labels = [one.labels[0] for one in train.documents]
    return make_pipeline(characters, LinearSVC()).fit(train.texts, labels).predict(texts)


def main(path: str) -> None:
    print("| Language | Words alone | scikit-learn | Default |")
    for language, rows in pd.read_csv(path).groupby("language"):
        pairs = zip(rows.text, rows.label, strict=True)
        corpus = Corpus([Document("", text, (label,)) for text, label in pairs], False)
        accuracies = []
        for seed in SEEDS:
            train, test = map(corpus.subset, holdout(corpus, TEST_SHARE, seed))
            words = ours(train, test.texts, "tokenizer.terms=words")
            answers = np.array([words, theirs(train, test.texts), ours(train, test.texts)])
            accuracies.append((answers == [one.labels[0] for one in test.documents]).mean(axis=1))
        cells = (f"{100 * mean:.1f}" for mean in np.mean(accuracies, axis=0))
        print(f"| {language} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
