import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import PipelineError
from pipeline.text.tokenizer import Tokenizer


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The interest rate rose 2.5 pct", ["interest", "rate", "rose", "pct"]),
        ("Cafe\u0301 CAFÉ ﬁn", ["café", "café", "fin"]),
        ("नमस्ते खेल", ["नमस्ते", "खेल"]),
        ("తెలుగు భాష", ["తెలుగు", "భాష"]),
        ("中文字 ok", ["中", "文", "字", "中文", "文字", "ok"]),
        ("น้ำดี", ["น้ํ", "า", "ดี", "น้ํา", "าดี"]),
        ("one\u2028two\x0cthree", ["one", "two", "three"]),
        ("the of 1987", []),
    ],
)
def test_tokens(text, tokens):
    assert Tokenizer()(text) == tokens


def test_options():
    tokenizer = Tokenizer(stop_words=False, digits=True, stemmer="porter", ngrams=2)
    assert tokenizer("The 3 ships") == ["the", "3", "ship", "the 3", "3 ship"]


def test_the_title_can_count_more():
    assert sorted(Tokenizer(title_weight=3)("Corn\nsold")) == ["corn", "corn", "corn", "sold"]
    assert Tokenizer(title_weight=3)("corn sold") == ["corn", "sold"]


def test_unknown_stemmer_lists_the_known():
    with pytest.raises(PipelineError, match="english"):
        Tokenizer(stemmer="klingon")("ships")


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters(max_codepoint=127)), st.booleans())
def test_the_ascii_shortcut_changes_nothing(text, digits):
    tokenizer = Tokenizer(digits=digits)
    assert tokenizer(f"{text} é") == [*tokenizer(text), "é"]
