"""What can be found wrong with a job before any work, beyond types and ranges."""

from inspect import signature

from pipeline.classifier.parts import needed_libraries
from pipeline.config.estimators import build_estimator
from pipeline.config.search import search_space
from pipeline.config.settings import Settings
from pipeline.config.targets import locate
from pipeline.errors import PipelineError
from pipeline.stages.download import reader_arguments
from pipeline.text.tokenizer import load_stemmer


def check_job(settings: Settings) -> None:
    needed_libraries(build_estimator(settings))
    if settings.tune:
        search_space(settings)
    if settings.tokenizer.stemmer:
        load_stemmer(settings.tokenizer.stemmer)
    for path in settings.user_files:
        if not path.exists():
            raise PipelineError(f"{path} does not exist. Check data.path and data.test_path.")
    try:
        signature(locate(settings.data["_target_"])).bind_partial(**reader_arguments(settings))
    except TypeError as error:
        raise PipelineError(f"data={settings.choices.data} {error}. See --help.") from error
