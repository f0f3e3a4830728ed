from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from pipeline.models.stack import ngram_view
from pipeline.models.stack.ngram_view import NgramView
from pipeline.models.stack.units import word_units
from pipeline.models.stack.views import make_view
from pipeline.text.words import ngram_words

WORDS = ["oil", "wheat", "corn", "ship", "price", "rose", "fell", "bank"]


def some_texts(count, seed=0):
    random = np.random.default_rng(seed)
    return [" ".join(random.choice(WORDS, random.integers(0, 12))) for _ in range(count)]


def fitted(view, texts):
    return view.fit_transform(texts, np.zeros((len(texts), 2), dtype=bool))


def similarities(a, b):
    """Equal for two sets of features that differ only in the order of their columns."""
    return (a @ b.T).toarray()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.integers(0, 3), max_size=9), min_size=1, max_size=4),
    st.integers(1, 2),
    st.integers(2, 4),
    st.integers(0, 3),
)
def test_hashed_ngrams_match_a_plain_count(texts, shortest, longest, gap):
    texts = [["abcd"[unit] for unit in text] for text in texts] * 2  # so that every n-gram is kept
    view = NgramView(shortest=shortest, longest=longest, gap=gap, lead=3, lead_span=2)
    actual = fitted(view, list(map(" ".join, texts)))
    weights = {}
    for number, words in enumerate(texts):
        text, grams = ["^", *words, "$"], []
        for start in range(len(text)):
            ends = range(start + shortest, min(start + longest, len(text)) + 1)
            grams += [(tuple(text[start:end]), start) for end in ends]
            grams += [((text[start], "…", far), start) for far in text[start + 2 :][:gap]]
        for gram, count in Counter(gram for gram, _ in grams).items():
            first = min(start for other, start in grams if other == gram)
            column = weights.setdefault(gram, np.zeros(len(texts)))
            column[number] = (1 + np.log(count)) * (1 + 3 / (1 + first / 2))

    expected = np.column_stack(list(weights.values()))
    expected *= np.log((1 + len(texts)) / (1 + (expected > 0).sum(axis=0))) + 1
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(np.sort(actual.toarray()), np.sort(expected), atol=1e-6)
    np.testing.assert_allclose(similarities(actual, actual), expected @ expected.T, atol=1e-5)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, {"tokenizer": lambda text: ["^", *text.split(), "$"], "token_pattern": None}),
        ({"unit": "characters"}, {"analyzer": "char", "preprocessor": lambda text: f" {text} "}),
    ],
)
@pytest.mark.parametrize("binary", [False, True])
def test_weights_match_scikit_learn(ours, theirs, binary, monkeypatch):
    monkeypatch.setattr(ngram_view, "BATCH_UNITS", 50)
    train, new = ([text or "oil" for text in some_texts(n, seed=n)] for n in (40, 10))
    view = NgramView(longest=3, binary=binary, **ours)
    reference = TfidfVectorizer(
        ngram_range=(1, 3), min_df=2, sublinear_tf=True, binary=binary, use_idf=not binary, **theirs
    )
    X, expected = fitted(view, train), reference.fit_transform(train)
    np.testing.assert_allclose(
        similarities(view.transform(new), X),
        similarities(reference.transform(new), expected),
        atol=1e-5,
    )


def test_early_words_count_more():
    row = fitted(NgramView(longest=1, binary=True, lead=3, lead_span=2), ["a b c"] * 2)[[0]]
    weights = 1 + 3 / (1 + np.arange(5) / 2)  # the two ends of the text count as words
    np.testing.assert_allclose(np.sort(row.data)[::-1], weights / np.linalg.norm(weights), 1e-6)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.text(st.characters(max_codepoint=127)), st.booleans(), st.sampled_from([None, 3]))
def test_the_ascii_shortcut_changes_nothing(text, punctuation, prefix):
    assert ngram_words(text, prefix, punctuation) == ngram_words(
        f"{text}\u3000", prefix, punctuation
    )


@pytest.mark.parametrize(
    ("text", "words"), [("石油价格", 4), ("नमस्ते दुनिया", 2), ("Привет, мир", 2), ("ok 👍", 2)]
)
def test_words_in_other_scripts(text, words):
    assert word_units([text], "case", True, None, False).sizes.tolist() == [words + 2]


@pytest.mark.parametrize(
    ("part", "same", "different"),
    [
        ("title", "oil rose\nwheat", "oil\nrose"),
        ("opening", "oil rose\n" + "corn " * 99 + "bank", "oil rose\nbank " + "corn " * 99),
        ("closing", "bank\n" + "corn " * 99 + "ship", "oil rose\n" + "corn " * 99 + "bank"),
    ],
)
def test_a_part_ignores_the_rest(part, same, different):
    texts = ["oil rose\n" + "corn " * 99 + "ship", same, different]
    X = fitted(NgramView(part=part), texts * 2).toarray()
    assert np.array_equal(X[0], X[1])
    assert not np.array_equal(X[0], X[2])


def test_a_large_corpus_is_read_within_the_budget(monkeypatch):
    monkeypatch.setattr(ngram_view, "MAX_ENTRIES", 4000)
    text = " ".join(a + b for a in WORDS for b in WORDS)
    assert 3000 < fitted(NgramView(), [text] * 100).nnz <= 4000


@pytest.mark.parametrize(
    ("options", "uses_labels"),
    [
        ({}, False),
        ({"max_features": 5, "selection": "frequency"}, False),
        ({"max_features": 5, "selection": "chi2"}, True),
        ({"chi2_power": 0.5}, True),
    ],
)
def test_a_view_knows_whether_labels_shape_it(options, uses_labels):
    texts = some_texts(40)
    results = []
    for word in ("oil", "bank"):
        has_word = np.array([word in text for text in texts])
        results.append(make_view(options).fit_transform(texts, np.c_[has_word, ~has_word]))
    assert make_view(options).uses_labels == uses_labels == bool((results[0] != results[1]).nnz)
