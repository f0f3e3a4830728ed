"""Long texts are read in windows."""

import random

import numpy as np
import pytest

from pipeline.corpora.document import Document
from pipeline.models.encoders import selection
from pipeline.models.encoders.frozen import frozen_encoder
from pipeline.models.encoders.view import EncoderView
from pipeline.models.encoders.windows import Windows
from pipeline.persistence.storage import load_classifier, save_classifier
from tests.classifier.families import ENCODERS
from tests.documents import fit_documents
from tests.encoders.tiny import SAVED, settings_for
from tests.support import FILLER, KEYWORD

pytestmark = pytest.mark.slow  # they load torch, and convert an encoder


def documents(count, before, after, seed=0):
    """The subject comes between so many words that tell nothing."""
    draw, labels = random.Random(seed), list(KEYWORD) * count
    texts = (
        [*draw.choices(FILLER, k=before), *[KEYWORD[it]] * 30, *draw.choices(FILLER, k=after)]
        for it in labels
    )
    return [Document("", " ".join(text), (it,)) for text, it in zip(texts, labels, strict=True)]


def settled(tiny, rows, **options):
    labels = np.array([one.labels for one in rows])
    view = EncoderView(tiny, **options)
    view.fit_transform([one.text for one in rows], labels == np.unique(labels))
    return view.chosen_


@pytest.mark.parametrize("seed", range(3))
def test_windows_hold_each_piece_once_and_fit_the_encoder(minilm, seed):
    reader, draw = frozen_encoder(minilm.name, 256).reader, random.Random(seed)
    words = ["unbelievably", "the", "東京", "x\ud800", "1,024.5", "\n\n", "   ", "👍"]
    texts = ["", " " * 999, *(" ".join(draw.choices(words, k=k)) for k in (5, 170, 300, 900))]
    for text, windows in zip(texts, Windows.of(reader, texts, 16).of_texts, strict=True):
        parts = [text[: windows[0].end], *(window.text for window in windows[1:])]
        read = [piece for pieces in reader.pieces(parts) for piece in pieces[1:-1]]
        assert read == [piece for word in reader.pieces(text.split()) for piece in word[1:-1]]
        assert windows[-1].end == len(text)


@pytest.mark.parametrize(("fade", "weights"), [(False, [64, 16]), (True, [64, 8])])
def test_a_vector_is_the_weighted_mean_of_its_windows(tiny, fade, weights):
    encoder, parts = frozen_encoder(tiny, 256), ["invoice " * 64, "parcel " * 16]
    mean = weights @ encoder.encode(parts)
    windows = Windows.of(encoder.reader, ["help", "".join(parts)], 4, fade)
    short, long = windows.vectors(encoder.encode)
    np.testing.assert_allclose(long, mean / np.linalg.norm(mean), atol=1e-6)
    np.testing.assert_array_equal(short, encoder.encode(["help"])[0])


@pytest.mark.parametrize("name", ENCODERS)
def test_a_subject_after_300_words_is_found(name, tiny, tmp_path):
    epochs = ["model.epochs=2"] if name == "finetune" else []
    settings = [it for it in settings_for(name, tiny) if "epochs" not in it] + epochs
    save_classifier(fit_documents(name, documents(15, 300, 10), *settings), tmp_path)
    model, new = load_classifier(tmp_path), documents(10, 310, 20, seed=1)
    assert model.predict([one.text for one in new]) == [list(one.labels) for one in new]
    assert model.estimator.chosen_["unread"] == 0
    vectors = model.estimator.text_vectors([one.text for one in new[:2]])
    assert vectors[0] @ vectors[1] < 0.9999


def test_only_the_opening_is_read_where_the_rest_tells_nothing(tiny, capsys):
    chosen = settled(tiny, documents(30, 10, 600))
    assert chosen["windows"] < 4
    assert chosen["unread"] == pytest.approx(1 - chosen["windows"] * 64 / 640, abs=0.03)
    assert "% of the training text unread" in capsys.readouterr().err


def test_later_windows_fade_only_where_that_helps(tiny):
    early, late = documents(30, 10, 300), documents(30, 300, 10)
    assert [settled(tiny, rows, windows=8)["fade"] for rows in (early, late)] == [True, False]
    assert settled(tiny, late, fade=True)["fade"] is True


def test_the_budget_and_a_typed_number_limit_what_is_read(tiny, monkeypatch):
    rows = documents(10, 200, 600)
    assert settled(tiny, rows, windows=2)["windows"] == 2
    monkeypatch.setattr(selection, "FREE_PIECES", 0)
    assert settled(tiny, rows)["windows"] == 4


def test_short_texts_cost_no_trial_and_no_word(tiny, monkeypatch, capsys):
    monkeypatch.setattr(selection, "_loss", None)
    assert settled(tiny, documents(10, 5, 5))["unread"] == 0
    assert "unread" not in capsys.readouterr().err


@pytest.mark.parametrize("name", ENCODERS)
def test_stored_models_still_read_only_the_opening(name):
    vectors_of = load_classifier(SAVED / "v2" / name).estimator.text_vectors
    first, second = vectors_of(["help " * 100 + word for word in ("invoice", "parcel")])
    np.testing.assert_array_equal(first, second)
