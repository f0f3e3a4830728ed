"""What makes two fits the same: their settings, data, code and fold."""

from pipeline.classifier.plugins import plugin_digest
from pipeline.config.estimators import build_estimator
from pipeline.config.settings import Settings
from pipeline.config.targets import locate
from pipeline.digests import code_digest, digest


def fit_identity(settings: Settings, data_digest: str) -> str:
    return digest(settings.choices, settings.decisive(), data_digest, model_code(settings))


def model_code(settings: Settings) -> str:
    """Our code and libraries, and the user's if the model is theirs."""
    return digest(code_digest(), plugin_digest(build_estimator(settings)))


def reader_code(settings: Settings) -> str:
    return plugin_digest(locate(settings.data["_target_"]))
