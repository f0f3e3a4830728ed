"""What makes two results the same: their settings, their data, and the code that computes them."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

from pipeline.config.settings import Settings, flatten
from pipeline.config.targets import targets_in
from pipeline.persistence.plugins import modules_used, plugin_digest
from pipeline.persistence.sub_estimators import configured_parts, needed_libraries
from pipeline.stages import download
from pipeline.training.building import build_estimator, reads_pool
from pipeline.utils.digests import digest, files_digest
from pipeline.utils.sources import library_versions, source_digest

_FOR_CLASSES_AND_ANSWERS = {
    "download": ("corpora.answers", "corpora.files.class_file"),
    "evaluate": ("evaluation.drift",),  # the parents' intervals
}


class Identity(NamedTuple):
    fit: str  # equal for the very same fit, which resume=true does not repeat
    variant: str  # equal for repeats, which differ only in seed or fold and so are pooled
    data: str
    code: str


def identify(
    settings: Settings, data_digest: str, unlabelled_digest: str = "", beside_digest: str = ""
) -> Identity:
    stages = ["split", "tokenize", "tfidf", "train", "evaluate"]
    if settings.compared_answers:
        stages.remove("train")
    if settings.is_open:
        stages.append("survey")
    code = digest([stage_code(stage, settings) for stage in stages])
    pool = unlabelled_digest if settings.compared_answers or reads_pool(settings) else ""
    pool += beside_digest
    fit = digest(settings.choices, settings.decisive(), data_digest, pool, code)
    return Identity(fit, digest(settings.variant(), pool, code), data_digest, code)


def identify_on(settings: Settings, documents: Path) -> Identity:
    """`documents` is the download stage's folder."""
    digests = download.data_digest, download.unlabelled_digest, download.beside_digest
    return identify(settings, *(of(documents) for of in digests))


def stage_code(stage: str, settings: Settings) -> dict[str, Any]:
    """A digest of the source that the stage runs, ours and the user's, and its libraries."""
    target = _target(stage, settings)
    modules = {f"pipeline.stages.{stage}", *modules_used(target)}
    if stage == "split" and settings.data.get("path"):
        modules.add("pipeline.training.leaks")
    if settings.data.get("classes") or settings.answer_columns:
        modules |= {f"pipeline.{name}" for name in _FOR_CLASSES_AND_ANSWERS.get(stage, ())}
    libraries = library_versions(modules)
    source = [source_digest(modules), plugin_digest(target)]
    if stage == "train":
        libraries |= _own_libraries(target)
        source += _encoder_folders(settings)
    return {"source": digest(*source), "libraries": libraries}


def _encoder_folders(settings: Settings) -> list[str]:
    """A digest of each, since a folder can change under its name."""
    names = [it for key, it in flatten(settings.model).items() if key.split(".")[-1] == "encoder"]
    folders = (Path(name).expanduser() for name in names if isinstance(name, str) and name)
    return sorted(files_digest([folder]) for folder in folders if folder.is_dir())


def _target(stage: str, settings: Settings) -> Any:
    """What the settings plug into the stage."""
    if stage == "train":
        return [build_estimator(settings), *targets_in(settings.model)]  # which may be factories
    split = {"_target_": settings.split.target}
    config = {"download": settings.data, "split": split}.get(stage)
    return list(targets_in(config))


def _own_libraries(estimator: Any) -> dict[str, str]:
    """Such as the one that a plug-in's class comes from."""
    homes = {type(part).__module__.partition(".")[0] for part in configured_parts(estimator)}
    versions = {
        name: getattr(sys.modules.get(name), "__version__", "") for name in homes - {"pipeline"}
    }
    return {name: str(number) for name, number in versions.items() if number} | needed_libraries(
        estimator
    )
