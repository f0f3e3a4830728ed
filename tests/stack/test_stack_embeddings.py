import shutil

import numpy as np
import pytest

from pipeline.classifier.state import load_state, save_state
from pipeline.config.compose import Composer
from pipeline.config.estimators import build_estimator
from pipeline.errors import PipelineError
from pipeline.models.stack import embedding_view
from pipeline.models.stack.embedding_view import EmbeddingView, load_encoder

WORDS = ["oil", "barrel", "wheat", "crop", "said", "today"]
TEXTS = ["oil said", "wheat crop today", "", "oil said", "barrel"]


def write_encoder(folder, seed):
    """A tiny BERT with random weights."""
    reason = "needs the embeddings extra: pip install 'topicbench[embeddings]'"
    pytest.importorskip("sentence_transformers", reason=reason)
    from transformers import BertConfig, BertModel, BertTokenizer, set_seed

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    set_seed(seed)
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    BertModel(BertConfig(vocab_size=len(tokens), hidden_size=16, **sizes)).save_pretrained(folder)
    BertTokenizer({token: number for number, token in enumerate(tokens)}).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"), seed=0)


@pytest.fixture
def encoded(encoder, monkeypatch):
    """The texts that reach the encoder."""
    model, seen = load_encoder(encoder)[0], []
    encode = model.encode

    def spy(texts, **options):
        seen.extend(texts)
        return encode(texts, **options)

    monkeypatch.setattr(model, "encode", spy)
    return seen


def test_vectors_are_the_unit_length_mean_of_the_token_vectors(encoder):
    from transformers import AutoModel, AutoTokenizer

    model, tokenizer = AutoModel.from_pretrained(encoder), AutoTokenizer.from_pretrained(encoder)
    for text, vector in zip(TEXTS, EmbeddingView(encoder).fit_transform(TEXTS), strict=True):
        mean = model(**tokenizer(text, return_tensors="pt"))[0][0].mean(0).detach().numpy()
        np.testing.assert_allclose(vector, mean / np.linalg.norm(mean), atol=1e-5)


def test_a_text_is_encoded_once(encoder, encoded, tmp_path):
    first = EmbeddingView(encoder, str(tmp_path)).fit_transform(TEXTS)
    second = EmbeddingView(encoder, str(tmp_path)).fit_transform([*TEXTS, "crop"])
    assert sorted(encoded) == sorted({*TEXTS, "crop"})
    np.testing.assert_array_equal(second[:-1], first)


def test_a_damaged_cache_is_rebuilt_and_a_missing_one_is_not_made(encoder, tmp_path, capsys):
    view = EmbeddingView(encoder, str(tmp_path / "cache"))
    expected = view.fit_transform(TEXTS)
    next((tmp_path / "cache").iterdir()).write_text("not a database" * 100)
    np.testing.assert_array_equal(view.transform(TEXTS), expected)
    assert "computed again" in capsys.readouterr().err
    np.testing.assert_array_equal(view.transform(TEXTS), expected)
    assert not capsys.readouterr().err

    shutil.rmtree(tmp_path / "cache")
    np.testing.assert_array_equal(view.transform(TEXTS), expected)
    assert not (tmp_path / "cache").exists()


def test_a_changed_encoder_is_noticed(tmp_path):
    view = EmbeddingView(write_encoder(tmp_path / "encoder", seed=1), str(tmp_path / "cache"))
    before = view.fit_transform(TEXTS)
    write_encoder(tmp_path / "encoder", seed=2)
    load_encoder.cache_clear()
    with pytest.raises(ValueError, match="changed since training"):
        view.transform(TEXTS)
    assert not np.allclose(view.fit_transform(TEXTS), before)


def test_a_folder_without_a_model_is_explained(encoder, tmp_path):
    with pytest.raises(ValueError, match="Can't load the encoder"):
        EmbeddingView(str(tmp_path)).fit_transform(TEXTS)


def test_the_configured_member_learns_and_saves(encoder, tmp_path):
    overrides = [f"model.members.embeddings.input.encoder={encoder}", f"output_dir={tmp_path}"]
    stack = build_estimator(Composer().settings(["model=stack_embeddings", *overrides]))
    stack.members = {"embeddings": stack.members["embeddings"]}
    random, y = np.random.default_rng(0), np.arange(80) % 2
    texts = [" ".join([WORDS[2 * k], *random.choice(WORDS[4:], 4)]) for k in y]
    save_state(stack.fit(texts[:60], y[:60]), tmp_path / "model")
    assert load_state(tmp_path / "model").score(texts[60:], y[60:]) == 1
    assert any((tmp_path / "cache/embeddings").iterdir())


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(embedding_view, "find_spec", lambda name: None)
    with pytest.raises(PipelineError, match=r"pip install 'topicbench\[embeddings\]'"):
        build_estimator(Composer().settings(["model=stack_embeddings"]))
