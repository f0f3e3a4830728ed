"""Looking up pieces of text gives exactly what the plain rules give."""

from zlib import crc32

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.models.stack import units as stack_units
from pipeline.text import known_terms, pieces
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.tokenizer import Tokenizer
from pipeline.text.words import ngram_words, normalise

TRICKY = [
    *"aB1 \n\t.'<\x00\x1c\x7f\xa0Σσé\u0301\u0338ﬁ²石油👍🏽\u200d\ufe0f\ud83d¨İ",
    "the ",
    "oils ",
]
TEXT = st.lists(st.sampled_from(TRICKY), max_size=25).map("".join)
ASCII = st.text("aaZz09 \n.,\x00\x1f\x7f", max_size=25) | st.text(st.characters(max_codepoint=127))
TEXTS = st.lists(TEXT | ASCII, min_size=1, max_size=8)
TOKENIZERS = st.builds(
    Tokenizer,
    st.booleans(),
    st.booleans(),
    st.sampled_from([None, "english"]),
    st.integers(1, 4),
    st.integers(1, 3),
    st.booleans(),
    terms=st.sampled_from(["words", "characters", "both"]),
    fold=st.sampled_from(["lower", "case", "accents"]),
)
FOLDS = st.sampled_from(["nothing", "lower", "case"])
QUICK = settings(max_examples=150, deadline=None, derandomize=True)


@pytest.fixture(scope="module", params=["crowded", "roomy"], autouse=True)
def table(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "SLOT_BITS", 2 if request.param == "crowded" else 12)
        patch.setattr(pieces, "MOST_NUMBERS", 5 if request.param == "crowded" else 10**6)
        patch.setattr(pieces, "LONGEST_KEPT", 16)
        patch.setattr(pieces, "BYTES_IN_CACHE", 40)
        stack_units._rules.cache_clear()
        patch.setattr(known_terms, "MOST_PIECES", 5)
        patch.setattr(known_terms, "FEWEST_TEXTS", 0)
        patch.setattr(known_terms, "BATCH_TEXTS", 3)
        yield
    stack_units._rules.cache_clear()


@pytest.mark.slow
@QUICK
@given(TEXTS, TEXTS, TOKENIZERS, st.sampled_from([None, 4]), st.booleans())
def test_features(training, new, tokenizer, max_features, hashing):
    counts = count_terms(map(tokenizer, [*training, "oil price"]))
    groups = np.arange(len(training) + 1) if hashing else None
    featurizer = Featurizer(max_features=max_features).fit(counts, None, groups)
    fast = known_terms.features_of(training + new, tokenizer, featurizer)
    plain = featurizer.transform(count_terms(map(tokenizer, training + new)))
    tolerance = 0 if tokenizer.terms == "words" else 1e-5  # pieces are summed in another order
    np.testing.assert_allclose(fast.toarray(), plain.toarray(), tolerance)


@QUICK
@given(TEXTS, FOLDS, st.booleans(), st.sampled_from([None, 2]), st.booleans())
def test_the_stacks_words(texts, fold, digits, prefix, punctuation):
    words = (ngram_words(normalise(text, fold, digits), prefix, punctuation) for text in texts)
    plain = [[*map(crc32, [b" start", *each, b" end"])][:12] for each in words]
    units = stack_units.word_units(texts, fold, digits, prefix, punctuation).cut(12)
    assert [part.tolist() for part in np.split(units.numbers, units.starts[1:])] == plain


def test_pieces_that_differ_in_one_byte_are_told_apart():
    alike = ["a" * length + end for length in range(1, 30) for end in ("", "b", "\0", "\0\0")]
    numbers = pieces.PieceNumbers(lambda piece: [alike.index(piece)], bytes(range(256)))
    for _ in range(2):
        assert numbers.of([" ".join(alike)]).numbers.tolist() == list(range(len(alike)))
