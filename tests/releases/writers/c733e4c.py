"""Run by the code of release 0.2.0: each function fills the working folder as a user would have."""

import json
import random
import shutil
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from mlflow import MlflowClient

import pipeline
from pipeline.errors import TrackingError

TOPICS = {
    "billing": ["invoice", "refund", "charge", "receipt", "payment", "price"],
    "login": ["password", "locked", "username", "reset", "token", "profile"],
    "shipping": ["parcel", "courier", "delivery", "tracking", "depot", "box"],
}
FILLER = ["please", "help", "today", "account", "order", "problem", "thanks", "urgent", "team"]
CLEAR = [
    "invoice refund\nplease help, payment charge receipt today",
    "password locked\nurgent username reset token problem",
    "parcel courier\norder delivery tracking depot thanks",
]
TEXTS = [
    *CLEAR,
    "Refund my parcel's PAYMENT, 2 times 🙁",
    "locked box depot",
    "zebra",
    "",
    "日本語",
]
RECORDS = [
    {"title": "invoice refund", "text": "please help with the parcel payment"},
    {"title": "courier", "text": "urgent delivery problem, box locked in depot"},
]
SINGLE = ["data=files", "data.path=tickets.csv", "data.text=[title,text]", "n_jobs=1"]
SEVERAL = ["data=files", "data.path=tagged.csv", "tuning.thresholds=true", "n_jobs=1"]
POOL = ["data.unlabelled_path=inbox.csv"]
SMALL = ["model.hidden=[8,8]", "model.max_epochs=4"]

# It does well only with a text that looks like a number and with an infinite limit.
PLUGIN = """
import numpy as np
from sklearn.base import BaseEstimator

class Centroids(BaseEstimator):
    def __init__(self, edition="0", limit=0.0):
        self.edition = edition
        self.limit = limit
    def fit(self, X, y):
        centres = np.array([np.ravel(X[y == k].mean(axis=0)) for k in np.unique(y)])
        self.centres_ = np.minimum(centres, self.limit) * {"0": -1, "1": 1}[self.edition]
        return self
    def decision_function(self, X):
        return X @ self.centres_.T
    def predict(self, X):
        return self.decision_function(X).argmax(axis=1)
"""
PLUGIN_CONFIG = """
_target_: {module}.Centroids
edition: "0"
limit: 0.0
search:
  edition: {{choices: ["1"]}}
  limit: {{choices: [.inf]}}
"""


def tickets(count, seed, multilabel=False):
    """A word in ten is another class's, and a label in twenty-five is drawn at random."""
    draw, rows = random.Random(seed), []
    every = [word for words in TOPICS.values() for word in words]
    for number in range(count):
        labels = sorted(draw.sample(list(TOPICS), draw.choice([1, 1, 2]) if multilabel else 1))
        words = [word for label in labels for word in draw.choices(TOPICS[label], k=4)]
        words += draw.choices(FILLER, k=5) + draw.choices(every)
        draw.shuffle(words)
        if draw.random() < 0.04:
            labels = [draw.choice(list(TOPICS))]
        rows.append([f"t{seed}-{number}", " ".join(words[:2]), " ".join(words[2:]), labels])
    table = pd.DataFrame(rows, columns=["id", "title", "text", "label"])
    return table.assign(label=table.label.str.join("|"))


def write_files(module):
    tickets(210, 0).to_csv("tickets.csv", index=False)
    tickets(90, 1).to_csv("later.csv", index=False)
    tickets(150, 2).drop(columns="label").to_csv("inbox.csv", index=False)
    tagged = tickets(210, 3, multilabel=True)
    tagged = tagged.assign(text=tagged.title + " " + tagged.text).drop(columns="title")
    tagged.to_csv("tagged.csv", index=False)
    Path("own/model").mkdir(parents=True)
    Path("own/model/centroids.yaml").write_text(PLUGIN_CONFIG.format(module=module))
    Path(f"{module}.py").write_text(PLUGIN)


def run(*overrides, **settings):
    return pipeline.run(*overrides, **settings).run_id.tolist()


def answers_of(source, texts=TEXTS):
    """Pairs of an input and the columns of its answers."""
    model = pipeline.load_model(source)
    inputs = [texts, RECORDS] if len(model.text_columns) == 2 else [texts]
    return [[given, model.answers(given).to_dict("list")] for given in inputs]


def write_expected(expected):
    Path("expected.json").write_text(json.dumps(expected))


def store():
    write_files("tuned_plugin")
    tune = ["tune=true", "tuning.trials=4"]
    poor = ["model.alpha=1000000.0", "model.n_hidden=1"]  # so that a later trial wins
    runs = {
        "tuned": run(*SINGLE, "model=bayes", *poor, *tune),
        "tuned_plugin": run(*SINGLE, "model=centroids", *tune, config_dir="own"),
        "folds": run(*SINGLE, "model=naive_bayes", "split=kfold", "split.folds=3"),
        "thresholds": run(*SEVERAL, "model=maxent"),
        "semi": run(*SINGLE, *POOL, "model=bayes_semi", "split.per_class=8"),
        "not_kept": run(*SINGLE, "model=maxent", "keep_model=false"),
        "plain": run(*SINGLE, "model=svm"),
    }
    runs = {name: ids[0] for name, ids in runs.items()}
    pipeline.ship(runs["plain"], "router", precision=0.8, register="router@live")
    runs["evaluation"] = pipeline.evaluate("router", "later.csv").run_id
    client = MlflowClient("sqlite:///mlflow.db")
    experiment = client.get_experiment_by_name("topicbench").experiment_id
    for kind in ("summary", "shipment"):
        (found,) = client.search_runs([experiment], f"tags.kind = '{kind}'")
        runs[kind] = found.info.run_id
    with (
        patch("pipeline.tracking.writing.log_fit", side_effect=TrackingError("It went away.")),
        suppress(pipeline.PipelineError),
    ):
        pipeline.run(*SINGLE, "model=j48")

    kept = ("plain", "tuned", "tuned_plugin", "thresholds", "semi", "shipment")
    answers = {name: answers_of(runs[name]) for name in kept}
    answers["unlogged"] = answers_of(next(Path("outputs/runs").glob("j48-*/train")))
    write_expected({"runs": runs, "answers": answers})


def project():
    pipeline.init()


def shipped():
    write_files("shipped_plugin")
    plugin = ["model=centroids", "model.edition='1'", "model.limit=1.0"]
    # A few ordinary texts are slightly unfamiliar, and get a confidence between none and full.
    ordinary = tickets(60, 4)
    ship_all(
        [*TEXTS, *(ordinary.title + "\n" + ordinary.text)],
        svm=(run(*SINGLE, "model=svm"), 0.8),
        maxent=(run(*SINGLE, "model=maxent"), None),
        naive_bayes=(run(*SINGLE, "model=naive_bayes"), None),
        bayes=(run(*SINGLE, "model=bayes", "model.n_hidden=2"), 0.8),
        bayes_cond=(run(*SINGLE, "model=bayes_cond"), None),
        drn=(run(*SINGLE, "model=drn", *SMALL), 0.8),
        j48=(run(*SINGLE, "model=j48"), None),
        stack=(run(*SINGLE, "model=stack"), 0.8),
        bayes_semi=(run(*SINGLE, *POOL, "model=bayes_semi"), None),
        thresholds=(run(*SEVERAL, "model=svm"), 0.7),
        plugin=(run(*SINGLE, *plugin, config_dir="own"), 0.8),
    )


def shipped_encoders():
    from tests.encoders.tiny import settings_for, write_encoder

    write_files("shipped_plugin")
    words = [*(word for words in TOPICS.values() for word in words), *FILLER]
    encoder = write_encoder("encoder", words=words)
    targets = {"embed": 0.8, "finetune": None, "stack_embeddings": 0.8}
    runs = {name: run(*SINGLE, *settings_for(name, encoder), model=name) for name in targets}
    ship_all([*CLEAR, "zebra"], **{name: (runs[name], targets[name]) for name in targets})


def ship_all(texts, **shipments):
    """Leaves only the shipped folders, their answers and a file to evaluate them on."""
    for name, ((run_id,), precision) in shipments.items():
        pipeline.ship(run_id, name, precision)
    expected = {name: answers_of(name, texts) for name in shipments}
    for path in Path().iterdir():
        if path.name not in (*shipments, "later.csv"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    write_expected(expected)


ARCHIVES = {each.__name__: each for each in (project, store, shipped, shipped_encoders)}
