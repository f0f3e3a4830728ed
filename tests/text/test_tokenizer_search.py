import random

import numpy as np
import pytest

from pipeline.persistence.state import load_state, save_state
from pipeline.text import tokenizer as tokenizer_module
from pipeline.text.stop_words import language_of
from pipeline.text.tokenizer import Tokenizer
from pipeline.training.tokenizer_search import choose_tokenizer

FILLER = ["the", "and", "of", "to", "is", "with", "parcel", "order", "team", "today", "account"]
SENTENCES = {
    "english": "I have not had the parcel, and it is not at the door of my house.",
    "german": "Ich habe das Paket nicht bekommen, und es ist auch nicht bei den Nachbarn.",
    "spanish": "No he recibido el paquete y no está en la puerta de mi casa, pero lo pagué.",
    "french": "Je n'ai pas reçu le colis et il n'est pas devant la porte de ma maison.",
    "russian": "Я не получил посылку, и её нет у двери, но я уже за неё заплатил.",
    None: "AB-12 no XK-7 de bolt M8 washer nut flange",
}


@pytest.mark.parametrize("language", SENTENCES)
def test_stop_words_give_the_language_away(language):
    assert language_of(Tokenizer().words(SENTENCES[language])) == language


def test_a_saved_tokenizer_keeps_its_own_stop_words(tmp_path, monkeypatch):
    save_state(Tokenizer(language="german"), tmp_path)
    monkeypatch.setattr(tokenizer_module, "stop_words_of", lambda language: {"paket"})
    assert load_state(tmp_path)("Das Paket und the Hat") == ["paket", "the"]
    assert Tokenizer(language=None)("das the") == ["das", "the"]


def chosen_for(signs, length, **given):
    """Each class's texts hold its sign, among words that tell nothing."""
    draw, y = random.Random(0), np.arange(600) % 2
    texts = []
    for label in y:
        words = draw.choices(FILLER, k=length)
        words.insert(draw.randrange(length), signs[label])
        texts.append(" ".join(words))
    return choose_tokenizer(given, texts, np.eye(2, dtype=bool)[y], np.arange(len(y)))


@pytest.mark.parametrize(
    ("signs", "needed"),
    [
        (["invoice", "password"], {}),
        (["dog bites man", "man bites dog"], {"ngrams": 2}),
        (["who", "where"], {"stop_words": False}),
        (["error 404", "error 500"], {"digits": True}),
    ],
)
def test_long_texts_get_only_what_tells_their_classes_apart(signs, needed):
    plain = {"language": "english", "ngrams": 1, "stop_words": True, "digits": False}
    assert chosen_for(signs, 40, terms="words") == plain | {"fold": "accents"} | needed


@pytest.mark.parametrize(("signs", "terms"), [(["bill", "box"], "words"), (["c", "c#"], "both")])
def test_long_english_texts_get_characters_only_if_they_need_them(signs, terms):
    assert chosen_for(signs, 40)["terms"] == terms


def test_typed_stop_words_are_english_where_no_language_shows():
    texts, targets = ["the bolt", "the nut"], np.eye(2, dtype=bool)
    for given, language in (({}, None), ({"stop_words": True}, "english")):
        assert choose_tokenizer(given, texts, targets, np.arange(2))["language"] == language


def test_short_texts_keep_everything_unless_it_is_given():
    chosen = chosen_for(["who bites 404", "where bites 500"], 6, digits=False)
    plain = {"language": "english", "terms": "words", "fold": "accents"}
    assert chosen == plain | {"ngrams": 2, "stop_words": False}
