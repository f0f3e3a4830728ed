"""What ships is what was measured, inner splits obey the outer one, and row order is only noise."""

import random
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from pipeline.config.compose import Composer
from pipeline.config.settings import with_output_dir
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Corpus, Document
from pipeline.models.base.protocol import best_params
from pipeline.production.calibrating import calibrate
from pipeline.splitting import folds as model_folds
from pipeline.splitting.folds import Split
from pipeline.stages.restore import for_all_documents
from pipeline.stages.runner import run_stages
from pipeline.stages.split import make_sides
from pipeline.stages.train import read_classifier
from pipeline.training import fit as fitting
from pipeline.training.dataset import Dataset
from pipeline.training.fit import cross_val_predict, fit
from pipeline.training.folds import Purpose, inner_folds
from pipeline.training.leaks import find_leaks
from pipeline.training.spec import FILE, Spec, read_spec
from pipeline.training.tuning import tune
from tests.classifier.families import ENCODERS, MODELS
from tests.documents import (
    CLASSES,
    COLUMNS,
    SYSTEMS,
    answered,
    fit_documents,
    naming_their_class,
    noisy_tickets,
    spec_for,
    table_of,
    unlabelled,
    with_cells,
    with_stock_phrase,
)
from tests.encoders.tiny import settings_for, write_encoder

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
SPLITS = ["holdout", "kfold", "official", "time", "own_time"]
RULES = ["tuning.thresholds=true", "recipe=fitted", "recipe=paper", "recipe=fitted metric=macro_f1"]
# Every model meets every kind of data. The splits and the decision rules take turns.
HELPED = [("bayes_semi", it) for it in ("names", "answers", "names and answers")]
HELPED += [("svm", "names and answers"), ("embed_semi", "names and answers")]
HELPED += [(name, "columns") for name in ("svm", "stack", "embed")]
HELPED += [("drn_semi", "names, answers and columns")]
CASES = [
    pytest.param(
        model, aid, multilabel, SPLITS[(2 * number + multilabel) % 5], RULES[number % 4], marks=it
    )
    for number, (model, aid) in enumerate(
        [*((name, "") for name in [*MODELS, "bayes_semi", "drn_semi", *ENCODERS]), *HELPED]
    )
    for multilabel in (False, True)
    for it in [[] if model in ("svm", "naive_bayes", "majority") else pytest.mark.slow]
]


def last_quarter(corpus, test_size):
    """A user's own split by time."""
    order = np.argsort(corpus.times())
    return Split(*np.split(order, [3 * len(order) // 4]))


def prepared(model, multilabel, split, *overrides, count=150, seed=0, helped_by=""):
    """A run's spec, training side and pool, from shuffled rows in which customers recur.

    Many of them share a stock phrase.
    """
    documents = with_stock_phrase(noisy_tickets(count + 60, multilabel, seed, customers=count))
    about = {}
    if "names" in helped_by:
        documents = naming_their_class(documents)
        about["class_list"] = ClassList(sorted([*CLASSES, "refund"]))
        overrides += ("data.classes=listed.csv",)
    if "answers" in helped_by:
        documents, about["answer_columns"] = answered(documents, 0.8, 0.4), SYSTEMS
    if "columns" in helped_by:
        documents, about["columns"] = with_cells(documents), COLUMNS
    random.Random(seed).shuffle(documents)
    documents = [replace(it, side="test") if k % 4 == 0 else it for k, it in enumerate(documents)]
    corpus, waiting = Corpus(documents[60:], multilabel, **about), unlabelled(documents[:60])
    chosen = {
        "kfold": ["split=kfold", "split.fold=1"],
        "own_time": ["split=time", f"split._target_={__name__}.last_quarter"],
    }.get(split, [f"split={split}"])
    settings = Composer().settings(["data=demo", *chosen])
    sides = make_sides(settings, corpus, waiting)
    assert sides.by_time == split.endswith("time")
    training = corpus.subset(sides.train)
    spec = spec_for(model, training, *chosen, f"+split.by_time={sides.by_time}", *overrides)
    pool = replace(training, documents=[waiting[row] for row in sides.pool])
    return spec, Dataset.of(training, spec.tokenizer), Dataset.of(pool, spec.tokenizer)


@pytest.fixture(scope="module")
def encoder_settings(tmp_path_factory):
    """For a model with an encoder, a tiny one that needs two windows for the longer tickets."""

    def settings(model):
        if model not in (*ENCODERS, "embed_semi"):
            return []
        pytest.importorskip("sentence_transformers")
        words = sorted({word for one in noisy_tickets(300) for word in one.text.split()})
        encoder = write_encoder(tmp_path_factory.mktemp("encoder"), words=words)
        return [*settings_for(model, encoder), *["model.epochs=1"] * (model == "finetune")]

    return settings


@pytest.fixture
def judged(monkeypatch):
    """Each fold that anything is judged on, with its spec and the classifier fitted to it."""
    seen, predict_fold, real_fit = [], fitting._predict_fold, fitting.fit
    fitted = {}

    def note_fit(spec, training, *rest):
        fitted[id(training)] = real_fit(spec, training, *rest)
        return fitted[id(training)]

    def note_fold(spec, fold, *rest):
        said = predict_fold(spec, fold, *rest)
        seen.append((spec, fold, fitted[id(fold.train)]))
        return said

    monkeypatch.setattr(fitting, "fit", note_fit)
    monkeypatch.setattr(fitting, "_predict_fold", note_fold)
    return seen


def assert_obeys(fold, by_time):
    train, test = fold.train.corpus.documents, fold.test.corpus.documents
    learned = train + (fold.pool.corpus.documents if fold.pool else [])
    assert {one.group for one in learned}.isdisjoint(one.group for one in test)
    assert {one.text for one in learned}.isdisjoint(one.text for one in test)
    assert (max(one.time for one in learned) < min(one.time for one in test)) == by_time


def value_at(estimator, path):
    return estimator.get_params()[path]


@pytest.mark.parametrize(("model", "aid", "multilabel", "split", "rule"), CASES)
def test_a_shipped_model_is_measured_with_its_own_spec_on_folds_that_obey_the_split(
    model, aid, multilabel, split, rule, judged, tmp_path, encoder_settings
):
    terms = {"holdout": "both", "time": "characters"}.get(split, "words")
    overrides = [f"tokenizer.terms={terms}", *(rule.split() if multilabel else [])]
    overrides += encoder_settings(model)
    spec, training, pool = prepared(model, multilabel, split, *overrides, helped_by=aid)
    spec.save(tmp_path)
    spec = for_all_documents(Spec.model_validate(read_spec(tmp_path / FILE) | {"plugin_dirs": ()}))
    whole = fit(spec, training, pool)
    folds = inner_folds(spec, training, Purpose.SHIPPING, pool, enough=len(training) // 3)
    held = cross_val_predict(spec.as_fitted(whole), training, folds)
    shipped = calibrate(whole, training, held, "micro_f1", None).classifier

    chosen = best_params(whole.estimator)
    measuring = [classifier for _, fold, classifier in judged if any(fold is it for it in folds)]
    assert len(measuring) == len(folds) > 0
    is_tuned = spec.tuning.thresholds
    has_rule = is_tuned or (multilabel and "fitted" in rule and model != "majority")
    assert (shipped.decision_rule is not None) == has_rule
    for classifier in measuring:
        assert (classifier.tokenizer, classifier.columns) == (shipped.tokenizer, shipped.columns)
        assert classifier.class_list == shipped.class_list == training.corpus.class_list
        assert classifier.decision_rule == shipped.decision_rule
        assert classifier.always_labelled == shipped.always_labelled == (has_rule and not is_tuned)
        assert (classifier.thresholds is None) == (shipped.decision_rule in (None, "own"))
        if shipped.decision_rule == "shared":
            assert set(classifier.thresholds) == set(shipped.thresholds)
        assert best_params(classifier.estimator) == {}
        assert {path: value_at(classifier.estimator, path) for path in chosen} == chosen
        if whole.self_training and whole.self_training.used:
            for name in ("trust", "starts_from_names"):
                assert getattr(classifier.self_training, name) == getattr(whole.self_training, name)
    for _, fold, _ in judged:
        assert_obeys(fold, spec.split.by_time)

    said = np.vstack(
        [
            it.answer(fold.test.corpus.inputs).chosen
            for it, fold in zip(measuring, folds, strict=True)
        ]
    )
    true = training.corpus.targets(shipped.classes)[np.concatenate([fold.rows for fold in folds])]
    expected = shipped.provenance.expected["scores"]
    assert expected["accuracy"][0] == pytest.approx(accuracy_score(true, said))
    assert expected["micro_f1"][0] == pytest.approx(f1_score(true, said, average="micro"))


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize(("multilabel", "folds"), [(False, 1), (True, 2)])
def test_trials_and_their_self_training_obey_the_split(split, multilabel, folds, judged):
    tuning = [
        "tune=true",
        "tuning.trials=2",
        f"tuning.folds={folds}",
        "+model.learn_from_pool=true",
    ]
    spec, training, pool = prepared("naive_bayes", multilabel, split, *tuning)
    tune(spec, training, pool)
    trials = [fold for spec, fold, _ in judged if spec.pool]
    assert 0 < len(trials) < len(judged)
    assert all(len(fold.pool) > len(pool) / 3 for fold in trials)
    for _, fold, _ in judged:
        assert_obeys(fold, spec.split.by_time)


@pytest.mark.parametrize("split", ["time", "own_time"])
def test_the_validation_side_and_the_tokenizers_search_obey_the_split(split, monkeypatch):
    corpus = Corpus(noisy_tickets(300, customers=900), False)
    target = [f"split._target_={__name__}.last_quarter"] if split == "own_time" else []
    settings = Composer().settings(["data=demo", "split=time", "split.validation=true", *target])
    sides = make_sides(settings, corpus, [])
    assert sides.train.max() < sides.test.min() < sides.test.max() < 225

    seen = []
    monkeypatch.setattr(
        "pipeline.training.tokenizer_search._merits",
        lambda *given: seen.extend(given[-1]) or np.ones(9),
    )
    spec_for("svm", corpus, "tokenizer=fitted", "+split.by_time=true")
    assert seen
    assert all(fold.train.max() < fold.test.min() for fold in seen)


def test_the_folds_that_weigh_columns_and_seek_leaks_obey_the_split(monkeypatch):
    made, split = [], model_folds.Split
    monkeypatch.setattr(model_folds, "Split", lambda *rows: made.append(rows) or split(*rows))
    spec, training, _ = prepared("svm", False, "time", "model.C=1.0", helped_by="columns")
    times, groups = training.corpus.times(), training.corpus.groups()
    for step in (lambda: fit(spec, training), lambda: find_leaks(training.corpus, by_time=True)):
        made.clear()
        step()
        assert made
        for train, test in made:
            assert times[train].max() < times[test].min()
            assert not set(groups[train]) & set(groups[test])


def test_one_moment_has_no_past_so_its_folds_only_keep_groups_apart():
    corpus = Corpus([replace(one, time=1.0) for one in noisy_tickets(100)], False)
    spec = spec_for("svm", corpus, "+split.by_time=true")
    training = Dataset.of(corpus, spec.tokenizer)
    pool = Dataset.of(Corpus([Document("", "more words", time=1.0)], False), spec.tokenizer)
    (fold,) = inner_folds(spec, training, Purpose.TUNING, pool)
    assert (len(fold.test), len(fold.pool)) == (pytest.approx(20, abs=4), 1)


ORDERS = {
    "by class": lambda one: one.labels,
    "by customer": lambda one: one.group,
    "by length": lambda one: len(one.text),
    "shuffled": lambda one: random.Random(one.id).random(),
}


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("split", ["holdout", "time"])
@pytest.mark.parametrize(
    "model",
    [
        "naive_bayes",
        *(pytest.param(it, marks=pytest.mark.slow) for it in ("svm", "stack", "embed")),
    ],
)
def test_the_order_of_the_rows_matters_no_more_than_chance(
    model, split, multilabel, encoder_settings
):
    """A seed only redraws which documents meet, so the yardstick is a score's own interval."""
    documents = noisy_tickets(240, multilabel, customers=12 if split == "holdout" else 700)
    unseen = Corpus(noisy_tickets(200, multilabel, seed=1), multilabel)
    small = ["model.folds=2", "model.members.trees=null"] if model == "stack" else []
    by_time = f"+split.by_time={split == 'time'}"
    spec = spec_for(model, Corpus(documents, multilabel), by_time, *small, *encoder_settings(model))
    expected, scores = [], []
    for order in list(ORDERS.values())[:: 3 if model == "stack" else 1]:
        training = Dataset.of(Corpus(sorted(documents, key=order), multilabel), spec.tokenizer)
        whole, folds = fit(spec, training), inner_folds(spec, training, Purpose.SHIPPING)
        assert len(folds) == (2 if split == "time" else 5)
        assert all(30 <= len(fold.rows) <= 70 for fold in folds)
        held = cross_val_predict(spec.as_fitted(whole), training, folds)
        shipped = calibrate(whole, training, held, "micro_f1", None).classifier
        expected.append(shipped.provenance.expected["scores"]["micro_f1"])
        scores.append(
            f1_score(unseen.targets(), shipped.answer(unseen.texts).chosen, average="micro")
        )
    means, lows, highs = np.transpose(expected)
    assert np.ptp(means) < (highs - lows).min() / 2
    assert np.ptp(scores) < 0.03


def test_the_order_of_the_rows_hardly_changes_how_columns_are_read():
    documents = with_cells(noisy_tickets(300))
    orders = (sorted(documents, key=order) for order in ORDERS.values())
    read = [fit_documents("svm", it, "model.C=1.0").column_encoder.columns for it in orders]
    assert {(*channel.categories, amount.weight) for channel, amount in read} == {
        ("", "desk 01", "desk 02", "desk 03", 0)
    }
    assert np.ptp([channel.weight for channel, _ in read]) < 0.03


@pytest.mark.parametrize("aid", ["names", "answers"])
def test_with_no_labels_the_order_of_the_rows_changes_nothing(aid, tmp_path):
    documents = answered(naming_their_class(noisy_tickets(200)), 0.8)
    (tmp_path / "classes.csv").write_text("\n".join(CLASSES))
    given = f"data.classes={tmp_path / 'classes.csv'}" if aid == "names" else "data.answers=gpt"
    scores = []
    for name, order in list(ORDERS.items())[::3]:
        table_of(sorted(documents, key=order))[["text", "gpt"][: 1 + (aid == "answers")]].to_csv(
            tmp_path / name
        )
        files = ["data=files", f"data.path={tmp_path / name}", f"output_dir={tmp_path}"]
        settings = Composer().settings([*files, given, "tokenizer=words", "model=bayes_semi"])
        settings = settings.model_copy(update={"split": settings.split.for_refit(False)})
        model = read_classifier(settings, run_stages("train", settings))
        assert model.self_training.used > 150
        scores.append(model.answer([one.text for one in noisy_tickets(50, seed=1)]).scores)
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize("value", ["1", 1, 1.0, float("inf"), None, "null", True, [8, 8], {0: 2.5}])
def test_a_spec_is_read_back_with_its_types(value, tmp_path):
    spec = spec_for("svm", Corpus(noisy_tickets(20), False)).with_tuned({"C": value})
    spec.save(tmp_path)
    loaded = Spec.model_validate(read_spec(tmp_path / FILE) | {"plugin_dirs": ()})
    assert vars(with_output_dir(loaded, spec.output_dir)) == vars(spec)
    assert repr(loaded.model["C"]) == repr(loaded.tuned["C"]) == repr(value)
