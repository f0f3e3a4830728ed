import numpy as np
import pytest
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB

from pipeline.config.compose import Composer
from pipeline.models import DeepRectifierNetwork
from pipeline.models.stack import Stack, WeightedSVM
from pipeline.models.stack.stack import default_members
from pipeline.persistence.state import load_state, save_state
from pipeline.training.building import build_estimator
from tests.support import tickets

TOPICS = [["oil", "barrel", "opec"], ["wheat", "crop", "harvest"], ["bank", "rate", "loan"]]
FILLER = ["said", "today", "report", "market", "week", "price", "official", "trade"]
CHEAP = {"words": {"estimator": WeightedSVM(), "input": {"weighting": "ngrams"}}}


def stories(count, seed, multilabel=False):
    random = np.random.default_rng(seed)
    targets = np.eye(3, dtype=bool)[random.integers(3, size=count)]
    targets |= multilabel & (random.random(targets.shape) < 0.15)
    texts = []
    for row in targets:
        words = [word for k in np.flatnonzero(row) for word in random.choice(TOPICS[k], 2)]
        texts.append(" ".join(random.permutation([*words, *random.choice(FILLER, 6)])))
    return texts, targets.astype(int) if multilabel else targets.argmax(axis=1)


@pytest.fixture(scope="module", params=[False, True], ids=["single-label", "multi-label"])
def case(request):
    train, test = (stories(count, count, request.param) for count in (150, 60))
    return Stack(random_state=0).fit(*train), train, test


def test_learns_planted_topics(case):
    stack, _, (texts, y) = case
    assert stack.score(texts, y) > 0.95


def test_outputs_agree_with_each_other(case):
    stack, _, (texts, _) = case
    probabilities = stack.predict_proba(texts)
    np.testing.assert_allclose(stack.decision_function(texts), logit(probabilities), atol=1e-5)
    np.testing.assert_array_equal(stack.labels_from_scores(probabilities), stack.predict(texts))


def test_scores_depend_on_neither_threads_nor_the_batch(case):
    stack, train, (texts, _) = case
    expected = stack.decision_function(texts)
    threaded = clone(stack).set_params(n_jobs=3).fit(*train)
    np.testing.assert_array_equal(threaded.decision_function(texts), expected)
    alone = np.vstack([stack.decision_function([text]) for text in texts[:4]])
    np.testing.assert_allclose(alone, expected[:4], rtol=1e-12)


def test_saves_as_plain_arrays(case, tmp_path):
    stack, _, (texts, _) = case
    save_state(stack, tmp_path)
    assert {file.name for file in tmp_path.iterdir()} == {"state.json", "arrays.safetensors"}
    np.testing.assert_array_equal(
        load_state(tmp_path).predict_proba(texts), stack.predict_proba(texts)
    )


def test_any_text_gets_a_score(case):
    stack, _, _ = case
    texts = ["", " \n", "石油 価格", "\x00\ud800", "oil " * 20_000]
    assert np.isfinite(stack.decision_function(texts)).all()
    assert stack.predict_proba([]).shape == (0, 3)


def test_two_named_classes_in_a_script_without_spaces():
    random = np.random.default_rng(0)
    y = np.array(["grain", "oil"] * 30)
    topic = {"grain": "小麦", "oil": "石油"}
    texts = ["".join([*random.choice(list("今天价格上涨下跌"), 5), topic[name]]) for name in y]
    stack = Stack(random_state=0).fit(texts, y)
    assert stack.predict(["市场石油", "市场小麦"]).tolist() == ["oil", "grain"]
    assert np.sign(stack.decision_function(["市场石油", "市场小麦"])).tolist() == [1, -1]


def test_labels_of_no_document_one_document_and_every_document():
    texts, y = stories(90, 0, multilabel=True)
    y = np.column_stack([y, np.zeros(90), np.arange(90) == 0, np.ones(90)]).astype(int)
    predicted = Stack(random_state=0).fit(texts, y).predict(texts)
    np.testing.assert_array_equal(predicted[1:], y[1:])


def test_classes_of_one_document_each():
    texts = ["oil price", "wheat price", "oil wheat bank", "bank rate rate"]
    assert Stack(CHEAP).fit(texts, range(4)).predict(texts).tolist() == [0, 1, 2, 3]


def test_texts_that_tell_nothing_give_the_class_shares():
    texts, y = [""] * 4 + [chr(0x4E00 + k) for k in range(196)], np.arange(200) % 4 == 0
    probabilities = Stack(random_state=0).fit(texts, y).predict_proba(["油"])
    assert probabilities[0, 1] == pytest.approx(0.25, abs=0.05)


def test_copies_of_one_text_leave_no_folds_and_give_the_larger_class():
    assert Stack(random_state=0).fit([""] * 8, [0, 1, 1, 1] * 2).predict([""]).tolist() == [1]


def test_no_label_is_forced_where_some_documents_have_none():
    texts, y = stories(150, 0, multilabel=True)
    assert not Stack(CHEAP).fit(texts, y[:, :2]).predict(["bank loan said today"]).any()
    assert Stack(CHEAP).fit(texts, y).labels_from_scores(np.array([[0.1, 0.2, 0.1]])).sum() == 1


@pytest.mark.parametrize("multilabel", [False, True])
def test_foreign_members_and_the_papers_network_join(multilabel, tmp_path):
    network = DeepRectifierNetwork(hidden=[8], max_epochs=1, min_epoch_steps=0, backend="torch")
    members = {
        "bare": LogisticRegression(C=10),
        "probabilities": {"estimator": ComplementNB(), "input": {"weighting": "counts"}},
        "network": {"estimator": network, "input": {"max_features": 9, "selection": "chi2"}},
        "removed": None,
    }
    stack = Stack(members, folds=2, random_state=0).fit(*stories(150, 0, multilabel))
    save_state(stack, tmp_path)
    assert load_state(tmp_path).score(*stories(60, 1, multilabel)) > 0.9
    assert {"share_bare", "share_probabilities", "share_network"} <= stack.chosen_.keys()


class Memoriser(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.seen_ = {text.lower(): 2 * label - 1 for text, label in zip(X, y, strict=True)}
        return self

    def decision_function(self, X):
        return np.array([self.seen_.get(text.lower(), 0) for text in X])


@pytest.mark.parametrize(
    "member",
    [
        {"estimator": Memoriser(), "input": {"weighting": "documents"}},
        {"estimator": WeightedSVM(), "input": {"max_features": 150, "selection": "chi2"}},
    ],
    ids=["repeated texts", "term selection"],
)
def test_random_labels_earn_no_confidence(member):
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("bcdfghjk"), (2000, 6))]
    texts = [" ".join(random.choice(words, 40)) for _ in range(300)]
    y = random.integers(2, size=300)
    stack = Stack({"only": member}).fit(
        [*texts[:200], *map(str.upper, texts[:200])], [*y[:200]] * 2
    )
    assert stack.predict_proba(texts[200:]).max(axis=1).mean() < 0.62
    assert stack.predict_proba(texts[:200]).max(axis=1).mean() < 0.99


def test_a_bare_stack_has_the_members_that_the_pipeline_builds():
    configured = build_estimator(Composer().settings(["model=stack"]))

    def described(members):
        return {
            name: (
                type(member["estimator"]),
                member["estimator"].get_params() | {"random_state": 0},
                member["input"],
            )
            for name, member in members.items()
        }

    assert described(configured.members) == described(default_members())


def test_a_model_config_joins_from_the_command_line():
    overrides = ["model=stack", "+model@model.members.drn=drn", "model.members.trees=null"]
    members = build_estimator(Composer().settings(overrides)).members
    assert isinstance(members["drn"]["estimator"], DeepRectifierNetwork)
    assert members["drn"]["input"]["max_features"] == 2000
    assert members["trees"] is None


def svm_on(**view):
    return {"a": {"estimator": WeightedSVM(), "input": view}}


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a": None}, "no members"),
        ({"a": {"C": 1}}, "members.a: .*_target_"),
        ({"a": "svm"}, "members.a: .*predict_proba"),
        ({"a": WeightedSVM(C=-1)}, "members.a: .*'C'"),
        (svm_on(weighting="bag"), "members.a: .*Choose one of"),
        (svm_on(weighting="ngrams", longst=2), "members.a: .*longst"),
        (svm_on(weighting="ngrams", shortest=3), "members.a: .*must not exceed"),
    ],
)
def test_a_wrong_member_is_named(members, message):
    with pytest.raises(ValueError, match=message):
        Stack(members).fit(*stories(20, 0))


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (np.eye(2), [0, 1], "list of texts"),
        ("ab", [0, 1], "list of texts"),
        (["a", "b"], [0, 1, 1], "2 texts"),
        (["a", "b"], [1, 1], "two classes"),
        (["a", "b"], [[0, 2], [1, 0]], "0 and 1"),
    ],
)
def test_wrong_data_is_refused(X, y, message):
    with pytest.raises(ValueError, match=message):
        Stack().fit(X, y)


def test_short_texts_have_no_closing_to_read():
    texts, labels = zip(*((text, label) for text, (label,) in tickets(60)), strict=True)
    for padding, is_fitted in (("", False), (" and so on" * 30, True)):
        stack = Stack(random_state=0).fit([text + padding for text in texts], labels)
        assert ("closing" in stack.members_.names) == is_fitted
        assert "share_closing" in stack.chosen_
