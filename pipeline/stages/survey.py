"""A look at the training side before it is tokenized, for the settings that are `fitted`."""

from dataclasses import replace
from pathlib import Path

from pipeline.config.settings import Settings
from pipeline.corpora.pool import anonymous
from pipeline.models.footprint import Shape
from pipeline.stages import Folders
from pipeline.stages.split import read_pool, read_side
from pipeline.training import settling
from pipeline.training.class_names import stand_ins
from pipeline.utils.disk import read_json, write_json


def survey(settings: Settings, folders: Folders, out: Path) -> None:
    training = read_side(folders, "train")
    if not training.documents:
        named = stand_ins(training.class_list.names, training.class_list)
        documents = read_pool(folders) or anonymous(named)
        training = replace(training, documents=documents)
    write_json(out / "survey.json", settling.survey(settings, training))


def read_survey(folder: Path) -> settling.Survey:
    tokenizer, shape = read_json(folder / "survey.json")
    return settling.Survey(tokenizer, Shape(*shape))
