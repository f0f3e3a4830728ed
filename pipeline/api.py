"""The commands' work, from Python."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

    from pipeline.classifier.classifier import Classifier


def run(*overrides: str, config_dir: str | Path | None = None, **settings: Any) -> "DataFrame":
    """Run as `python -m pipeline` does, and return a row of metrics per fit.

    `run("model=drn,svm", "model.max_epochs=3", data="demo", seed=[0, 1])`: a keyword is one more
    override, and a list there is a sweep. A list-valued setting is written as "model.hidden=[8,8]".
    """
    from pandas import DataFrame

    from pipeline.config.compose import Composer
    from pipeline.config.plan import make_plan
    from pipeline.sweep.launch import run_sweep
    from pipeline.sweep.worker import InProcess
    from pipeline.tracking.reading import existing_store, fits_by_id

    composer = Composer(config_dir)
    arguments = [*overrides, *(f"{key}={_typed(value)}" for key, value in settings.items())]
    outcomes = run_sweep(composer, make_plan(composer, arguments), InProcess())
    fits = fits_by_id(existing_store(), [str(outcome.run_id) for outcome in outcomes])
    return DataFrame(
        {"run_id": fit.id, "name": fit.name}
        | {key: fit.params[key] for key in ("model", "data", "split")}
        | {"seed": int(fit.params["seed"])}
        | dict(sorted(fit.metrics.items(), key=lambda metric: ("/" in metric[0], metric[0])))
        for fit in fits
    )


def load_model(run: str | Path = "latest") -> "Classifier":
    """The model of a run's id, of the last run that kept one, or in a logged model's folder."""
    from pipeline.classifier.storage import load_classifier

    folder = Path(run).expanduser()
    if run not in ("latest", "") and folder.is_dir():
        return load_classifier(
            folder / "classifier" if (folder / "classifier").is_dir() else folder
        )

    from pipeline.tracking.reading import existing_store, model_folder

    return load_classifier(model_folder(existing_store(), str(run)))


def _typed(value: Any) -> str:
    if isinstance(value, list | tuple | range):
        return ",".join(map(_typed, value))
    return "null" if value is None else str(value)
