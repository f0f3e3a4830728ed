"""Whether `ship recall=0.9` keeps its promise, on documents that it never saw.

python -m benchmarks.recall
"""

import io
from contextlib import redirect_stderr

import numpy as np
from sklearn.metrics import precision_score, recall_score

from benchmarks.inputs import as_a_file, whole_corpus
from pipeline.config.compose import Composer
from pipeline.corpora.splits import holdout
from pipeline.production.calibrating import calibrate
from pipeline.training.folds import Purpose

CASES = [
    ("tweet_emotion", "svm", "joy"),
    ("trec", "maxent", "ENTY"),
    ("reuters_top10", "svm", "interest"),
]
SEEDS, DOCUMENTS, TEST_SHARE, TARGET = range(100, 130), 3000, 0.25, 0.9


def main() -> None:
    print("| Corpus, model and class | Met | Recall | Precision |\n|---|--:|--:|--:|")
    for data, model, name in CASES:
        settings = Composer().settings([f"data={data}", f"model={model}", "n_jobs=1"])
        whole, found = whole_corpus(data), []
        for seed in SEEDS:
            rows = np.random.default_rng(seed).permutation(len(whole.documents))[:DOCUMENTS]
            corpus = whole.subset(rows)
            train, test = map(corpus.subset, holdout(corpus, TEST_SHARE, seed))
            with redirect_stderr(io.StringIO()), as_a_file(settings, train) as refit:
                fitted = refit.classifier, refit.training, refit.held_out(Purpose.SHIPPING)
                shipped = calibrate(*fitted, "accuracy", None, recall=(name, TARGET)).classifier
            true, column = test.targets([name])[:, 0], shipped.classes.index(name)
            given = [it.answer(test.texts).chosen[:, column] for it in (refit.classifier, shipped)]
            found.append(
                [score(true, it) for score in (recall_score, precision_score) for it in given]
            )
        met, means = sum(it[1] >= TARGET for it in found), 100 * np.mean(found, axis=0)
        changes = "{:.0f} → {:.0f} | {:.0f} → {:.0f}".format(*means)
        print(f"| {data}, {model}, {name} | {met} of {len(found)} | {changes} |", flush=True)


if __name__ == "__main__":
    main()
