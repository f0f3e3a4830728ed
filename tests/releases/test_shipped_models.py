"""Models that earlier releases saved answer as they did, with no store at hand."""

from pathlib import Path
from zlib import crc32

import mlflow
import numpy as np
import pytest

import pipeline
from tests.releases.archives import assert_answers_as_before, assert_same_answers, unpack

FAMILIES = [
    *("svm", "maxent", "naive_bayes", "bayes", "bayes_cond", "bayes_semi", "thresholds"),
    *(pytest.param(name, marks=pytest.mark.slow) for name in ("drn", "j48", "stack", "plugin")),
]


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """The folder of the models, and each model's answers."""
    folder = tmp_path_factory.mktemp("shipped")
    return folder, unpack("c733e4c/shipped", folder) | unpack("c733e4c/shipped_encoders", folder)


@pytest.mark.parametrize("name", FAMILIES)
def test_a_shipped_model_answers_as_it_did(name, shipped):
    folder, expected = shipped
    assert_answers_as_before(pipeline.load_model(folder / name), expected[name])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["embed", "finetune", "stack_embeddings"])
def test_a_shipped_encoder_answers_as_it_did(name, shipped):
    pytest.importorskip("onnxruntime")
    folder, expected = shipped
    # Processors differ in their 8-bit arithmetic.
    assert_answers_as_before(pipeline.load_model(folder / name), expected[name], atol=0.05)


@pytest.mark.slow
def test_mlflow_serves_them_with_the_loader_that_they_carry(tmp_path):
    expected = unpack("c733e4c/shipped", tmp_path, bundled=True)
    for name in ("svm", "thresholds", "plugin"):
        served = mlflow.pyfunc.load_model(name)
        for given, columns in expected[name]:
            assert_same_answers(served.predict(given), columns)


@pytest.mark.slow
def test_a_shipped_model_brings_its_expected_score(shipped, project):
    folder, _ = shipped
    found = pipeline.evaluate(folder / "bayes", folder / "later.csv")
    assert found.outcome == "within chance"
    assert f"{100 * found.expected_accuracy:.2f}" in (folder / "bayes/MODEL_CARD.md").read_text()


@pytest.mark.slow
def test_stack_embeddings_of_0_1_answers_as_it_did(tmp_path):
    pytest.importorskip("sentence_transformers")
    expected = unpack("b110825/stack_embeddings", tmp_path)
    # It names its encoder by an absolute path, where a test may not write.
    state, manifest = Path("model/main/state.json"), Path("model/classifier.json")
    then = state.read_bytes()
    now = then.replace(b"/srv/project/stack_embeddings", tmp_path.as_posix().encode())
    state.write_bytes(now)
    manifest.write_text(manifest.read_text().replace(str(crc32(then)), str(crc32(now))))
    model, (labels, scores) = pipeline.load_model("model"), expected["answers"]["model"]
    assert model.predict(expected["texts"]) == labels
    np.testing.assert_allclose(model.scores(expected["texts"]), scores, atol=1e-3)
