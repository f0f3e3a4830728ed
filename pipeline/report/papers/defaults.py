"""Whether a run has the settings that conf/ gives its model and corpus, however it was started."""

from functools import cache

from pipeline.config.compose import Composer
from pipeline.config.settings import flatten
from pipeline.errors import PipelineError
from pipeline.evaluation.grouping import is_set, settings
from pipeline.evaluation.run import Run

_DECISIVE = ("model.", "data.", "tokenizer.", "features.")
_WHERE_THINGS_LIE = ("data.archive.", "data._target_")


def has_default_settings(run: Run) -> bool:
    """A setting that is newer than the run counts as its default."""
    defaults = _defaults(run.params["model"], run.params["data"])
    if defaults is None or is_set(run, "tune") or is_set(run, "tuning.thresholds"):
        return False
    return all(
        _same(value, defaults.get(key))
        for key, value in settings(run).items()
        if key.startswith(_DECISIVE) and not key.startswith(_WHERE_THINGS_LIE)
    )


def _same(logged: str, default: object) -> bool:
    if type(default) in (int, float):  # 1 is 1.0
        try:
            return float(logged) == default
        except ValueError:
            return False
    return logged == str(default)


@cache
def _defaults(model: str, data: str) -> dict[str, object] | None:
    try:
        return flatten(_composer().settings([f"model={model}", f"data={data}"]).resolved())
    except PipelineError:  # a plug-in
        return None


_composer = cache(Composer)
