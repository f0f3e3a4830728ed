"""A look at the training side before it is tokenized, for the settings that are `fitted`."""

from pathlib import Path

from pipeline.config.settings import FITTED, Settings
from pipeline.models.footprint import Shape
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus
from pipeline.stages.sides import narrowed, whole_split
from pipeline.text.choosing import choose_tokenizer
from pipeline.utils.disk import write_json


def survey(settings: Settings, folders: Folders, out: Path) -> None:
    corpus = read_corpus(folders.download)
    groups = corpus.groups()
    rows = narrowed(settings, corpus, whole_split(settings, corpus), groups)[0].train
    training = corpus.subset(rows)
    texts = [document.full_text for document in training.documents]
    given = {key: value for key, value in settings.tokenizer if value != FITTED}
    chosen = {}
    if len(given) < len(vars(settings.tokenizer)):
        chosen = choose_tokenizer(given, texts, training.targets(), groups[rows])
    words = sum(len(text.split()) for text in texts)
    shape = Shape(len(texts), 0, words, len(training.classes), corpus.multilabel)
    write_json(out / "survey.json", {"tokenizer": chosen, "shape": shape._asdict()})
