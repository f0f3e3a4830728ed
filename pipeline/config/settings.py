"""One job's resolved settings, with the type and range of each. The values live in conf/."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from pipeline.corpora.naming import FILE_KEYS, data_name, paths_in
from pipeline.errors import PipelineError
from pipeline.evaluation.metrics import check_ranking

Seed = Annotated[int, Field(ge=0, lt=2**32)]
FITTED = "fitted"  # a value that training/settling.py settles from the training side
Fitted = Literal["fitted"]
NO_TEST, OWN_TEST = "pipeline.corpora.splits.no_test", "pipeline.corpora.splits.official"
ANSWERS = "answers/"  # and a column: what another system is called among the models
_FITTED_MODEL_KEYS = ("max_epochs", "label_smoothing", "shared")


class Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Choices(Checked):
    """The names picked from conf/."""

    model: str
    data: str
    split: str


class TokenizerSettings(Checked):
    language: str | None = "english"
    stop_words: bool | Fitted
    digits: bool | Fitted
    emoji: bool = True
    stemmer: str | None
    ngrams: Annotated[int, Field(ge=1, le=5)] | Fitted
    title_weight: Annotated[int, Field(ge=1, le=20)]
    terms: Literal["words", "characters", "both", "fitted"] = "words"
    fold: Literal["lower", "case", "accents", "fitted"] = "case"


class FeatureSettings(Checked):
    weighting: Literal["tfidf", "counts", "documents"]
    max_features: PositiveInt | Fitted | None
    selection: Literal["frequency", "chi2"]
    min_df: PositiveInt
    sublinear_tf: bool
    chi2_power: Annotated[float, Field(ge=0, le=2)]
    pair_weight: PositiveFloat = 1.0


class SplitSettings(Checked):
    target: str = Field(alias="_target_")
    train_size: NonNegativeInt | None
    per_class: NonNegativeInt | None = None
    validation: bool
    # Each kind of split has only some of these.
    test_size: Annotated[float, Field(gt=0, lt=1)] | None = None
    folds: Annotated[int, Field(ge=2)] | None = None
    fold: Annotated[int, Field(ge=0)] | None = None
    seed: Seed | None = None
    # Whether the test side is later than the training side. The split stage finds this out.
    by_time: bool = False

    def for_refit(self, keeps_test: bool) -> Self:
        """With every label in training, apart from the corpus's own test set if it is kept."""
        given = {"train_size": None, "validation": False, "by_time": self.by_time}
        return self.model_validate(given | {"_target_": OWN_TEST if keeps_test else NO_TEST})

    @model_validator(mode="after")
    def _one_sample(self) -> Self:
        if self.train_size == 1:
            raise PipelineError("split.train_size=1 is not allowed. Keep two labels or more, or 0.")
        if self.train_size is not None and self.per_class is not None:
            raise PipelineError("split.train_size and split.per_class both choose labels. Set one.")
        return self

    @property
    def hides_all_labels(self) -> bool:
        return 0 in (self.train_size, self.per_class)

    @property
    def is_untested(self) -> bool:
        return self.target == NO_TEST

    @property
    def arguments(self) -> dict[str, Any]:
        """Of the function that `target` names."""
        return self.model_dump(include={"test_size", "folds", "fold", "seed"}, exclude_none=True)


class PoolSettings(Checked):
    """`model.learn_from_pool`, which may also be just true or false."""

    class_names: bool = True
    em: bool = False
    max_features: PositiveInt | None = None


class TuningSettings(Checked):
    trials: PositiveInt
    seconds: PositiveFloat | None
    folds: PositiveInt
    thresholds: bool


class DownloadSettings(Checked):
    timeout: PositiveFloat
    conda: bool


class Settings(Checked):
    choices: Choices
    data: dict[str, Any]
    split: SplitSettings
    tokenizer: TokenizerSettings
    features: FeatureSettings
    model: dict[str, Any]
    seed: Seed
    device: Annotated[str, Field(pattern=r"^(cpu|cuda(:\d+)?)$")]
    tune: bool
    tuning: TuningSettings

    # Whether several labels are given by a rule from held-out scores. It follows from the recipe.
    fits_decision_rule: bool = False

    metric: str | None  # changes a result only through tuning and that rule

    # None of these changes a result.
    n_jobs: Annotated[int, Field(ge=-1)]
    output_dir: Annotated[Path, Field(strict=False)]
    resume: bool
    keep_model: bool | Literal["auto"]
    download: DownloadSettings
    plugin_dirs: tuple[str, ...]

    @field_validator("n_jobs")
    @classmethod
    def _some_cores(cls, cores: int) -> int:
        if cores == 0:
            raise ValueError("should be a number of cores, or -1 for all")
        return cores

    @field_validator("model")
    @classmethod
    def _sound_pool(cls, model: dict[str, Any]) -> dict[str, Any]:
        try:
            _pool_settings(model)
        except ValidationError as error:
            raise PipelineError(describe_invalid(error, "model", "learn_from_pool")) from error
        return model

    @field_validator("data")
    @classmethod
    def _sound_files(cls, data: dict[str, Any]) -> dict[str, Any]:
        if lists := [key for key in FILE_KEYS[1:] if isinstance(data.get(key), list)]:
            raise PipelineError(f"data.{lists[0]} takes one file. Only data.path takes a list.")
        return data

    @field_validator("metric")
    @classmethod
    def _known_metric(cls, name: str | None) -> str | None:
        check_ranking(name)
        return name

    @property
    def user_files(self) -> list[Path]:
        names = (name for key in FILE_KEYS for name in paths_in(self.data.get(key)))
        return [Path(name).expanduser() for name in names]

    @property
    def answer_columns(self) -> list[str]:
        given = self.data.get("answers")
        if given is None:
            return []
        return list(map(str, given if isinstance(given, list) else [given]))

    @property
    def compared_answers(self) -> str | None:
        """The column, if this job scores another system's answers and trains nothing."""
        if "_target_" in self.model or not self.choices.model.startswith(ANSWERS):
            return None
        return self.choices.model.removeprefix(ANSWERS)

    @property
    def data_name(self) -> str:
        return data_name(self.choices.data, self.data.get("name"), self.data.get("path"))

    @property
    def data_source(self) -> dict[str, Any]:
        """What decides the documents."""
        return {key: value for key, value in self.data.items() if key != "name"}

    @property
    def sample_seed(self) -> int | None:
        """What draws the documents that keep their labels, even from a split with no seed."""
        if not (self.split.train_size or self.split.per_class):
            return None
        return self.seed if self.split.seed is None else self.split.seed

    @property
    def pool(self) -> PoolSettings | None:
        """How the model is taught from unlabelled documents, if it is."""
        return _pool_settings(self.model)

    @property
    def is_open(self) -> bool:
        """Whether any value is still to be settled from the training side."""
        of_text = *vars(self.tokenizer).values(), self.features.max_features
        return FITTED in of_text or bool(open_keys(self.model))

    def resolved(self) -> dict[str, Any]:
        """Every setting, as plain values laid out like the config."""
        names = Settings.model_fields.keys() - {"choices", "plugin_dirs"}
        return _plain(self.model_dump(include=names, by_alias=True, exclude_unset=True))

    def decisive(self) -> dict[str, Any]:
        """The settings that can change the result."""
        ignored = {"n_jobs", "output_dir", "resume", "keep_model", "metric", "download"}
        settings = {key: value for key, value in self.resolved().items() if key not in ignored}
        settings["data"].pop("name", None)
        del settings["model"]["input"]  # `features` holds what came of it
        settings["model"] = _rebased(settings["model"], self.output_dir, "${output_dir}")
        if not self.tune:
            settings["model"].pop("search", None)
        if (self.tune or self.fits_decision_rule) and self.metric not in (None, "micro_f1"):
            settings["metric"] = self.metric
        if not (self.tune or self.tuning.thresholds):
            del settings["tuning"]
        return settings

    def variant(self) -> dict[str, Any]:
        """What repeats have in common: the decisive settings without seeds and fold."""
        settings = self.decisive()
        del settings["seed"]
        for key in ("seed", "fold"):
            settings["split"].pop(key, None)
        return settings | {"choices": self.choices.model_dump()}


SomeSettings = TypeVar("SomeSettings", bound=Settings)


def open_keys(model: dict[str, Any]) -> list[str]:
    return [key for key in _FITTED_MODEL_KEYS if model.get(key) == FITTED]


def _pool_settings(model: dict[str, Any]) -> PoolSettings | None:
    if (given := model.get("learn_from_pool")) is None or given is False:
        return None
    return PoolSettings.model_validate({} if given is True else given)


def with_output_dir(settings: SomeSettings, output_dir: Path) -> SomeSettings:
    model = _rebased(settings.model, settings.output_dir, str(output_dir))
    return settings.model_copy(update={"output_dir": output_dir, "model": model})


def _rebased(value: Any, output_dir: Path, base: str) -> Any:
    """With paths below `output_dir`, such as a cache's, below `base` instead."""
    if isinstance(value, dict):
        return {key: _rebased(item, output_dir, base) for key, item in value.items()}
    if isinstance(value, list):
        return [_rebased(item, output_dir, base) for item in value]
    if isinstance(value, str) and Path(value).is_relative_to(output_dir):
        return f"{base}/{Path(value).relative_to(output_dir).as_posix()}"
    return value


def _plain(value: Any) -> Any:
    """Paths as text. Pydantic's JSON mode would also turn infinity into null, and 1 into "1"."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return str(value) if isinstance(value, Path) else value


def flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under dotted names."""
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        if isinstance(value, dict):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def describe_invalid(error: ValidationError, *within: str) -> str:
    problem = error.errors()[0]
    kinds = ("bool", "constrained-int")  # pydantic names the first kind that a value may have
    key = ".".join(str(part) for part in (*within, *problem["loc"]) if part not in kinds)
    if problem["type"] == "extra_forbidden":
        return f"There is no setting {key}. See --help."
    if problem["type"] == "missing":
        return f"{key} is needed. Add {key}=..."
    reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"{key}={problem['input']} is not allowed: {reason}."
