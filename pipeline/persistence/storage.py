"""A classifier's folder. docs/reference/saved-models.md describes the layout."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipeline.classifier.classifier import Classifier
from pipeline.errors import PipelineError
from pipeline.persistence.paths import paths_left_out
from pipeline.persistence.plugins import copy_sources, plugin_modules, require_running
from pipeline.persistence.state import load_state, save_state
from pipeline.persistence.stored_types import FORMAT_VERSION, stored_name
from pipeline.persistence.sub_estimators import held_objects, needed_libraries
from pipeline.utils.disk import (
    check_format,
    checksums,
    first_changed,
    link_tree,
    read_json,
    still_sound,
    write_json,
)

MANIFEST = "classifier.json"


def classifier_in(run: str | Path) -> Path | None:
    """The saved classifier, if `run` is a folder. One with no model in it hides no run's name."""
    folder = Path(run).expanduser()
    if run in ("latest", "") or not folder.is_dir():
        return None
    if (folder / "classifier").is_dir():
        return folder / "classifier"
    is_a_name = isinstance(run, str) and run.isidentifier()
    return folder if (folder / "main").is_dir() or not is_a_name else None


def save_classifier(
    classifier: Classifier,
    folder: Path,
    checkpoints: Path | None = None,
    sample: list[str] | np.ndarray | None = None,
) -> None:
    """`checkpoints` may hold one-vs-rest classes already saved, which are linked and not copied.

    `sample` is a few training inputs, which show whether a plug-in needs the paths that it holds.
    """
    score = None if sample is None else lambda: classifier.answer(sample).scores
    with paths_left_out(classifier.estimator, score) as had_paths:
        _save(classifier, folder, None if had_paths else checkpoints)


def _save(classifier: Classifier, folder: Path, checkpoints: Path | None) -> None:
    from pipeline.models.one_vs_rest import OneVsRest

    estimator, binaries = classifier.estimator, []
    if isinstance(estimator, OneVsRest):
        estimator, binaries = OneVsRest(estimator.estimator), estimator.estimators_
    save_state(replace(classifier, estimator=estimator), folder / "main")
    for number, binary in enumerate(binaries):
        if checkpoints and still_sound(checkpoints / str(number)):
            link_tree(checkpoints / str(number), folder / "classes" / str(number))
        else:
            save_state(binary, folder / "classes" / str(number))
    for source in plugin_modules(estimator).values():
        copy_sources(source, folder / "code")

    write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, "crc32": checksums(folder)})


def load_classifier(folder: Path, n_jobs: int = -1) -> Classifier:
    verify_classifier(folder)
    classifier = load_outline(folder)
    estimator = classifier.estimator
    needed_libraries(estimator)  # to name a missing one now, and not fail in mid-prediction
    if (folder / "classes").is_dir():
        numbers = range(len(classifier.classes))
        estimator.estimators_ = [load_state(folder / "classes" / str(k)) for k in numbers]
    for part in held_objects(estimator):
        if "n_jobs" in vars(part) and stored_name(type(part).__module__, type(part).__name__):
            part.n_jobs = n_jobs
    return classifier


def load_outline(folder: Path) -> Classifier:
    """The classifier without its one-vs-rest classes, which are most of its size."""
    sources = [path for path in (folder / "code").glob("*") if path.name != "__pycache__"]
    for source in sources:
        require_running(source.stem, source)
    if any(source.stem not in sys.modules for source in sources):
        sys.path.insert(0, str(folder.absolute() / "code"))
    # Bytecode would name this machine's folders, inside the model.
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        return load_state(folder / "main")
    except ImportError as error:
        raise PipelineError(f"This model needs {error.name or error}. Install it.") from error
    finally:
        sys.dont_write_bytecode = writes_none


def verify_classifier(folder: Path) -> None:
    try:
        manifest = read_json(folder / MANIFEST)
        check_format(manifest, FORMAT_VERSION, folder)
        changed = first_changed(folder, manifest["crc32"])
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        changed = MANIFEST
    if changed:
        raise PipelineError(
            f"The model in {folder} is damaged: {changed} is missing or changed. "
            "Restore it from a copy, or train again."
        )
