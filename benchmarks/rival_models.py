"""fastText and LibMultiLabel's linear models, each with a few settings to choose from.

A rival is a function of training texts, their label matrix, the texts to score and one setting.
It returns scores that are positive where a label applies.
"""

import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

Setting = dict[str, Any]


@dataclass(frozen=True)
class Rival:
    name: str
    scores: Callable[[list[str], np.ndarray, list[str], Setting], np.ndarray]
    settings: list[Setting]
    missing: str = ""  # how to install it, if it is not installed


def rivals(multilabel: bool, threads: int, seed: int) -> list[Rival]:
    no_fasttext = "" if shutil.which("fasttext") else "apt-get install fasttext"
    no_library = "" if find_spec("libmultilabel") else "pip install libmultilabel"
    fixed = {"loss": "ova" if multilabel else "softmax", "thread": threads, "seed": seed}
    fasttext_settings = [
        {"wordNgrams": longest, "epoch": epochs} for longest in (1, 2) for epochs in (25, 100)
    ]
    svm_settings = [{"longest": longest, "C": C} for longest in (1, 2) for C in (1, 8)]
    # Its thresholding method fails with SciPy 1.17.
    methods = ["1vsrest", "cost_sensitive_micro"] if multilabel else ["1vsrest"]
    return [
        Rival("fastText", partial(fasttext, fixed=fixed), fasttext_settings, no_fasttext),
        *(
            Rival(
                f"LibMultiLabel {method}",
                partial(libmultilabel, method=method, threads=threads, seed=seed),
                svm_settings,
                no_library,
            )
            for method in methods
        ),
    ]


def fasttext(
    texts: list[str], targets: np.ndarray, queries: list[str], setting: Setting, fixed: Setting
) -> np.ndarray:
    # fastText reads its file in order, so one that is sorted by class would ruin it.
    order = np.random.default_rng(fixed["seed"]).permutation(len(texts))
    lines = [
        " ".join([*(f"__label__{k}" for k in np.flatnonzero(targets[row])), spaced(texts[row])])
        for row in order
    ]
    options = {"lr": 0.5, "dim": 50, "verbose": 0} | fixed | setting
    with TemporaryDirectory() as scratch:
        Path(scratch, "train").write_text("\n".join(lines) + "\n", "utf-8")
        flags = [str(part) for key, value in options.items() for part in (f"-{key}", value)]
        _run(["supervised", "-input", "train", "-output", "model", *flags], scratch)
        asked = "".join(f"{spaced(text)}\n" for text in queries)
        answers = _run(["predict-prob", "model.bin", "-", "-1"], scratch, asked)

    scores = np.full((len(queries), targets.shape[1]), -0.5)
    for row, answer in zip(scores, answers.splitlines(), strict=True):
        for label, probability in re.findall(r"__label__(\d+) (\S+)", answer):
            row[int(label)] += float(probability)
    return scores


def libmultilabel(
    texts: list[str],
    targets: np.ndarray,
    queries: list[str],
    setting: Setting,
    method: str,
    threads: int,
    seed: int,
) -> np.ndarray:
    from libmultilabel import linear

    np.random.seed(seed)  # its inner folds use the global generator
    longest = setting["longest"]
    vectorizer = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, longest), min_df=longest)
    model = getattr(linear, f"train_{method}")(
        sparse.csr_matrix(targets.astype(np.int64)),
        vectorizer.fit_transform(texts),
        options=f"-s 1 -B 1 -c {setting['C']} -m {threads}",
        verbose=False,
    )
    return np.asarray(model.predict_values(vectorizer.transform(queries)))


def spaced(text: str) -> str:
    """Lower case with punctuation set apart: fastText itself only splits on spaces."""
    return " ".join(re.findall(r"[^\W_]+|[^\w\s]", text.lower()))


def _run(arguments: list[str], folder: str, text: str = "") -> str:
    command = ["fasttext", *arguments]
    return subprocess.run(
        command, cwd=folder, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True
    ).stdout
