import json
import shutil
from dataclasses import replace
from pkgutil import resolve_name

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator

import pipeline
from pipeline.models import NaiveBayes
from pipeline.persistence import migrations, stored_types
from pipeline.persistence.state import load_state, save_state
from pipeline.persistence.storage import save_classifier
from pipeline.utils.disk import read_json
from tests.classifier.families import MODELS, SAVED, fit_fixture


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


def saved_and_loaded(value, folder):
    save_state(value, folder)
    return load_state(folder)


def fitted_bayes():
    return NaiveBayes(alpha=1.0).fit(np.eye(2), [0, 1])


def test_every_stored_type_is_where_its_name_says():
    for name, place in stored_types.PLACES.items():
        cls = resolve_name(place)
        assert stored_types.stored_name(cls.__module__, cls.__name__) == name


@pytest.mark.parametrize("inside_another_library", [False, True])
def test_a_class_can_move_gain_an_argument_and_rename_an_attribute(
    inside_another_library, tmp_path, monkeypatch
):
    bayes = fitted_bayes()
    save_state(FrozenEstimator(bayes) if inside_another_library else bayes, tmp_path)

    class Later(NaiveBayes):
        def __init__(self, alpha="auto", temperature=2.0):
            self.alpha, self.temperature = alpha, temperature

    def rename(attributes):
        attributes["weights_"] = attributes.pop("feature_log_prob_")

    Later.__module__ = "pipeline.models"
    monkeypatch.setattr("pipeline.models.Later", Later, raising=False)
    monkeypatch.setitem(stored_types.PLACES, "naive_bayes", "pipeline.models:Later")
    monkeypatch.setattr(stored_types, "_NAME_AT", {"pipeline.models:Later": "naive_bayes"})
    now = stored_types.FORMAT_VERSION
    upgrades = {now: lambda _: pytest.fail("it was saved after this change"), now + 1: rename}
    monkeypatch.setitem(migrations.UPGRADES, "naive_bayes", upgrades)

    loaded = load_state(tmp_path)
    loaded = loaded.estimator if inside_another_library else loaded
    assert repr(loaded) == "Later(alpha=1.0)"
    assert loaded.temperature == 2.0
    np.testing.assert_array_equal(loaded.weights_, bayes.feature_log_prob_)


def test_hooks_work_in_a_class_of_ours(tmp_path, monkeypatch):
    def save(self, folder):
        (folder / "own.txt").write_text("stored by hand")

    def load(cls, folder):
        return cls, (folder / "own.txt").read_text()

    monkeypatch.setattr(NaiveBayes, "save", save, raising=False)
    monkeypatch.setattr(NaiveBayes, "load", classmethod(load), raising=False)
    assert saved_and_loaded(fitted_bayes(), tmp_path) == (NaiveBayes, "stored by hand")
    assert "pipeline" not in (tmp_path / "state.json").read_text()


def attributes_by_type(folder):
    found = {}

    def note(node):
        if node.get("kind") == "ours":
            found.setdefault(node["class"], set()).update(dict(node["state"]["items"]))
        return node

    for file in folder.rglob("state.json"):
        json.loads(file.read_text(), object_hook=note)
    return found


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("folder", sorted(SAVED.glob("v*/*")), ids=lambda path: path.name)
def test_an_upgraded_model_has_the_attributes_of_a_new_one(folder, tmp_path):
    """If this fails, an attribute was added or renamed without an upgrade in migrations.py."""
    old = pipeline.load_model(folder)
    save_classifier(old, tmp_path / "old")
    new = fit_fixture(folder.name, old.multilabel)
    save_classifier(replace(new, provenance=old.provenance), tmp_path / "new")
    assert attributes_by_type(tmp_path / "old") == attributes_by_type(tmp_path / "new")
    assert "classifier" in attributes_by_type(tmp_path / "new")
