"""The search space that a model declares for tune=true."""

from typing import Any

from pydantic import ValidationError

from pipeline.config.settings import Checked, Settings
from pipeline.errors import PipelineError
from pipeline.training.building import build_estimator
from pipeline.training.spec import Spec


class Range(Checked):
    low: int | float  # two integers make a range of integers
    high: int | float
    log: bool = False


class Alternatives(Checked):
    choices: list[Any]


def search_space(settings: Settings) -> dict[str, Range | Alternatives]:
    """The checked space. An entry set to null is left out of the search."""
    search = settings.model.get("search")
    entries = search.items() if isinstance(search, dict) else ()
    declared = {key: entry for key, entry in entries if entry}
    if not declared:
        raise PipelineError(
            f"model={settings.choices.model} declares nothing to tune. Add to its file, for "
            "example, `search: {C: {low: 0.1, high: 10.0, log: true}}`, or drop tune=true."
        )
    space = {key: _dimension(key, entry) for key, entry in declared.items()}
    for key, dimension in space.items():
        ends = (
            [dimension.low, dimension.high] if isinstance(dimension, Range) else dimension.choices
        )
        for value in ends:
            build_estimator(Spec.of(settings).with_tuned({key: value}))
    return space


def _dimension(key: str, entry: Any) -> Range | Alternatives:
    error = PipelineError(
        f"model.search.{key} must be {{choices: [...]}} or {{low, high, log}}, with low under "
        "high, and above 0 on a log scale."
    )
    try:
        dimension = Alternatives(**entry) if "choices" in entry else Range(**entry)
    except (ValidationError, TypeError) as cause:
        raise error from cause
    if isinstance(dimension, Alternatives):
        valid = bool(dimension.choices)
    else:
        valid = dimension.low < dimension.high and (dimension.low > 0 or not dimension.log)
    if not valid:
        raise error
    return dimension
