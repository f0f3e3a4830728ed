"""Character n-grams, and the spellings that count as one word."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

from pipeline.config.compose import Composer
from pipeline.corpora.document import Corpus, Document
from pipeline.models.stack.ngram_view import NgramView
from pipeline.persistence.storage import load_classifier, save_classifier
from pipeline.persistence.sub_estimators import held_objects
from pipeline.text import known_terms
from pipeline.text.characters import spelled_ngrams
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer
from pipeline.training.dataset import Dataset
from pipeline.training.describe import readable_forms
from pipeline.training.fit import fit
from tests.classifier.families import SAVED
from tests.documents import fit_documents, noisy_tickets, spec_for, training_of

FITTED = ["tokenizer=fitted", "recipe=fitted"]
STEMS = {"pay": ["maksu", "lasku"], "post": ["lähety", "paketi"], "login": ["tunnu", "kirjau"]}
FILLER = ["tänään", "eilen", "taas", "kiitos", "apua", "ongelma", "heti", "vielä"]


def made_up(signs, count, seed=0, endings=("",)):
    """Each text has a sign of its class, with some ending, among words that tell nothing."""
    draw, documents = random.Random(seed), []
    for number in range(count):
        label = list(signs)[number % len(signs)]
        words = [*draw.sample(FILLER, 4), draw.choice(signs[label]) + draw.choice(endings)]
        documents.append(Document(str(number), " ".join(draw.sample(words, 5)), (label,)))
    return documents


def accuracy(model, documents):
    answers = model.predict([one.text for one in documents])
    return np.mean([list(one.labels) == it for one, it in zip(documents, answers, strict=True)])


def endings(first_letters):
    return [a + b + c for a in first_letters for b in "aeiouy" for c in "lnst"]


def test_counts_are_those_of_scikit_learn():
    texts = [one.text + " c++, it's" for one in noisy_tickets(30)]
    counts = count_terms(map(Tokenizer(terms="characters"), texts))
    featurizer = Featurizer("counts").fit(counts, None)
    theirs = CountVectorizer(analyzer="char_wb", ngram_range=(2, 5)).fit(texts)
    spelled = {k: v for piece in " ".join(texts).split() for k, v in spelled_ngrams(piece).items()}
    columns = [theirs.vocabulary_[spelled[hashed]] for hashed in featurizer.ngrams_.tolist()]
    assert len(columns) == len(theirs.vocabulary_)
    expected = theirs.transform(texts)[:, columns].toarray()
    np.testing.assert_array_equal(featurizer.transform(counts).toarray(), expected)


def test_weights_follow_the_formula():
    counts = count_terms(map(Tokenizer(False, terms="both"), ["ab ab xy", "xy"]))
    featurizer = Featurizer().fit(counts, None)
    row = featurizer.transform(counts).toarray()[0]
    words = np.array([(1 + np.log(2)) * (np.log(3 / 2) + 1), 1])
    np.testing.assert_allclose(row[:2], 0.5 * words / np.linalg.norm(words), rtol=1e-5)
    ngrams = np.repeat([np.log(4 / 3) ** 1.25, (1 + np.log(2)) * np.log(2) ** 1.25], 6)
    expected = 0.75**0.5 * ngrams / np.linalg.norm(ngrams)
    np.testing.assert_allclose(np.sort(row[2:]), expected, rtol=1e-5)


@pytest.mark.parametrize("most", [2, 50, 1000])
def test_words_and_ngrams_share_the_vocabulary(most):
    counts = count_terms(map(Tokenizer(terms="both"), [one.text for one in noisy_tickets(60)]))
    words = len(Featurizer().fit(counts, None).vocabulary_)
    featurizer = Featurizer(max_features=most).fit(counts, None)
    assert featurizer.transform(counts).shape == (60, most)
    assert len(featurizer.vocabulary_) == min(words, most // 2)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["svm", "maxent", "naive_bayes", "bayes", "libsvm", "j48", "drn"])
def test_a_word_is_known_with_an_ending_that_was_never_seen(name, tmp_path):
    seen, unseen = made_up(STEMS, 150, 0, endings("kmp")), made_up(STEMS, 300, 1, endings("rv"))
    save_classifier(fit_documents(name, seen, *FITTED), tmp_path)
    assert accuracy(load_classifier(tmp_path), unseen) > 0.95


def test_words_alone_do_not_know_it():
    model = fit_documents("svm", made_up(STEMS, 150, 0, endings("kmp")), "tokenizer=words")
    assert accuracy(model, made_up(STEMS, 300, 1, endings("rv"))) < 0.5


@pytest.mark.parametrize(
    "signs", [["C", "C++", "C#"], ["ma", "má", "mà", "mạ"], ["कल", "काल", "कील"], ["ขาว", "ข้าว"]]
)
def test_signs_that_tell_words_apart_are_kept(signs):
    classes = {sign: [sign] for sign in signs}
    model = fit_documents("svm", made_up(classes, 120), *FITTED)
    assert accuracy(model, made_up(classes, 60, seed=1)) == 1


@pytest.mark.parametrize(
    ("plain", "other", "fold"),
    [
        ("iade ışık kırık", "İade IŞIK KIRIK", "case"),
        ("strasse οδός", "Straße ΟΔΌΣ", "case"),
        ("كتب الولد", "كَتَبَ الـــوَلَدُ", "case"),
        ("שלום", "שָׁלוֹם", "case"),
        ("замок", "за\u0301мок", "case"),
        ("lieferung میروم", "Liefe\xadrung می\u200cروم", "case"),
        ("जरूर", "ज़रूर", "case"),
        ("élève οδός ещё", "ELEVE ΟΔΟΣ еще", "accents"),
    ],
)
def test_case_and_optional_marks_make_no_new_word(plain, other, fold):
    tokenizer = Tokenizer(False, terms="both", fold=fold)
    assert tokenizer(plain) == tokenizer(other)
    as_stored_before = replace(tokenizer, fold="lower")
    assert as_stored_before(plain) != as_stored_before(other)


@pytest.mark.parametrize("name", ["svm", "stack"])
def test_capitals_get_the_answers_of_lower_case(name):
    model = fit_documents(name, made_up({"a": ["iade"], "b": ["ışık"]}, 40), *FITTED)
    assert model.predict(["İade", "İADE", "IŞIK", "Işık"]) == [["a"], ["a"], ["b"], ["b"]]


@pytest.mark.parametrize("terms", ["words", "characters", "both"])
def test_explanations_and_nodes_show_whole_words_as_they_are_spelled(terms):
    corpus = Corpus(made_up(STEMS | {"code": ["c++"]}, 120, endings=["", "ssä"]), False)
    spec = spec_for("bayes", corpus, *FITTED, f"tokenizer.terms={terms}", "tokenizer.ngrams=1")
    model = fit(spec, training := Dataset.of(corpus, spec.tokenizer))
    assert model.explain("Taas LÄHETYSSÄ, kiitos")["post"][0][0] == "lähetyssä"
    assert model.explain("taas c++ heti")["code"][0][0] == ("c" if terms == "words" else "c++")

    nodes = readable_forms(model, training)["hidden_nodes.txt"].splitlines()
    shown = {word for line in nodes for word in line.partition(": ")[2].split(", ") if word}
    assert {"lähetyssä", "maksussä"} & shown
    assert shown <= {word for text in corpus.texts for word in text.replace("++", " ").split()}


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("c# or c++ c++ c++", "c++"),
        ("from c to C++11 c++", "c++"),
        ("我的iPhone坏了", "iphone"),
        (f"iphone {'a' * 20_000}", "iphone"),
    ],
    ids=["signs", "a version", "beside Chinese", "a very long word"],
)
def test_a_word_is_taken_out_just_where_it_stands(text, word):
    classes = {sign: [sign] for sign in ("c", "c++", "c#", "iphone")}
    model = fit_documents("svm", made_up(classes, 40), "tokenizer.terms=both", "model.C=1.0")
    assert model.explain(text)[word][0][0] == word


def test_a_tree_spells_out_an_ending_that_rare_words_share():
    stems = endings("bdfg")
    signs = {"in": [f"{it}ssä" for it in stems], "on": [f"{it}llä" for it in stems]}
    documents = made_up(signs, 30)
    model = fit_documents("j48", documents, "tokenizer.terms=characters")
    root = readable_forms(model, training_of(model, documents))["tree.txt"].splitlines()[0]
    assert re.match(r'"[slä ]+" <=', root)


def test_texts_without_spaces_are_not_remembered_without_end(monkeypatch):
    monkeypatch.setattr(known_terms, "MOST_NGRAMS", 1000)
    documents = [replace(it, text=it.text.replace(" ", "")) for it in made_up(STEMS, 300)]
    model = fit_documents("svm", documents, "tokenizer.terms=both", "model.C=1.0")
    assert accuracy(model, documents) == accuracy(model, documents) == 1
    assert known_terms._indexed[model.featurizer].ngrams.nnz <= 1000


def test_no_rare_part_of_a_number_or_an_address_is_kept():
    secrets = ["4929175503628841", "zq7xw!kj", "vqjz@xqwz.org"]
    documents = [*noisy_tickets(40), Document("", " ".join(secrets), ("billing",))]
    documents += [
        replace(one, text=f"{one.text} e404", group=one.id) for one in noisy_tickets(3, seed=1)
    ]
    kept = set(fit_documents("svm", documents, "tokenizer.terms=both").featurizer.ngrams_.tolist())
    for secret in secrets:
        assert not [it for key, it in spelled_ngrams(secret).items() if key in kept and len(it) > 2]
    assert {key for key, it in spelled_ngrams("e404").items() if len(it) > 1} <= kept


@pytest.mark.parametrize("typed", ["digits=false", "stop_words=true", "emoji=false"])
def test_characters_do_not_bring_back_what_the_user_drops(typed):
    corpus = Corpus(made_up(STEMS, 30), False)
    assert spec_for("svm", corpus, *FITTED).tokenizer.terms == "both"
    assert spec_for("svm", corpus, *FITTED, f"tokenizer.{typed}").tokenizer.terms == "words"


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("name", ["svm", "naive_bayes"])
def test_scoring_piece_by_piece_gives_the_scores_of_the_matrix(name, multilabel):
    settings = ["tokenizer=word_pairs", "tokenizer.terms=both"]
    model = fit_documents(name, noisy_tickets(40, multilabel), *settings, multilabel=multilabel)
    texts = [one.text for one in noisy_tickets(250, seed=1)]
    X = model.featurizer.transform(count_terms(map(model.tokenizer, texts)))
    for ours, plain in zip(model.decide(model.encode(texts)), model.decide(X), strict=True):
        np.testing.assert_allclose(ours, plain, atol=1e-5)


@pytest.mark.parametrize("version", ["v1", "v2"])
def test_stored_models_keep_the_tokens_that_they_were_trained_on(version):
    svm, stack = (load_classifier(SAVED / version / name) for name in ("svm", "stack"))
    assert svm.scores("İNVOİCE").equals(svm.scores("UNKNOWN"))
    assert not svm.scores("İNVOİCE").equals(svm.scores("INVOICE"))
    assert {it.fold for it in held_objects(stack) if isinstance(it, NgramView)} == {"lower"}


@pytest.mark.parametrize("data", ["reuters_top10", "r8", "r52", "newsgroups", "imdb", "trec"])
def test_the_papers_corpora_keep_the_papers_tokens(data):
    tokenizer = Composer().settings([f"data={data}"]).tokenizer
    assert (tokenizer.terms, tokenizer.fold) == ("words", "lower")
    assert Composer().settings([f"data={data}", "recipe=fitted"]).tokenizer.fold == "case"
