"""What a run settles from its training side, and what it leaves alone."""

import random

import pytest
import yaml

import pipeline
from pipeline.config.compose import Composer
from pipeline.config.settings import flatten
from pipeline.stages.runner import run_stages, settings_at
from pipeline.training.self_training.trust import features_of
from pipeline.training.settling import fitted_values
from tests.support import artifacts, tickets, tracked, write_tickets

FILE = ["data=files", "data.path=tickets.csv"]
PAPER = {"shared": False, "max_epochs": 30, "final_epochs": 0, "label_smoothing": 0.0}


def settle(*overrides):
    given = Composer().settings([*FILE, *overrides])
    settings = settings_at("train", given, run_stages("survey", given))
    assert not settings.is_open
    return settings, fitted_values(given, settings)


def german(count, seed=0):
    draw = random.Random(seed)
    filler = ["der", "die", "das", "und", "ist", "mit", "ich", "heute", "kunde", "frage"]
    words = {"post": "paket", "konto": "rechnung"}
    labels = draw.choices(list(words), k=count)
    return [(" ".join([*draw.choices(filler, k=40), words[it]]), [it]) for it in labels]


@pytest.mark.parametrize("data", ["reuters_top10", "reuters90", "r8", "r52", "newsgroups", "imdb"])
def test_the_papers_corpora_keep_their_recipe(data):
    drn, svm = (Composer().settings([f"data={data}", f"model={it}"]) for it in ("drn", "svm"))
    assert PAPER.items() <= drn.model.items()
    assert (drn.features.max_features, svm.features.max_features) == (2000, None)
    assert (drn.is_open, svm.is_open, svm.features.pair_weight) == (False, False, 1)


def test_a_run_says_logs_and_ships_what_it_chose(project, capsys):
    write_tickets("tickets.csv", german(120))
    pipeline.run(*FILE, "model=svm", "n_jobs=1")
    said = capsys.readouterr().err
    assert "German, stop words dropped" in said
    assert "tokenizer.language=german tokenizer.stop_words=true" in said
    (run,) = tracked()
    assert run.data.params["tokenizer.language"] == "fitted"
    assert run.data.tags["chosen/tokenizer.language"] == "german"
    config = yaml.safe_load((artifacts(run) / "config.yaml").read_text())
    assert config["tokenizer"]["language"] == "german"
    for model in (pipeline.load_model(), pipeline.ship(output="shipped")):
        assert model.featurizer.vocabulary_.terms == [
            "frage",
            "heute",
            "kunde",
            "paket",
            "rechnung",
        ]
        assert model.predict(["die Rechnung"]) == [["konto"]]


def test_the_test_side_plays_no_part(project):
    write_tickets("tickets.csv", tickets(60))
    write_tickets("later.csv", [(text, ["login"]) for text, _ in german(600)])
    settings, _ = settle("data.test_path=later.csv", "split=official")
    assert (settings.tokenizer.language, settings.tokenizer.stop_words) == (None, False)


@pytest.mark.parametrize(
    ("typed", "terms"),
    [
        ("features.max_features=2000", 2000),
        ("model.input.max_features=2000", 2000),
        ("features=top_terms", 2000),
        ("features.max_features=null", None),
        ("recipe=paper", 2000),
        ("seed=1", 60_000),
        ("model=ann", 20_000),
    ],
)
def test_a_typed_vocabulary_wins(typed, terms, project):
    write_tickets("tickets.csv", tickets(60))
    assert settle(typed)[0].features.max_features == terms


def test_other_typed_settings_win_and_are_not_reported_as_chosen(project):
    write_tickets("tickets.csv", german(120))
    settings, chosen = settle(
        "tokenizer.stop_words=false", "tokenizer.ngrams=3", "model.max_epochs=2"
    )
    assert (settings.tokenizer.stop_words, settings.tokenizer.ngrams) == (False, 3)
    assert settings.model["max_epochs"] == 2
    assert not chosen.keys() & {"tokenizer.stop_words", "tokenizer.ngrams", "model.max_epochs"}
    assert settle("tokenizer=words")[0].tokenizer.language == "english"


def test_many_labels_share_a_network_unless_it_samples(project):
    write_tickets("tickets.csv", tickets(60, multilabel=True))
    assert settle()[1]["model.shared"] is False
    write_tickets("tickets.csv", [(f"text {k}", [f"a{k % 10}", f"b{k % 9}"]) for k in range(90)])
    assert settle("data.label_separator=pipe")[1]["model.shared"] is True
    sampled = settle("data.label_separator=pipe", "model=drn_ps")[0]
    assert (sampled.model["shared"], sampled.features.max_features) == (False, 3000)
    searched = "tune=true", "+model.search.sampling_lambda={low:0.0,high:1.0}"
    assert settle("data.label_separator=pipe", *searched)[0].model["shared"] is False


def test_a_typed_vocabulary_for_the_pool_wins(project):
    write_tickets("tickets.csv", tickets(60))
    for typed, terms in (([], 60_000), (["model.learn_from_pool.max_features=500"], 500)):
        assert features_of(settle("model=drn_semi", *typed)[0]).max_features == terms


@pytest.mark.parametrize(
    ("reference", "value", "still_fitted"),
    [
        ("${features.max_features}", 2000, "model.max_epochs"),
        ("${model.input.max_features}", 2000, "model.max_epochs"),
        ("${.max_epochs}", 30, "features.max_features"),
        ("${..tokenizer.ngrams}", 1, "tokenizer.digits"),
        ("${oc.select:model.max_epochs,5}", 30, "model.shared"),
        ("terms_${features.max_features}_${tokenizer.digits}", "terms_2000_False", "model.shared"),
    ],
)
def test_a_reference_to_a_setting_gets_the_papers_value(reference, value, still_fitted):
    settings = Composer().settings([*FILE, f"+model.own='{reference}'"])
    assert settings.model["own"] == value
    assert flatten(settings.resolved())[still_fitted] == "fitted"


def test_a_reference_to_a_whole_group_fixes_all_of_it():
    settings = Composer().settings([*FILE, "+model.a=${tokenizer}", "+model.b=${features}"])
    assert settings.model["a"] == Composer().settings(["tokenizer=words"]).tokenizer.model_dump()
    assert settings.model["b"]["max_features"] == settings.features.max_features == 2000


def test_a_member_of_the_stack_is_not_left_open():
    settings = Composer().settings([*FILE, "model=stack", "+model@model.members.drn=drn"])
    assert not settings.is_open
    assert PAPER.items() <= settings.model["members"]["drn"].items()
