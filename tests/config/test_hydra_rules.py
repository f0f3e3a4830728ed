"""Hydra's own settings are honoured or refused by name, and `_target_` means what it does there."""

import os
import sys
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectPercentile, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import pipeline
from pipeline.config import targets
from pipeline.config.compose import CONF, Composer
from pipeline.config.plan import make_plan
from pipeline.corpora.demo import TOPIC_WORDS, generate_demo
from pipeline.stages.identity import identify
from pipeline.training.building import build_estimator
from tests.support import artifacts, command, tracked

CALLBACK = """
import os
from hydra.experimental.callback import Callback

class Diary(Callback):
    def note(self, *words):
        with open("diary", "a") as file:
            print(*words, file=file)
    def on_multirun_start(self, config, **_): self.note("start")
    def on_job_start(self, config, **_): self.note(config.seed, os.environ["COLOUR"])
    def on_multirun_end(self, config, **_): self.note("end")
"""
EXPERIMENT = """# @package _global_
hydra:
  callbacks: {diary: {_target_: diary.Diary}}
  job: {env_set: {COLOUR: blue}}
  sweep: {dir: there}
  sweeper: {params: {seed: "range(2)", model: majority}}
"""
PLUGIN = """
defaults: [/features/documents@input, _self_]
_target_: sklearn.pipeline.make_pipeline
_convert_: all
_args_:
  - _target_: sklearn.feature_extraction.text.TfidfVectorizer
    input: content
    ngram_range: [1, 2]
    token_pattern: '\\w+|${hydra:job.name}'
  - _target_: sklearn.feature_selection.SelectPercentile
    score_func: {_target_: sklearn.feature_selection.chi2, _partial_: true}
    percentile: 50
  - _target_: sklearn.linear_model.LogisticRegression
"""


@pytest.fixture
def own(project, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def write(name, text):
        (project / "own" / name).parent.mkdir(parents=True, exist_ok=True)
        (project / "own" / name).write_text(text)
        return Composer("own")

    return write


def test_an_experiment_chooses_the_launcher(own):
    text = "# @package _global_\ndefaults: [{override /hydra/launcher: submitit_local}]\n"
    own("experiment/queued.yaml", text)
    command("--config-dir", "own", "experiment=queued", "data=demo", "model=majority")
    assert list(Path("outputs/sweeps").glob("*/.submitit/*/*_result.pkl"))


def test_callbacks_the_environment_the_folder_and_swept_params_are_obeyed(own):
    own("diary.py", CALLBACK)
    own("experiment/mine.yaml", EXPERIMENT)
    command("--config-dir", "own", "experiment=mine", "data=demo")
    assert Path("diary").read_text().splitlines() == ["start", "0 blue", "1 blue", "end"]
    assert [run.info.run_name[-6:] for run in tracked()] == ["seed=0", "seed=1"]
    assert Path("there/1").is_dir()
    assert not Path("outputs/sweeps").exists()


@pytest.mark.parametrize(
    "line",
    [
        "hydra.run.dir=x",
        "hydra.job.chdir=true",
        "hydra.sweeper.max_batch_size=2",
        "hydra/sweeper=optuna",
        "hydra.mode=RUN seed=0,1",
        "hydra.launcher.n_jobs=1,2 hydra/launcher=joblib",
    ],
)
def test_the_others_are_refused_by_name(line):
    with pytest.raises(pipeline.PipelineError, match=line.partition("=")[0]):
        make_plan(Composer(), line.split())


def test_so_is_one_that_only_some_jobs_have(own):
    composer = own("experiment/odd.yaml", "# @package _global_\nsweeps: [hydra/launcher=joblib]")
    with pytest.raises(pipeline.PipelineError, match=r"hydra\.launcher.*one job"):
        make_plan(composer, ["experiment=odd"])
    assert not make_plan(composer, ["hydra.job.chdir=false", "hydra.job.name=x"]).hydra_changes


def test_an_edit_shows_at_once_though_it_keeps_the_files_size_and_time(own):
    composer, file = own("model/mine.yaml", "_target_: a.B\nC: 1"), Path("own/model/mine.yaml")
    written = file.stat().st_mtime_ns
    for strength in (1, 2, 1):
        file.write_text(f"_target_: a.B\nC: {strength}")
        os.utime(file, ns=(written, written))
        assert composer.settings(["model=mine", "model.C=9"]).model["C"] == 9
        assert composer.settings(["model=mine"]).model["C"] == strength


def test_a_broken_file_is_named(own):
    with pytest.raises(pipeline.PipelineError, match=r"own/model/broken\.yaml.*line 2"):
        own("model/broken.yaml", "C: 1\n- 2").settings(["model=broken"])


def test_a_search_path_serves_only_the_command_that_gives_it(own):
    own("more/model/far.yaml", "_target_: a.B")
    composer, path = Composer(), f"hydra.searchpath=[{Path('own/more').absolute()}]"
    assert composer.settings([path, "model=far"]).model["_target_"] == "a.B"
    with pytest.raises(pipeline.PipelineError, match="There is no model=far"):
        composer.settings(["model=far"])


def comparable(value):
    if isinstance(value, partial):
        return "partial", value.func, value.args, comparable(value.keywords)
    if isinstance(value, dict):
        return {key: comparable(item) for key, item in value.items()}
    return type(value), repr(value)


@pytest.mark.parametrize("convert", ["all", "none", "object", "partial"])
@pytest.mark.parametrize(
    "extra", [{}, {"_recursive_": False}, {"_partial_": True}, {"_args_": [[["k", 1]]]}]
)
def test_a_target_is_built_as_hydra_builds_it(convert, extra):
    config = {
        "_target_": "builtins.dict",
        "_convert_": convert,
        "plain": [1, {"a": 2}],
        "part": {"_target_": "builtins.complex", "_args_": [1, 2]},
        "later": {"_target_": "builtins.round", "_partial_": True, "ndigits": 2},
        "inherits": {"_target_": "builtins.dict", "items": [1]},
    } | extra
    assert comparable(targets.instantiate(config)) == comparable(instantiate(config))


def test_such_a_plugin_trains_and_is_saved(own):
    composer = own("model/piped.yaml", PLUGIN)
    steps = build_estimator(composer.settings(["model=piped", "seed=3"]))
    assert (steps[0].token_pattern, steps[2].random_state) == ("\\w+|pipeline", 3)
    pipeline.run(data="demo", model="piped", split="official", n_jobs=1, config_dir="own")

    documents = generate_demo(400).documents
    train, test = ([one for one in documents if one.side == side] for side in ("train", "test"))
    texts = [one.full_text for one in test]
    logged = pd.read_parquet(artifacts(tracked()[0]) / "predictions.parquet").set_index("id")
    saved = pipeline.load_model().scores(texts)
    for topic in TOPIC_WORDS:
        by_hand = make_pipeline(
            TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|pipeline"),
            SelectPercentile(chi2, percentile=50),
            LogisticRegression(),
        ).fit([one.full_text for one in train], [topic in one.labels for one in train])
        expected = pytest.approx(by_hand.predict_proba(texts)[:, 1], abs=1e-5)
        assert logged.loc[[one.id for one in test], f"score/{topic}"].tolist() == expected
        assert saved[topic].tolist() == expected
    assert composer.settings(["+model.x=${hydra:runtime.cwd}"]).model["x"] == str(Path.cwd())


@pytest.mark.parametrize("file", sorted(CONF.rglob("*.yaml")), ids=lambda file: file.stem)
def test_dvc_can_set_a_value_in_every_file(file):
    """`dvc exp run -S FILE:KEY=VALUE` resolves that file alone."""
    assert OmegaConf.to_object(OmegaConf.load(file))


@pytest.mark.parametrize(
    ("key", "typed", "values"),
    [
        ("sheet", "2024_01", ["2024_01"]),
        ("sheet", "2024_01,1.10,2", ["2024_01", "1.10", 2]),
        ("label", "[1e3,+1,x y]", [["1e3", "+1", "x y"]]),
        ("path", "a${seed}.csv", ["a${seed}.csv"]),
        ("path", "b${seed}.csv", ["b0.csv"]),
    ],
)
def test_names_are_taken_as_typed(project, key, typed, values):
    Path("a${seed}.csv").touch()
    jobs = make_plan(Composer(), ["data=files", f"data.{key}={typed}"]).jobs
    assert [job.settings.data[key] for job in jobs] == values


def test_identity_leaves_out_the_folder_and_has_the_metric_only_when_tuning():
    def decisive(*overrides):
        return Composer().settings(overrides).decisive()

    here, there = (decisive("model=stack_embeddings", f"output_dir={name}") for name in "ab")
    assert here == there
    assert decisive("metric=macro_f1") == decisive()
    assert decisive("tune=true", "metric=macro_f1") != decisive("tune=true")


def test_an_edit_to_a_factory_is_another_model(own):
    source = "from sklearn.svm import LinearSVC\ndef make(): return LinearSVC(C={})\n"
    composer = own("model/made.yaml", "_target_: my_factory.make")
    identities = set()
    for strength in (1, 20):
        own("my_factory.py", source.format(strength))
        sys.modules.pop("my_factory", None)
        identities.add(identify(composer.settings(["model=made"]), "").fit)
    assert len(identities) == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("data=demo model=svm,drn device=cuda:99", "no such CUDA device"),
        ("data=demo,xor model=majority tuning.thresholds=true", "needs multi-label"),
    ],
)
def test_what_can_be_checked_is_checked_before_any_job(project, line, message):
    with pytest.raises(pipeline.PipelineError, match=message):
        pipeline.run(*line.split())
    assert not list(project.glob("outputs/cache/tokenize"))
