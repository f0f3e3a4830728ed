"""Every model family, as a scikit-learn classifier. A family is imported when first named."""

from importlib import import_module
from typing import Any

_MODULE_OF = {
    "C45Tree": "c45",
    "ConditionalBayes": "bayes",
    "DeepRectifierNetwork": "network",
    "FineTunedEncoder": "encoders",
    "FrozenEncoder": "encoders",
    "GaussianNaiveBayes": "bayes",
    "GaussianThreeLayerBayes": "bayes",
    "LibSVM": "linear",
    "LinearSVM": "linear",
    "Majority": "majority",
    "MaxEnt": "linear",
    "NaiveBayes": "bayes",
    "ProductOfSumsBayes": "bayes",
    "SMO": "linear",
    "SigmoidNetwork": "network",
    "Stack": "stack",
    "ThreeLayerBayes": "bayes",
}

__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
