"""embed, finetune and stack_embeddings, held to what every model family promises."""

import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

import pipeline
from pipeline.models import FineTunedEncoder, FrozenEncoder
from pipeline.models.base.protocol import best_params
from pipeline.models.encoders import KernelHead, hub, selection
from pipeline.models.encoders.encoder import Encoder
from pipeline.models.encoders.frozen import frozen_encoder
from pipeline.models.encoders.windows import Windows
from pipeline.models.stack import RadialRidge, Stack
from pipeline.persistence.checkpoints import Checkpoints
from pipeline.persistence.storage import load_classifier, save_classifier
from pipeline.splitting import folds
from pipeline.utils.disk import read_json
from tests.classifier.families import ENCODERS, TEXTS, fit_tiny
from tests.encoders.tiny import SAVED, settings_for, write_encoder
from tests.support import KEYWORD, artifacts, shell, tickets, tracked, wordy_tickets, write_tickets

pytestmark = pytest.mark.slow  # they load torch, and convert an encoder
SERVE = """
import sys
from importlib.machinery import PathFinder
absent = {"torch", "transformers", "sentence_transformers", "onnx", "huggingface_hub", "numba"}
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in absent else find(name, *rest)
import mlflow
print(*mlflow.pyfunc.load_model(sys.argv[1]).predict(["help parcel today order team"]).labels[0])
"""


def labelled(count=64):
    texts, labels = zip(*tickets(count), strict=True)
    return texts, [label for (label,) in labels]


@pytest.mark.parametrize("multilabel", [False, True])
@pytest.mark.parametrize("name", ENCODERS)
def test_learns_saves_and_explains_without_its_encoder(name, multilabel, tmp_path, no_network):
    fitted = fit_tiny(name, multilabel, *settings_for(name, write_encoder(tmp_path / "encoder")))
    save_classifier(fitted, tmp_path / "model")
    shutil.rmtree(tmp_path / "encoder")
    loaded = load_classifier(tmp_path / "model")
    assert {file.suffix for file in tmp_path.rglob("*.*")} == {".json", ".safetensors"}

    scores = fitted.scores(TEXTS).to_numpy()
    np.testing.assert_array_equal(loaded.scores(TEXTS), scores)
    alone = np.vstack([loaded.scores(text) for text in TEXTS])
    np.testing.assert_allclose(alone, scores, rtol=1e-5 if "stack" in name else 1e-9)
    assert loaded.predict([]) == []
    texts, labels = zip(*tickets(40, multilabel, seed=1), strict=True)
    assert np.mean([a == b for a, b in zip(loaded.predict(texts), labels, strict=True)]) >= 0.9
    for label, word in KEYWORD.items():
        assert loaded.explain(f"help today {word} order team")[label][0][0] == word


@pytest.mark.parametrize("folder", sorted(SAVED.glob("v*/*")), ids=str)
def test_a_saved_model_still_predicts(folder):
    texts, labels, scores = read_json(folder / "expected.json")
    model = load_classifier(folder)
    assert model.predict(texts[:2]) == labels[:2]
    np.testing.assert_allclose(model.scores(texts), scores, atol=0.03)


def test_a_logged_model_serves_without_torch_or_a_hub(project, tiny):
    write_tickets("tickets.csv", tickets(90))
    data = ["data=files", "data.path=tickets.csv", "n_jobs=1"]
    pipeline.run("model=embed,finetune", *data, *settings_for("finetune", tiny))
    for run in tracked():
        assert run.data.tags["chosen/revision"]
        required = (artifacts(run) / "model/requirements.txt").read_text()
        assert ("onnxruntime==" in required, "torch" in required) == (True, False)
    for run in tracked():
        assert shell(sys.executable, "-c", SERVE, artifacts(run) / "model").stdout == "shipping\n"


def test_an_interrupted_fit_goes_on_to_the_same_model(tiny, tmp_path, monkeypatch):
    from pipeline.models.encoders import training

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    model, heard = FineTunedEncoder(tiny, epochs=3, batch_size=16, random_state=1), []

    def listen(done, total, unit):
        if "steps" in unit:
            heard.append((done, unit))
        if len(heard) == 7:
            raise KeyboardInterrupt

    expected = model.fit(*labelled()).predict_proba(TEXTS)
    with pytest.raises(KeyboardInterrupt):
        model.fit(*labelled(), listen, Checkpoints(tmp_path))
    model.fit(
        *labelled(), lambda *it: listen(*it) if "steps" in it[2] else None, Checkpoints(tmp_path)
    )
    assert [done for done, _ in heard] == [*range(1, 8), *range(7, 13)]
    assert heard[0][1].endswith(" s left")
    np.testing.assert_array_equal(model.predict_proba(TEXTS), expected)
    assert len(model.history_) == 3


def test_padding_and_parts_do_not_change_a_step(tiny, monkeypatch):
    import torch

    from pipeline.models.encoders import training
    from pipeline.models.encoders.backbone import Backbone

    texts = ["invoice", "parcel help today", "urgent " * 30, "team password help " * 50]
    targets = np.eye(2, dtype=bool)[[0, 1, 0, 1]]
    vectors = np.random.default_rng(0).normal(size=(4, 32)).astype(np.float32)
    plan = training.Hyperparameters(1, 0.0, 4, 0.1, "float32", "cpu", 1, 0)

    def parts():
        return Backbone(hub.locate(tiny), 64), training.CosineHead(vectors, targets, None)

    backbone, head = parts()
    windows = Windows.of(backbone.reader, texts, 4, fade=True)
    assert list(map(len, windows.of_texts)) == [1, 1, 1, 3]

    def unit_vector(window):
        pooled = backbone(torch.tensor(backbone.reader.pieces([window.text]))).mean(dim=1)
        return pooled / pooled.norm()

    sums = [
        sum(it.pieces / k * unit_vector(it) for k, it in enumerate(each, 1))
        for each in windows.of_texts
    ]
    logits = head(torch.cat(sums))
    torch.nn.functional.cross_entropy(
        logits, torch.tensor([0, 1, 0, 1]), label_smoothing=0.1
    ).backward()
    for tokens in (10_000, 70):
        monkeypatch.setattr(training, "TOKENS_AT_ONCE", tokens)
        ours = training.Training(*parts(), plan, windows, targets)
        ours._step(0, np.arange(4))
        pairs = zip(ours.backbone.parameters(), backbone.parameters(), strict=True)
        trained = [(got.grad, exact.grad) for got, exact in pairs if got.grad is not None]
        assert len(trained) > 20
        for got, exact in trained:
            torch.testing.assert_close(got, exact, atol=1e-4, rtol=1e-3)


def test_a_missing_gpu_and_a_diverging_fit_are_clear_errors(tiny):
    with pytest.raises(ValueError, match="no such CUDA device"):
        FineTunedEncoder(tiny, device="cuda:99").check_device()
    with pytest.raises(ValueError, match=r"diverged.*learning_rate"):
        FineTunedEncoder(tiny, learning_rate=1e30, precision="float32").fit(*labelled())


@pytest.mark.parametrize("family", [FrozenEncoder, FineTunedEncoder])
def test_a_real_encoder_knows_words_that_it_was_not_taught(minilm, family):
    texts = ["my dog barks", "the cat purrs", "stocks fell", "the bank raised rates"]
    model = family(hub.MINILM).fit(texts, ["pets", "pets", "money", "money"])
    assert model.predict(["a kitten", "inflation"]).tolist() == ["pets", "money"]


@pytest.mark.parametrize("name", ENCODERS)
def test_a_shipped_model_places_a_text_by_its_vector_and_encodes_it_once(
    name, tiny, project, monkeypatch
):
    write_tickets("tickets.csv", tickets(120))
    monkeypatch.setattr("pipeline.training.folds.FOLDS", 2)
    pipeline.run("data.path=tickets.csv", *settings_for(name, tiny), data="files", model=name)
    model = pipeline.ship(precision=0.8)
    assert model.abstention.ood_scorer.vectors.shape[0] == 120

    encoded, real = [], Encoder.chunks
    monkeypatch.setattr(Encoder, "chunks", lambda *given: encoded.extend(given[1]) or real(*given))
    texts = [text for text, _ in tickets(40, seed=1)]
    accepted = model.answers([*texts, "zzz qqq"]).accepted
    assert len(encoded) == 41
    assert accepted[:40].mean() > 0.7
    assert not accepted[40]


def plain_and_semi(folder, multilabel, per_class):
    """A few labelled texts show few of their classes' words, and the pool shows the rest."""
    write_tickets("tickets.csv", rows := wordy_tickets(600, multilabel))
    words = sorted({word for text, _ in rows for word in text.split()})
    encoder = write_encoder(folder, words=words, width=256)
    files = ["data=files", "data.path=tickets.csv", f"split.per_class={per_class}"]
    scores = pipeline.run(*files, f"model.encoder={encoder}", model=["embed", "embed_semi"])
    return *scores.micro_f1, tracked()[-1].data.tags


def test_embed_semi_learns_from_the_pool(project, tmp_path):
    plain, semi, tags = plain_and_semi(tmp_path, False, 8)
    assert int(tags["chosen/pool_used"]) > 100
    assert semi > plain + 0.05


def test_embed_semi_is_embed_where_held_out_labels_refute_its_guesses(project, tmp_path):
    plain, semi, tags = plain_and_semi(tmp_path, True, 25)
    assert int(tags["chosen/pool_read"]) > 150
    assert float(tags["chosen/pool_gain"]) < 0
    assert semi == plain > 0.8


def test_a_slow_encoder_reads_only_part_of_a_large_pool():
    texts = ["word " * 1000] * 5000
    assert selection.affordable(hub.MINILM, texts, 200) == 5000
    assert selection.affordable(hub.MPNET, texts, 200) == 3000


@pytest.mark.parametrize("name", ["embed", "finetune", "stack"])
def test_an_encoder_is_chosen_on_the_past_and_can_be_pinned(name, tiny, monkeypatch):
    view = {"weighting": "embeddings"}
    members = {"head": KernelHead(alpha=1.0), "ridge": RadialRidge()}
    model, paths = {
        "embed": (FrozenEncoder(alpha=1.0), ["encoder"]),
        "finetune": (FineTunedEncoder("auto", 64, 1, 1e-4, precision="float32"), ["encoder"]),
        "stack": (
            Stack({key: {"estimator": it, "input": view} for key, it in members.items()}),
            ["members__head__input__encoder", "members__ridge__input__encoder"],
        ),
    }[name]
    source, made, split = hub.locate(tiny), [], folds.Split
    monkeypatch.setattr(hub, "_snapshot", lambda *_: source.folder)
    monkeypatch.setattr("pipeline.models.encoders.frozen._converted", converted_once(source))
    monkeypatch.setattr(folds, "Split", lambda *given: made.append(1) or split(*given))
    monkeypatch.setattr(folds, "make_folds", None)  # which only a split that ignores time calls
    model.fit(*labelled(), groups=np.arange(64) // 2, times=np.arange(64.0))
    assert made
    best = hub.MINILM if name == "finetune" else hub.MPNET  # of equals, with so few texts
    windows = {path.replace("encoder", "windows"): 16 for path in paths}
    fades = {path.replace("encoder", "fade"): False for path in paths}
    assert best_params(model) == dict.fromkeys(paths, best) | windows | fades
    pinned = clone(model).set_params(**best_params(model)).get_params()
    assert [pinned[path] for path in paths] == [best] * len(paths)


def converted_once(source):
    """The tiny encoder under every name."""
    encoder = frozen_encoder(str(source.folder), 64)
    return lambda named, _: replace(encoder, name=named.name)
