"""A saved classifier as a complete MLflow model: signature, code and requirements."""

import platform
import re
import sys
from importlib.metadata import packages_distributions, version
from pathlib import Path

import yaml
from mlflow import pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types import ColSpec, DataType, Schema
from mlflow.types.schema import Array

from pipeline.classifier.classifier import Classifier
from pipeline.persistence.plugins import copy_sources, modules_used
from pipeline.persistence.storage import load_outline
from pipeline.persistence.sub_estimators import needed_libraries
from pipeline.utils.disk import link_tree
from pipeline.utils.sources import PACKAGE

LOADER = "topicbench_loader"
# What prediction imports. topicbench itself is bundled, since no registry has it.
_REQUIRED = """
    filelock joblib mlflow nltk numpy pandas psutil pyarrow regex rich safetensors
    scikit-learn scipy skops threadpoolctl tqdm
"""


def write_mlflow_model(
    classifier: Path, folder: Path, run_id: str, model_id: str | None = None
) -> None:
    outline = load_outline(classifier)
    link_tree(classifier, folder / "classifier")
    copy_sources(PACKAGE / "tracking" / f"{LOADER}.py", folder / "code")
    copy_sources(PACKAGE, folder / "bundled")
    _write_environment(outline, folder)

    model = Model(
        artifact_path="model", run_id=run_id, model_id=model_id, signature=_signature(outline)
    )
    pyfunc.add_to_model(model, LOADER, "classifier", "code", "conda.yaml", "python_env.yaml")
    model.save(folder / "MLmodel")


def _signature(classifier: Classifier) -> ModelSignature:
    """Text has no input schema: MLflow would drop every cell that the schema did not name."""
    numbers = [ColSpec(DataType.double)] * classifier.numeric_features
    scores = [ColSpec(DataType.double, f"score/{name}") for name in classifier.classes]
    if classifier.abstention:
        scores += [ColSpec(DataType.double, "confidence"), ColSpec(DataType.boolean, "accepted")]
    lists = ["labels", "parents"] if classifier.class_list.parents else ["labels"]
    return ModelSignature(
        None if classifier.tokenizer else Schema(numbers),
        Schema([*(ColSpec(Array(DataType.string), name) for name in lists), *scores]),
    )


def _write_environment(classifier: Classifier, folder: Path) -> None:
    names = {*_REQUIRED.split(), *needed_libraries(classifier.estimator)}
    modules = {name.partition(".")[0] for name in modules_used(classifier.estimator)}
    if modules := modules - {*sys.stdlib_module_names, "pipeline", "sklearn"}:
        providers = packages_distributions()
        names.update(name for module in modules for name in providers.get(module, []))
    pins = [f"{name}=={re.sub(r'[+].*', '', version(name))}" for name in sorted(names)]
    python, install = platform.python_version(), ["-r requirements.txt"]
    environments = {
        "python_env.yaml": {
            "python": python,
            "build_dependencies": ["pip"],
            "dependencies": install,
        },
        "conda.yaml": {
            "channels": ["conda-forge"],
            "dependencies": [f"python={python}", "pip", {"pip": pins}],
        },
    }
    (folder / "requirements.txt").write_text("\n".join(pins) + "\n")
    for name, environment in environments.items():
        (folder / name).write_text(yaml.safe_dump(environment))
