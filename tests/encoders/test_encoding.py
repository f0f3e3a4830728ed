"""From a name to vectors."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from pipeline.config.compose import Composer
from pipeline.errors import PipelineError
from pipeline.models.encoders import frozen, hub, selection
from pipeline.models.encoders.encoder import Encoder
from pipeline.models.encoders.frozen import frozen_encoder
from pipeline.models.encoders.view import EncoderView
from pipeline.training.building import build_estimator
from tests.encoders.tiny import write_encoder
from tests.support import FILLER, tickets

pytestmark = pytest.mark.slow  # they load torch, and convert an encoder
TEXTS = ["invoice help", "", "parcel " * 300, "password problem today", "\ud800 urgent"]
REAL = [
    "I was charged twice for one purchase.",
    "How long does a transfer from abroad take?",
    "Wheat exports fell sharply in March, the ministry said on Tuesday. " * 40,
    "so happy today!!! #blessed",
]


def corpus(count=60):
    texts, labels = zip(*tickets(count), strict=True)
    return list(texts), np.array(labels) == np.unique(labels)


@pytest.fixture
def encoded(monkeypatch):
    """The texts that reach an encoder."""
    seen, chunks = [], Encoder.chunks
    monkeypatch.setattr(Encoder, "chunks", lambda *it: seen.extend(it[1]) or chunks(*it))
    return seen


def test_minilm_is_pinned_and_agrees_with_sentence_transformers(minilm):
    from sentence_transformers import SentenceTransformer

    exact = SentenceTransformer(str(minilm.folder), device="cpu").encode(REAL)
    encoder = frozen_encoder(hub.MINILM, 256)
    assert encoder.revision == hub.REVISIONS[hub.MINILM]
    assert len(encoder.graph) < 40e6
    assert (encoder.encode(REAL) * exact).sum(axis=1).min() >= 0.99


def test_a_vector_depends_on_no_other_text_nor_on_the_threads(minilm):
    encoder, texts = frozen_encoder(hub.MINILM, 256), [*REAL, *corpus(80)[0]]
    together = encoder.encode(texts, threads=2)
    np.testing.assert_array_equal(encoder.encode(texts[::-1])[::-1], together)
    np.testing.assert_array_equal(np.vstack([encoder.encode([it]) for it in texts]), together)


@pytest.mark.parametrize(
    ("texts", "is_english"),
    [
        (REAL, True),
        (["Stainless steel kitchen knife set", "Wireless mouse black", "USB cable 2m"], True),
        (["Meine Karte wurde gestern gesperrt, was soll ich jetzt tun?"], False),
        (["No puedo iniciar sesión en mi cuenta desde ayer por la tarde"], False),
        (["Mijn bestelling is nog steeds niet aangekomen"], False),
        (["注文した商品がまだ届きません", "Amazon の請求が違います"], False),
        (["Не могу войти в личный кабинет"], False),
    ],
)
def test_english_is_told_from_other_languages(minilm, texts, is_english):
    share = selection._share_of_english(texts, frozen_encoder(hub.MINILM, 256))
    assert share > selection.MIXED if is_english else share < selection.NOT_ENGLISH


def test_auto_takes_the_encoder_that_knows_the_task_or_the_language(tiny, tmp_path, monkeypatch):
    blind = write_encoder(tmp_path / "blind", words=FILLER)
    foreign = write_encoder(tmp_path / "foreign", seed=1)
    for name, folder in {
        "MINILM": blind,
        "E5": tiny,
        "MPNET": blind,
        "MULTILINGUAL": foreign,
    }.items():
        monkeypatch.setattr(selection, name, folder)
    (texts, targets), view = corpus(), EncoderView()
    view.fit_transform(texts, targets)
    assert view.chosen_["encoder"] == Path(tiny).name
    view.fit_transform(
        [f"привет всем вам {text} и спасибо за помощь вчера" for text in texts], targets
    )
    assert view.chosen_["encoder"] == "foreign"


def test_a_text_is_encoded_once(tiny, encoded, tmp_path):
    frozen_encoder(tiny, 256)
    encoded.clear()
    view = EncoderView(tiny, cache=str(tmp_path), windows=1)
    first = view.fit_transform(TEXTS * 2, None)
    second = clone(view).fit_transform([*TEXTS * 2, "team"], None)
    assert sorted(encoded) == sorted([*TEXTS, "team"])
    np.testing.assert_array_equal(second[:-1], first)


def test_damaged_caches_heal_and_a_missing_one_is_not_made(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path / "user")
    view = EncoderView(write_encoder(tmp_path / "own", 5), cache=str(tmp_path / "cache"), windows=2)
    expected = view.fit_transform(texts := corpus()[0], None)
    for file in [*tmp_path.glob("cache/*"), *tmp_path.glob("user/*/*/model.onnx")]:
        file.write_text("not this" * 100)
    for lines in (2, 0):
        frozen._converted.cache_clear()
        np.testing.assert_array_equal(view.fit_transform(texts, None), expected)
        assert capsys.readouterr().err.count("computed again") == lines
    shutil.rmtree(tmp_path / "cache")
    np.testing.assert_array_equal(view.transform(texts), expected)
    assert not (tmp_path / "cache").exists()


def test_an_edited_folder_is_another_encoder(tmp_path):
    encoder = write_encoder(tmp_path / "own", 1)
    view = EncoderView(encoder, cache=str(tmp_path / "cache"), windows=2, fade=False)
    before = view.fit_transform(TEXTS, None)
    write_encoder(tmp_path / "own", 2)
    assert not np.allclose(view.fit_transform(TEXTS, None), before, atol=0.01)


def test_an_encoder_s_own_code_and_pickles_are_never_run(tmp_path):
    folder = Path(write_encoder(tmp_path / "own"))
    (folder / "mine.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = json.loads((folder / "config.json").read_text())
    config |= {"model_type": "mine", "auto_map": {"AutoConfig": "mine.C", "AutoModel": "mine.M"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(ValueError, match="code of its own"):
        frozen_encoder(str(folder), 256)
    assert not (tmp_path / "ran").exists()
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(ValueError, match="safetensors"):
        frozen_encoder(str(folder), 256)


@pytest.mark.parametrize("model", ["embed", "finetune", "stack_embeddings"])
def test_a_missing_extra_is_named_before_any_work(model, monkeypatch):
    monkeypatch.setattr(hub, "find_spec", lambda name: None)
    with pytest.raises(PipelineError, match=r"pip install 'topicbench\[embeddings\]'"):
        build_estimator(Composer().settings([f"model={model}"]))


def test_auto_goes_on_with_the_encoders_that_an_offline_machine_has(tiny, no_network, monkeypatch):
    for name, source in {"MINILM": tiny, "E5": "nobody/e5", "MPNET": "nobody/mpnet"}.items():
        monkeypatch.setattr(selection, name, source)
    view = EncoderView()
    view.fit_transform(*corpus())
    assert view.chosen_["encoder"] == Path(tiny).name


def test_only_our_own_models_have_their_cache_placed():
    assert Composer().settings(["model=embed"]).model["cache"].endswith("cache/embeddings")
    assert Composer().settings(["model=embed", "model._target_=mine.Own"]).model["cache"] == "auto"
