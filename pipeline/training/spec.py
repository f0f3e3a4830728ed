"""A fit's settings, with a value for everything that the data, tuning or the model settled."""

from pathlib import Path
from typing import Any, Literal, Self, cast

import yaml
from pydantic import Field

from pipeline.classifier.classifier import Classifier
from pipeline.config.settings import Checked, Settings, with_output_dir
from pipeline.models.base.protocol import best_params
from pipeline.utils.disk import check_format

FILE, FORMAT_VERSION = "spec.yaml", 3
DecisionRule = Literal["own", "shared", "per_class", "tuned"]  # the last is `tuning.thresholds`


class Chosen(Checked):
    """What one fit chose for itself. The fits that judge it repeat this, to share its scale."""

    # For each "auto", by its path in `set_params`: of the model, and of one-vs-rest's copies.
    params: dict[str, Any] = Field(default_factory=dict)
    per_class: dict[str, dict[str, Any]] = Field(default_factory=dict)
    # Of self-training. None leaves the trust to be measured.
    pool_trust: float | None = None
    pool_read: int | None = None
    pool_starts_from_names: bool | None = None
    # Of several labels. Thresholds per class would flatter these fits, so each finds its own.
    decision_rule: DecisionRule | None = None
    shared_threshold: float | None = None
    always_labelled: bool | None = None


class Spec(Settings):
    """No value is `fitted` any longer, and `model` holds the tuned ones."""

    tuned: dict[str, Any] = Field(default_factory=dict)
    chosen: Chosen = Chosen()
    # In a fold, the number of classes in all the documents, which decides the kind of estimator.
    all_classes: int | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls.model_construct(set(settings.model_fields_set), **vars(settings))

    def with_tuned(self, values: dict[str, Any]) -> Self:
        return self.model_copy(update={"model": self.model | values, "tuned": values})

    def with_chosen(self, params: dict[str, Any]) -> Self:
        chosen = self.chosen.model_copy(update={"params": self.chosen.params | params})
        return self.model_copy(update={"chosen": chosen})

    def as_fitted(self, classifier: Classifier) -> Self:
        """With what the classifier chose when it was fitted to this spec."""
        report, params = classifier.self_training, best_params(classifier.estimator)
        per_class = dict(zip(classifier.classes, params.pop("settled", ()), strict=False))
        rule, cuts = classifier.decision_rule, classifier.thresholds
        chosen = Chosen(
            params=self.chosen.params | (report.params if report else {}) | params,
            per_class=self.chosen.per_class | per_class,
            pool_trust=(report.trust if report.used else 0.0) if report else None,
            pool_read=report.read if report else None,
            pool_starts_from_names=report.starts_from_names if report else None,
            decision_rule=cast(DecisionRule | None, rule),
            shared_threshold=float(cuts[0]) if rule == "shared" and cuts is not None else None,
            always_labelled=classifier.always_labelled if rule else None,
        )
        return self.model_copy(update={"chosen": chosen})

    def save(self, folder: Path) -> None:
        """As YAML, which keeps every type: "1" stays a string, and infinity a number."""
        values = {"format_version": FORMAT_VERSION, "choices": self.choices.model_dump()}
        values |= portable(self) | {"tuned": self.tuned, "chosen": self.chosen.model_dump()}
        text = yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
        (folder / FILE).write_text(text, "utf-8")


def portable(settings: Settings) -> dict[str, Any]:
    """Every setting, with no word of where this machine's output folder lies."""
    return with_output_dir(settings, Path("${output_dir}")).resolved()


def read_spec(file: Path) -> dict[str, Any]:
    """The fields of a saved spec, less `plugin_dirs`."""
    values = yaml.safe_load(file.read_bytes())
    check_format(values, FORMAT_VERSION, file)
    del values["format_version"]
    return values
