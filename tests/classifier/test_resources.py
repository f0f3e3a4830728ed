"""A fit that the machine has no room for is not begun."""

import re
from dataclasses import replace

import pytest

from pipeline.config.compose import Composer
from pipeline.errors import PipelineError
from pipeline.models.footprint import Shape
from pipeline.persistence.storage import save_classifier
from pipeline.training import resources
from pipeline.training.building import estimator_for
from pipeline.utils import machine
from tests.classifier.families import fit_tiny

THOUSAND_LABELS = Shape(rows=5000, terms=2000, entries=100_000, classes=1000, multilabel=True)
MANY_TERMS = Shape(rows=35_000, terms=900_000, entries=4_000_000, classes=1000, multilabel=False)


@pytest.fixture
def free(monkeypatch):
    def leave(memory, disk):
        monkeypatch.setattr(resources, "free_memory", lambda: memory)
        monkeypatch.setattr(resources, "free_disk", lambda folder: disk)

    return leave


@pytest.mark.parametrize(
    ("model", "shape", "memory", "disk", "said"),
    [
        ("drn", THOUSAND_LABELS, 8e9, 1e12, r"16\.\d GB of memory.*model.shared=true would fit"),
        ("drn", THOUSAND_LABELS, 1e12, 8e9, r"16.0 GB on disk.*8.0 GB free.*model.shared=true"),
        ("drn_ps", THOUSAND_LABELS, 8e9, 1e12, "model.shared=true model.sampling_lambda=0"),
        ("maxent", MANY_TERMS, 8e9, 1e12, "features.max_features=50000 would fit"),
        ("stack", MANY_TERMS._replace(terms=0, rows=900_000), 8e9, 1e12, "split.train_size=200000"),
    ],
)
def test_the_setting_that_it_names_would_fit(model, shape, memory, disk, said, free):
    free(memory, disk)
    with pytest.raises(PipelineError, match=said) as refusal:
        resources.check_resources(Composer().settings([f"model={model}", "n_jobs=2"]), shape)
    typed = re.findall(r"model\.\w+=\w+", str(refusal.value))
    if typed:
        resources.check_resources(Composer().settings([f"model={model}", *typed]), shape)


def test_what_an_interrupted_fit_saved_needs_no_more_disk(free):
    free(1e12, 2e9)
    resources.check_resources(Composer().settings([]), THOUSAND_LABELS, saved=15e9)
    with pytest.raises(PipelineError, match="on disk"):
        resources.check_resources(Composer().settings([]), THOUSAND_LABELS, saved=13e9)


def test_every_fit_is_checked(free):
    free(1000, 1e12)
    with pytest.raises(PipelineError, match="Make room"):
        fit_tiny("drn", True)


def test_a_networks_size_is_foreseen(tmp_path):
    layers = ["model=drn", "model.hidden=[1000,1000]", "n_jobs=1"]
    settings = Composer().settings([*layers, "model.max_epochs=1", "model.min_epoch_steps=0"])
    fitted = replace(fit_tiny("majority", True), estimator=estimator_for(settings, 3, True))
    X = fitted.encode(["invoice", "parcel", "password", "help"])
    fitted.estimator.fit(X, [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 0]])
    save_classifier(fitted, tmp_path)
    stored = sum(file.stat().st_size for file in tmp_path.rglob("*.*"))
    foreseen = fitted.estimator.footprint(Shape(4, X.shape[1], X.size, 3, True)).stored
    assert foreseen == pytest.approx(stored, rel=0.02)


@pytest.mark.parametrize(
    ("group", "limit", "usage", "total"),
    [
        ("job", "memory.max", "memory.current", ""),
        ("memory/job/step", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    ],
)
def test_a_containers_limit_and_usage_count(group, limit, usage, total, tmp_path, monkeypatch):
    (folder := tmp_path / group).mkdir(parents=True)
    (folder / limit).write_text("4000\n")
    (folder / usage).write_text("3800\n")
    (tmp_path / "memory.max").write_text("max\n")
    (tmp_path / "own").write_text("0::/job/step\n")
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    assert machine.free_memory() == 200
    cached = f"{total}shmem 900\n{total}active_file 500\n{total}inactive_file 1000\n"
    (folder / "memory.stat").write_text(cached)
    assert machine.free_memory() == 1700
