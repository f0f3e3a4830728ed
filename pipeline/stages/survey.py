"""A look at the training side before it is tokenized, for the settings that are `fitted`."""

from pathlib import Path

from pipeline.config.settings import Settings
from pipeline.models.footprint import Shape
from pipeline.stages import Folders
from pipeline.stages.split import read_side
from pipeline.training import settling
from pipeline.utils.disk import read_json, write_json


def survey(settings: Settings, folders: Folders, out: Path) -> None:
    write_json(out / "survey.json", settling.survey(settings, read_side(folders, "train")))


def read_survey(folder: Path) -> settling.Survey:
    tokenizer, shape = read_json(folder / "survey.json")
    return settling.Survey(tokenizer, Shape(*shape))
