import json
import shutil

import numpy as np
import pytest

import pipeline
from pipeline.files import read_json
from tests.classifier.families import MODELS, SAVED


@pytest.mark.parametrize("folder", sorted(SAVED.glob("v*/*")), ids=lambda path: path.name)
def test_models_saved_by_earlier_releases_still_open(folder):
    texts, labels, scores = read_json(folder / "expected.json")
    classifier = pipeline.load_model(folder)
    np.testing.assert_allclose(classifier.scores(texts), scores, atol=1e-5)
    assert classifier.predict(texts) == labels


def test_every_family_has_a_saved_model():
    families = {name.removesuffix("_ps") for name in MODELS}
    assert families <= {folder.name for folder in SAVED.glob("v*/*")}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(SAVED / "v1/drn", tmp_path / "model")


def test_a_newer_format_asks_for_an_upgrade(folder):
    (folder / "classifier.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(pipeline.PipelineError, match=r"version 99.*Upgrade"):
        pipeline.load_model(folder)


@pytest.mark.parametrize("name", ["classifier.json", "main/state.json", "main/arrays.safetensors"])
@pytest.mark.parametrize("damage", ["delete", "truncate", "flip"])
def test_damage_is_found(folder, name, damage):
    content = bytearray((folder / name).read_bytes())
    content[-8] ^= 1
    (folder / name).write_bytes(content if damage == "flip" else content[: len(content) // 2])
    if damage == "delete":
        (folder / name).unlink()
    with pytest.raises(pipeline.PipelineError, match="is damaged"):
        pipeline.load_model(folder)
