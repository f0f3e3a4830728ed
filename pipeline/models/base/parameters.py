"""Checking a model's parameters. Only this module uses scikit-learn's private means of doing so."""

from numbers import Integral, Real
from typing import Any, ClassVar, Literal

from sklearn.base import BaseEstimator
from sklearn.utils._param_validation import Interval, StrOptions, validate_parameter_constraints

from pipeline.models.base.protocol import abilities

Allowed = dict[str, list[Any]]  # per parameter, the kinds of value that it may have

BOOLEAN, SEED, SEQUENCE = "boolean", "random_state", "array-like"


def integer(least: int, most: int | None = None) -> Any:
    return Interval(Integral, least, most, closed="left" if most is None else "both")


def interval(
    low: float,
    high: float | None = None,
    closed: Literal["left", "right", "both", "neither"] = "left",
) -> Any:
    return Interval(Real, low, high, closed=closed)


def one_of(*words: str) -> Any:
    return StrOptions(set(words))


POSITIVE = interval(0, closed="neither")


class CheckedEstimator(BaseEstimator):
    allowed: ClassVar[Allowed] = {}

    def check_parameters(self) -> None:
        """Raise a ValueError that names the first parameter with a wrong type or range."""
        name = type(self).__name__
        validate_parameter_constraints(self.allowed, self.get_params(deep=False), name)
        _check_as_scikit_learn_does(self)  # for a subclass that lists its own in that way

    def _part(self, kind: Any) -> Any:
        """Another checked estimator, with this one's values for its parameters."""
        return kind(**{name: getattr(self, name) for name in kind.allowed})


def check_before_fitting(estimator: Any) -> None:
    """Any estimator's own check of its parameters, if it has one."""
    if check := abilities(estimator).check_parameters:
        check()
    else:
        _check_as_scikit_learn_does(estimator)


def _check_as_scikit_learn_does(estimator: Any) -> None:
    if hasattr(estimator, "_parameter_constraints"):
        estimator._validate_params()
