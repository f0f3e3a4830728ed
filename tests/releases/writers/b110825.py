"""Run by the code of release 0.1.0: each function fills the working folder as a user would have."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pipeline
from pipeline.errors import TrackingError
from tests.support import FILLER, KEYWORD, tickets, write_tickets

TEXTS = ["Please help, my invoice!", "oil barrel refinery", "urgent password problem", "", "日本語"]
FAMILIES = (
    "drn,ann,bayes,bayes_pos,naive_bayes,gaussian_bayes,gaussian_nb,"
    "smo,libsvm,j48,svm,maxent,majority,stack"
)
PLUGINS = {
    "released_plugins.py": """
import numpy as np
from sklearn.base import BaseEstimator
from pipeline.models import Majority

class Heir(Majority):
    pass

class Hooked(BaseEstimator):
    def fit(self, X, y):
        self.centres_ = np.array([X[y == k].mean(axis=0) for k in np.unique(y)])
        return self
    def decision_function(self, X):
        return X @ self.centres_.T
    def predict(self, X):
        return self.decision_function(X).argmax(axis=1)
    def save(self, folder):
        np.save(folder / "centres.npy", self.centres_)
    @classmethod
    def load(cls, folder):
        model = cls()
        model.centres_ = np.load(folder / "centres.npy")
        return model
""",
    "model/heir.yaml": "_target_: released_plugins.Heir",
    "model/hooked.yaml": "_target_: released_plugins.Hooked",
    "model/bagged.yaml": """
_target_: sklearn.ensemble.BaggingClassifier
n_estimators: 2
estimator: {_target_: pipeline.models.Majority}
""",
    "model/mixed.yaml": """
defaults: [/features/documents@input, _self_]
_target_: pipeline.models.Stack
members:
  terms: {_target_: sklearn.linear_model.LogisticRegression, input: {weighting: counts}}
  ridge: {_target_: pipeline.models.stack.RadialRidge, input: {weighting: tfidf}}
  inner:
    _target_: pipeline.models.Stack
    members: {bayes: {_target_: pipeline.models.NaiveBayes}}
    input: {weighting: documents}
""",
}


def store():
    write_tickets("tickets.csv", tickets())
    Path("own/model").mkdir(parents=True)
    for name, source in PLUGINS.items():
        Path("own", name).write_text(source)
    single = ["data=files", "data.path=tickets.csv", "n_jobs=1"]
    tuned = ["tune=true", "tuning.trials=2", "tuning.thresholds=true", "keep_model=true"]
    tables = [
        pipeline.run(*single, f"model={FAMILIES}", "model.hidden=[8]", "model.max_epochs=2"),
        pipeline.run(*single, "model=heir,hooked,bagged,mixed", config_dir="own"),
        pipeline.run("data=demo", "model=naive_bayes", "seed=0,1", "n_jobs=1", *tuned),
    ]
    with (
        patch("pipeline.tracking.writing.log_fit", side_effect=TrackingError("It went away.")),
        suppress(pipeline.PipelineError),
    ):
        pipeline.run("data=demo", "model=maxent", "n_jobs=1")

    folders = {run: run for table in tables for run in table.run_id}
    folders["unlogged"] = str(next(Path("outputs/runs").glob("maxent-demo-*/train")))
    write_answers(folders)
    shutil.rmtree("own")


def stack_embeddings():
    """The model only names its encoder, so that is kept beside it."""
    import transformers

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *KEYWORD.values(), *FILLER]
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = transformers.BertConfig(
        vocab_size=len(tokens), hidden_size=16, max_position_embeddings=66, **sizes
    )
    transformers.set_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained("encoder")
    numbers = {token: number for number, token in enumerate(tokens)}
    transformers.BertTokenizer(numbers).save_pretrained("encoder")

    write_tickets("tickets.csv", tickets(90))
    encoder = "model.members.embeddings.input.encoder=encoder"
    pipeline.run("data=files", "data.path=tickets.csv", "model=stack_embeddings", encoder, n_jobs=1)
    shutil.copytree(next(Path("mlruns").glob("*/artifacts/model/classifier")), "model")
    write_answers({"model": "model"})
    for folder in ("mlruns", "outputs"):
        shutil.rmtree(folder)
    for file in Path().glob("mlflow.db*"):
        file.unlink()


def write_answers(folders):
    models = {key: pipeline.load_model(folder) for key, folder in folders.items()}
    expected = {
        key: [model.predict(TEXTS), model.scores(TEXTS).to_numpy().tolist()]
        for key, model in models.items()
    }
    Path("expected.json").write_text(json.dumps({"texts": TEXTS, "answers": expected}))


ARCHIVES = {"store": store, "stack_embeddings": stack_embeddings}
