import pytest

from pipeline.text.counts import count_terms
from pipeline.text.erased import erased
from pipeline.text.tokenizer import Tokenizer


def lines(texts, **settings):
    tokenizer = Tokenizer(emoji=True, **settings)
    return erased(texts, count_terms(map(tokenizer, texts)).matrix, tokenizer)


@pytest.mark.parametrize(
    ("texts", "line", "remedy"),
    [
        (["error 404", "error 500", "Error 404!"], "digits makes 2 texts equal", {"digits": True}),
        (["turn it on", "turn it off"], "stop words makes 2 texts equal", {"stop_words": False}),
        (["who are you", "", "?"], "stop words empties 1 text,", {"stop_words": False}),
    ],
)
def test_each_loss_is_named_and_its_remedy_undoes_it(texts, line, remedy):
    (said,) = lines(texts)
    assert line in said
    assert not lines(texts, **remedy)


def test_emoji_are_terms_unless_they_are_turned_off():
    text = "good👍🏽 ❤️❤ © 🇫🇷🇩🇪 👩‍💻"
    assert Tokenizer()(text) == ["good", "👍", "❤", "❤", "🇫🇷", "🇩🇪", "👩‍💻"]
    assert Tokenizer(emoji=False)(text) == ["good"]
