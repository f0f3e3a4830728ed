"""`predict` with shipped models, beside a plain script and fastText. Every time is a whole process.

python -m benchmarks.labelling [svm stack embed]
"""

import csv
import random
import shutil
import subprocess
import sys
import time
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import whole_corpus
from benchmarks.overhead import PIPELINE
from benchmarks.rival_models import spaced
from pipeline.corpora.document import Document
from pipeline.models.encoders.hub import MINILM

CORPORA = "reuters90", "newsgroups", "imdb"
ITEMS, ITEMS_FOR_ENCODER, TRAINING = 75_000, 1000, 3000
IMPORTS = (
    "from sklearn.svm import LinearSVC; from sklearn.feature_extraction.text import TfidfVectorizer"
)
TRAIN_SCRIPT = f"""{IMPORTS}
import joblib, pandas, sklearn.pipeline
table = pandas.read_csv("train.csv", keep_default_na=False)
model = sklearn.pipeline.make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC())
joblib.dump(model.fit(table.text, table.label), "plain.joblib")
"""
LABEL_SCRIPT = """
import joblib, pandas
table = pandas.read_csv("news.csv", keep_default_na=False)
labels = joblib.load("plain.joblib").predict(table.text)
table[["id"]].assign(labels=labels).to_csv("plain.csv", index=False)
"""


def seconds(*command: str, repeats: int = 1) -> float:
    """The least of several times."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, input=b"oil prices rose\n")
        times.append(time.perf_counter() - started)
    return min(times)


def distinct_texts() -> list[str]:
    """News, posts and reviews, mixed. A text that came twice would find all its words known."""
    texts = list(dict.fromkeys(text for data in CORPORA for text in whole_corpus(data).texts))
    return random.Random(0).sample(texts, ITEMS)


def write_files(labelled: list[Document], news: list[str]) -> None:
    tables: dict[str, list[tuple[object, str]]] = {
        "train.csv": [("label", "text"), *((one.labels[0], one.full_text) for one in labelled)],
        "news.csv": [("id", "text"), *enumerate(news)],
        "few.csv": [("id", "text"), *enumerate(news[:ITEMS_FOR_ENCODER])],
    }
    for name, rows in tables.items():
        with Path(name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    lines = (f"__label__{one.labels[0]} {spaced(one.full_text)}\n" for one in labelled)
    Path("train.txt").write_text("".join(lines), "utf-8")
    Path("news.txt").write_text("".join(f"{spaced(text)}\n" for text in news), "utf-8")


def main(models: list[str]) -> None:
    labelled, news = whole_corpus("r8").documents[:TRAINING], distinct_texts()
    with TemporaryDirectory() as scratch, chdir(scratch):
        write_files(labelled, news)
        seconds(sys.executable, "-c", TRAIN_SCRIPT)
        imports = seconds(sys.executable, "-c", IMPORTS, repeats=5)
        script = seconds(sys.executable, "-c", LABEL_SCRIPT, repeats=2)
        print("| | One text, s | Against the imports | Items a second | Against the script |")

        def row(name: str, cold: float, rate: float) -> None:
            ratios = cold / imports, rate * script / ITEMS
            cells = f"{cold:.2f} | {ratios[0]:.2f}× | {rate:,.0f} | {ratios[1]:.3g}×"
            print(f"| {name} | {cells} |", flush=True)

        row("scikit-learn", imports, ITEMS / script)
        if shutil.which("fasttext"):
            seconds("fasttext", "supervised", "-input", "train.txt", "-output", "fast")
            cold, whole = (
                seconds("fasttext", "predict", "fast.bin", name, repeats=2)
                for name in ("-", "news.txt")
            )
            row("fastText", cold, ITEMS / whole)
        for model in models:
            variants = [[], ["precision=0.95"], ["tokenizer=news"]] if model == "svm" else [[]]
            variants = [[f"model.encoder={MINILM}"]] if model == "embed" else variants
            for variant in variants:
                is_shipping = variant == ["precision=0.95"]
                if not is_shipping:
                    seconds(
                        *PIPELINE, "data=files", "data.path=train.csv", f"model={model}", *variant
                    )
                seconds(*PIPELINE, "ship", *variant * is_shipping)
                name, items = (
                    ("few.csv", ITEMS_FOR_ENCODER) if model == "embed" else ("news.csv", ITEMS)
                )
                predict = [*PIPELINE, "predict", "run=shipped", "output=out.csv"]
                cold = seconds(*predict, repeats=3)
                whole = seconds(*predict, f"input={name}", repeats=2 if model == "svm" else 1)
                row(" ".join([model, *variant]), cold, items / whole)


if __name__ == "__main__":
    main(sys.argv[1:] or ["svm", "stack", "embed"])
