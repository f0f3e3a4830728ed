"""The commands' work, from Python."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from pipeline.errors import PipelineError

if TYPE_CHECKING:
    from pandas import DataFrame, Series

    from pipeline.classifier.classifier import Classifier
    from pipeline.config.compose import Composer

_FRAME_KEYS = {"data": "data.path", "test": "data.test_path", "unlabelled": "data.unlabelled_path"}


def run(*overrides: str, config_dir: str | Path | None = None, **settings: Any) -> "DataFrame":
    """Run as `python -m pipeline` does, and return a row of metrics per fit.

    `run("model=drn,svm", "model.max_epochs=3", data="demo", seed=[0, 1])`: a keyword is one more
    override, and a list there is a sweep. A list-valued setting is written as "model.hidden=[8,8]".
    `data` may be a DataFrame of texts and labels, `test` another to score on, and `unlabelled` one
    of more texts.
    """
    from pandas import DataFrame

    from pipeline.config.compose import Composer
    from pipeline.sweep.automatic import plan_sweep
    from pipeline.sweep.launch import run_sweep
    from pipeline.sweep.worker import InProcess
    from pipeline.tracking.reading import existing_store, fits_by_id

    composer, worker = Composer(config_dir), InProcess()
    arguments = _arguments(composer, overrides, settings)
    outcomes = run_sweep(composer, plan_sweep(composer, arguments, worker), worker)
    fits = fits_by_id(existing_store(), [it.run_id for it in outcomes if it.run_id])
    return DataFrame(
        {"run_id": fit.id, "name": fit.name}
        | {key: fit.params[key] for key in ("model", "data", "split")}
        | {"seed": int(fit.params["seed"])}
        | _in_order(fit.logged_metrics)
        for fit in fits
    )


def load_model(run: str | Path = "best") -> "Classifier":
    """The model in a folder, or that of a run: its id, `best`, `latest` or a model's name."""
    from pipeline.persistence.storage import classifier_in, load_classifier

    if folder := classifier_in(run):
        return load_classifier(folder)

    from pipeline.tracking.choosing import find_model
    from pipeline.tracking.reading import existing_store

    return load_classifier(find_model(existing_store(), str(run)).artifact("model/classifier"))


def ship(
    run: str | Path = "best",
    output: str | Path = "shipped",
    precision: float | None = None,
    register: str | bool = False,
    with_test: bool = False,
    defer_to: str | None = None,
    recall: float | None = None,
    of_class: object = None,
) -> "Classifier":
    """Refit a run's settings on all its labelled documents, write the model, and return it."""
    from pipeline.production.ship import Promises, ship

    asked = Promises(precision, defer_to, recall, None if of_class is None else str(of_class))
    ship(run, Path(output), asked, register, with_test)
    return load_model(Path(output))


def evaluate(run: str | Path, input: "str | Path | DataFrame", **reading: Any) -> "Series":
    """Check a saved model on new documents, with labels or without, and log it.

    Returns the run's id, the `outcome`, `drift` and `verdict`, and every metric. The keywords are
    those of the command, such as `label="team"`.
    """
    from pandas import Series

    from pipeline.corpora import frames, in_memory
    from pipeline.production.evaluate import evaluate

    if in_memory.is_frame(input):
        logged = evaluate(run, frames.save_frame(input, Path("outputs")), frames.NAME, **reading)
    else:
        logged = evaluate(run, Path(input), None, **reading)
    found = {"run_id": logged.id} | {
        key: logged.tags[key] for key in ("outcome", "drift", "verdict")
    }
    return Series(found | _in_order(logged.metrics), name=logged.name)


def audit(run: str | Path = "best") -> "DataFrame":
    """Every labelled document of a run, with the likeliest wrong label first."""
    from pandas import DataFrame

    from pipeline.labelling.audit import audit

    return DataFrame(audit(run))


def suggest(
    input: "str | Path | DataFrame",
    count: int = 100,
    run: str | Path = "best",
    random: int = 0,
    **reading: Any,
) -> "DataFrame":
    """The documents to label next. The keywords are those of the command, such as `text="body"`."""
    from pandas import DataFrame

    from pipeline.corpora import frames, in_memory
    from pipeline.labelling.suggest import suggest

    with TemporaryDirectory() as scratch:
        path = frames.save_frame(input, Path(scratch)) if in_memory.is_frame(input) else input
        return DataFrame(suggest(run, path, count, random, **reading))


def init(folder: str | Path = ".") -> None:
    """Make a folder a project of your own, in which `dvc repro` runs on its own conf/."""
    from pipeline.config.project import write_project

    write_project(Path(folder).expanduser())


def _arguments(
    composer: "Composer", overrides: Sequence[str], settings: dict[str, Any]
) -> list[str]:
    """As a command line has them. A DataFrame becomes a file in `output_dir`."""
    from pipeline.config.grid import parse_grid, product
    from pipeline.corpora import frames, in_memory
    from pipeline.utils.arguments import quoted

    if not all(isinstance(override, str) for override in overrides):
        raise PipelineError("Give each override as text, and a DataFrame as data=frame.")
    given = {key: value for key, value in settings.items() if in_memory.is_frame(value)}
    typed = [f"{key}={_typed(value)}" for key, value in settings.items() if key not in given]
    if not given:
        return [*overrides, *typed]
    grid = parse_grid([*overrides, *typed])
    place = next(product({key: grid[key] for key in grid.keys() & {"output_dir"}}))
    folder, files = composer.settings(place).output_dir, []
    for key, frame in given.items():
        if (setting := _FRAME_KEYS.get(key, key)) not in _FRAME_KEYS.values():
            raise PipelineError(f"{key} can't be a DataFrame. Only data, test and unlabelled can.")
        files.append(f"{setting}={quoted(str(frames.save_frame(frame, folder)))}")
        if setting == "data.path":
            files.append(f"data.name={frames.NAME}")
    return ["data=files", *files, *overrides, *typed]


def _in_order(metrics: dict[str, float]) -> dict[str, float]:
    return dict(sorted(metrics.items(), key=lambda metric: ("/" in metric[0], metric[0])))


def _typed(value: Any) -> str:
    if isinstance(value, list | tuple | range):
        return ",".join(map(_typed, value))
    return "null" if value is None else str(value)
