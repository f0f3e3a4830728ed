"""A run's identity follows the code that computes it, and no other."""

import shutil
import sys
import threading
from importlib import import_module
from pathlib import Path

import pytest

from pipeline.config.compose import Composer
from pipeline.config.targets import locate
from pipeline.persistence.plugins import modules_used
from pipeline.stages import Folders, runner
from pipeline.stages.identity import identify, stage_code
from pipeline.training.building import build_estimator
from pipeline.utils import sources
from tests.classifier.families import MODELS, TEXTS, fit_tiny

STAGES = ("download", "tokenize", "tfidf", "train", "evaluate")
SOME_MODELS = ("bayes", "drn", "stack", "svm")
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


def forget_sources():
    for function in (sources._file, sources._file_digest, sources._imported_by):
        function.cache_clear()


@pytest.fixture
def spoiled_by(tmp_path, monkeypatch):
    """Edits a file in a copy of the package, and tells which caches and models that spoils."""
    copy = shutil.copytree(sources.PACKAGE, tmp_path / "pipeline")
    monkeypatch.setattr(sources, "PACKAGE", copy)
    settings = {name: Composer().settings([f"model={name}", "data=r8"]) for name in SOME_MODELS}

    def digests():
        forget_sources()
        caches = {stage: stage_code(stage, settings["svm"]) for stage in STAGES[:3]}
        return caches | {name: identify(settings[name], "data") for name in settings}

    def edit(*files):
        before = digests()
        for file in files:
            with (copy / file).open("a") as source:
                source.write("\nEDITED = True\n")
        return {name for name, value in digests().items() if value != before[name]}

    yield edit
    forget_sources()


@pytest.mark.parametrize(
    ("files", "spoiled"),
    [
        ("report/figures.py evaluation/statistics/bootstrap.py report/page.py commands/run.py", ""),
        ("models/new.py models/__init__.py persistence/stored_types.py", ""),
        ("corpora/imdb.py corpora/files/formats/arff.py", ""),
        ("corpora/reuters_sgml.py", "download"),  # runs follow the documents' content
        ("models/network/kernels.py", "drn"),
        ("models/bayes/base.py", "bayes stack"),
        ("models/linear/regularized.py", "svm"),
        ("evaluation/metrics.py", "bayes drn stack svm"),
        ("text/words.py", "tokenize tfidf bayes drn stack svm"),
    ],
)
def test_an_edit_spoils_only_what_it_computes(spoiled_by, files, spoiled):
    assert spoiled_by(*files.split()) == set(spoiled.split())


def test_only_the_libraries_that_a_model_uses_count():
    def libraries(model):
        return stage_code("train", Composer().settings([f"model={model}"]))["libraries"].keys()

    assert {"numba", "torch", "numpy"} <= libraries("drn")
    assert {"numba", "torch"}.isdisjoint(libraries("naive_bayes"))
    assert "torch" not in libraries("svm")


class Tracer:
    """Notes each module of ours in which a function runs."""

    def __init__(self):
        self.modules = set()

    def __call__(self, frame, event, _):
        name = frame.f_globals.get("__name__", "")
        if event == "call" and name.startswith("pipeline."):
            self.modules.add(name)

    def during(self, function, *arguments):
        threading.setprofile(self)
        sys.setprofile(self)
        try:
            return function(*arguments)
        finally:
            sys.setprofile(None)
            threading.setprofile(None)


@pytest.mark.parametrize("name", MODELS)
def test_all_of_a_models_code_that_runs_is_in_its_identity(name):
    fit_tiny(name, True).predict(TEXTS)  # imports and compiles
    tracer = Tracer()
    tracer.during(lambda: fit_tiny(name, True).predict(TEXTS))
    estimator = build_estimator(Composer().settings([f"model={name}"]))
    followed = sources.reached({"pipeline.stages.train", *modules_used(estimator)})
    ran = {module for module in tracer.modules if module.startswith("pipeline.models.")}
    assert len(ran) > 3
    assert ran - followed <= sources.INERT


def test_all_of_a_stages_code_that_runs_is_followed(project):
    overrides = ["data=demo", "model=naive_bayes", "tune=true", "tuning.trials=2", "n_jobs=1"]
    settings = Composer().settings([*overrides, "tuning.thresholds=true", "tokenizer=fitted"])
    folders = Folders.under(Path("stages"))
    model = build_estimator(settings)
    targets = {"download": locate(settings.data["_target_"]), "train": model, "evaluate": model}
    targets["split"] = locate(settings.split.target)
    # Saving an object asks whether it has hooks. The model that is evaluated counts as the train
    # stage's code.
    helpers = {"pipeline.models.base.protocol", "pipeline.models.one_vs_rest"}
    for stage in runner.STAGES:
        module, tracer = f"pipeline.stages.{stage}", Tracer()
        getattr(folders, stage).mkdir(parents=True)
        given = runner.settings_at(stage, settings, folders)
        function = getattr(import_module(module), stage)
        tracer.during(function, given, folders, getattr(folders, stage))
        assert module in tracer.modules
        missed = tracer.modules - sources.reached({module, *modules_used(targets.get(stage))})
        assert missed - helpers <= sources.INERT, stage
