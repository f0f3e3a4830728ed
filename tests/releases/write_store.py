"""Run by a released commit's own code: fills the working folder as a user of it would have."""

import json
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import pipeline
from pipeline.errors import TrackingError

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
models = {key: pipeline.load_model(folder) for key, folder in folders.items()}
expected = {
    key: [model.predict(TEXTS), model.scores(TEXTS).to_numpy().tolist()]
    for key, model in models.items()
}
Path("expected.json").write_text(json.dumps({"texts": TEXTS, "answers": expected}))
print(pipeline.__file__)
