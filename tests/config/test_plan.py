import subprocess
import sys

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from pipeline import models
from pipeline.config.compose import CONF, GROUPS, Composer
from pipeline.config.plan import make_plan
from pipeline.errors import PipelineError
from pipeline.stages.checks import check_job
from pipeline.training.building import build_estimator
from pipeline.training.search_space import search_space
from pipeline.utils.arguments import quoted
from tests.support import ROOT, command

COMPOSER = Composer()
VARIANTS = {"drn_ps", "ann_ps", "stack", "stack_embeddings"}


def jobs(line):
    return make_plan(COMPOSER, line.split()).jobs


@pytest.mark.slow
@pytest.mark.parametrize("group", ["data", "split", "tokenizer", "features"])
def test_every_choice_composes(group):
    for name in COMPOSER.options(group):
        assert jobs(f"{group}={name}")[0].settings.choices.model == "drn"


@pytest.mark.parametrize("name", sorted(COMPOSER.options("model").keys() - VARIANTS))
def test_a_model_has_the_same_defaults_in_python_and_a_valid_search_space(name):
    settings = jobs(f"model={name}")[0].settings
    estimator = build_estimator(settings)
    assert type(estimator).__name__ in models.__all__
    for key, default in type(estimator)().get_params().items():
        if key in settings.model and key != "cache":  # which only a run has a folder for
            assert settings.model[key] == (list(default) if isinstance(default, tuple) else default)
    assert name == "majority" or search_space(settings)


def test_each_model_gets_its_own_input_unless_overridden():
    drn, bayes = (job.settings.features for job in jobs("model=drn,bayes"))
    assert (drn.weighting, drn.max_features) == ("tfidf", 2000)
    assert (bayes.weighting, bayes.max_features) == ("counts", None)
    swept = jobs("model=drn,bayes features.max_features=5000")
    assert [job.settings.features.max_features for job in swept] == [5000, 5000]


@pytest.mark.slow
def test_a_corpus_brings_its_split_and_tokenizer():
    settings = jobs("data=trec")[0].settings
    assert (settings.choices.split, settings.tokenizer.stop_words) == ("official", False)
    assert jobs("data=trec split=holdout")[0].settings.choices.split == "holdout"
    assert jobs("data=files data.path=a data.test_path=b")[0].settings.choices.split == "official"


@pytest.mark.slow
def test_a_key_applies_to_the_models_that_have_it():
    names = [job.name.split(" reuters")[0] for job in jobs("model=drn,bayes model.max_epochs=1,2")]
    assert names == ["drn model.max_epochs=1", "drn model.max_epochs=2", "bayes"]


@pytest.mark.slow
def test_repeats_keep_no_model_unless_asked():
    assert [job.settings.keep_model for job in jobs("model=drn,ann")] == [True, True]
    assert [job.settings.keep_model for job in jobs("seed=0,1")] == [False, False]
    assert [job.settings.keep_model for job in jobs("seed=0,1 keep_model=true")] == [True, True]
    assert [job.settings.split.fold for job in jobs("split=kfold split.folds=3")] == [0, 1, 2]


@pytest.mark.slow
def test_experiments_can_be_narrowed_or_moved():
    assert len(jobs("experiment=rectifier_paper data=demo")) == 7
    narrowed = jobs("experiment=bayes_paper data=xor")
    assert [job.settings.choices.model for job in narrowed] == ["gaussian_nb", "gaussian_bayes"]


@pytest.mark.parametrize("text", ["my file (1).csv", "it's", "données\\", "a\\'b", "=+[]"])
def test_unusual_text_arrives_as_typed(text):
    assert OverridesParser.create().parse_override(f"k={quoted(text)}").value() == text
    plan = make_plan(COMPOSER, ["data=files", f"data.path={text}"])
    assert plan.jobs[0].settings.data["path"] == text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("model=dnr", "Choose from: .*drn"),
        ("modle=drn", "Did you mean model"),
        ("model.max_epoch=3", "Did you mean model.max_epochs"),
        ("model=drn,ann model.alpha=1", "no setting model.alpha"),
        ("+sed=1", "no setting sed"),
        ("drn", "key=value"),
        ("model=null", "takes a name"),
        ("model=[svm,drn]", "model=a,b"),
        ("model=glob(na*)", "Can't sweep"),
        ("seed=range(5,1)", "no values"),
        ("output_dir=null", "output_dir=None is not allowed"),
        ("+choices=1", "choices"),
        ("dvc.models=[svm]", "conf/config.yaml"),
        ("model.search=5 tune=true", "nothing to tune"),
        ("seed=-1", "seed=-1 is not allowed"),
        ("n_jobs=0", "n_jobs=0 is not allowed"),
        ("split.test_size=1.5", "less than 1"),
        ("features.max_features=many", "valid integer"),
        ("split=kfold split.fold=5", "use 0 to 4"),
        ("model.sampling_lambda=2", r"model.sampling_lambda must be"),
        ("model=bayes model.em=firm", r"model.em must be"),
        ("model._target_=nowhere.Model", "Can't import nowhere.Model"),
        ("model=bayes data=xor", "reads words"),
        ("model=majority tune=true", "nothing to tune"),
        ("tune=true model.search.learning_rate.low=9.0", "low under high"),
        ("data=files data.path=missing.csv", "missing.csv does not exist"),
        ("+data.pth=x", "pth"),
    ],
)
def test_mistakes_are_named_before_any_work(line, message):
    with pytest.raises(PipelineError, match=message):
        for job in jobs(line):
            check_job(job.settings)


def test_a_users_file_may_not_hide_behind_one_of_ours(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/drn.yaml").write_text("_target_: mine.Model")
    with pytest.raises(PipelineError, match="Rename your file"):
        Composer(tmp_path).settings([])


@pytest.mark.slow
def test_help_and_the_reference_list_every_choice():
    shown, page = command("--help").stdout, (ROOT / "docs/reference.md").read_text()
    for group in GROUPS:
        for file in (CONF / group).glob("*.yaml"):
            assert f"  {file.stem} " in shown
            assert f"`{file.stem}`" in page
    assert [name for name in models.__all__ if f"`{name}`" not in page] == []


@pytest.mark.slow
@pytest.mark.parametrize("argument", ["--help", "model=nope", "model.learning_rate=-1"])
def test_help_and_mistakes_load_neither_torch_nor_mlflow(argument, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    done = subprocess.run(
        [sys.executable, "-m", "pipeline", argument], cwd=tmp_path, capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "hydra" in imported
    assert not {"torch", "mlflow"} & imported
    assert "Traceback" not in done.stderr
    assert done.returncode == (argument != "--help")
    assert not list(tmp_path.iterdir())
