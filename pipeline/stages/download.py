"""Stage 1: a corpus from wherever it is, as one table of documents."""

import hashlib
import json
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.config.settings import Settings
from pipeline.config.targets import prepared
from pipeline.corpora.answers import with_answers
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Answer, Corpus, Document
from pipeline.corpora.fetch import Archive, fetch_folder, read_archive
from pipeline.corpora.files import read_files
from pipeline.corpora.files.class_file import read_class_file, with_classes
from pipeline.corpora.naming import FILE_KEYS, paths_in
from pipeline.errors import PipelineError
from pipeline.splitting.groups import equal_keys
from pipeline.stages import Folders
from pipeline.utils.digests import LENGTH, digest
from pipeline.utils.disk import read_json, write_json
from pipeline.utils.terminal import say

_ABOUT = ["multilabel", "notes", "text_columns", "label_hints", "answer_columns", "labelled_by"]
_ABOUT += ["columns"]
_COLUMNS = pa.schema(
    {
        "id": pa.string(),
        "text": pa.large_string(),
        "labels": pa.list_(pa.string()),
        "title": pa.large_string(),
        "features": pa.list_(pa.float64()),
        "side": pa.string(),
        "group": pa.string(),
        "time": pa.float64(),
        "answers": pa.list_(pa.struct({"text": pa.string(), "labels": pa.list_(pa.string())})),
        "cells": pa.list_(pa.string()),
    }
)


def download(settings: Settings, folders: Folders, out: Path) -> None:
    corpus = _read(settings)
    _write(corpus.documents, out / "documents.parquet")
    _write(corpus.unlabelled, out / "unlabelled.parquet")
    likely = {name: equal_keys(keys).tolist() for name, keys in corpus.likely_groups.items()}
    write_json(out / "likely_groups.json", likely)
    about = {key: getattr(corpus, key) for key in _ABOUT}
    about["notes"] = [_as_typed(note, settings) for note in corpus.notes]
    about["class_list"] = asdict(corpus.class_list)
    pool = corpus_digest(Corpus(corpus.unlabelled, corpus.multilabel))
    every = corpus.documents + corpus.unlabelled
    answers = [one.answers for one in every if one.answers]
    about["unlabelled_digest"] = digest(pool, answers, [it.cells for it in every if it.cells])
    cells = [one.cells for one in corpus.documents if one.cells]
    about["beside_digest"] = digest(about["class_list"], cells)
    about["labelled"] = len(corpus.documents)
    about["digest"] = corpus_digest(corpus) if corpus.documents else pool
    write_json(out / "corpus.json", about)


def read_corpus(folder: Path, rows: np.ndarray | None = None) -> Corpus:
    """The labelled documents."""
    about = read_json(folder / "corpus.json")
    documents = _documents(folder / "documents.parquet", rows)
    listed = ClassList(**about["class_list"])
    return Corpus(documents, **{key: about[key] for key in _ABOUT}, class_list=listed)


def read_unlabelled(folder: Path, rows: np.ndarray | None = None) -> list[Document]:
    return _documents(folder / "unlabelled.parquet", rows)


def data_digest(folder: Path) -> str:
    return read_json(folder / "corpus.json")["digest"]


def unlabelled_digest(folder: Path) -> str:
    """Apart from `data_digest`, since runs are comparable whatever is not labelled yet.

    It covers every document's answers too.
    """
    return read_json(folder / "corpus.json")["unlabelled_digest"]


def beside_digest(folder: Path) -> str:
    """Of the class file and the columns' cells, which likewise leave runs comparable."""
    return read_json(folder / "corpus.json")["beside_digest"]


def corpus_reader(settings: Settings) -> partial[Corpus]:
    ours = ("archive", "numeric", "classes")
    return prepared({key: value for key, value in settings.data_source.items() if key not in ours})


def _read(settings: Settings) -> Corpus:
    reader, class_file = corpus_reader(settings), settings.data.get("classes")
    listed = read_class_file(class_file) if class_file else None
    corpus = _fetched(
        partial(reader, classes=listed) if reader.func is read_files else reader, settings
    )
    try:
        if listed:
            corpus = with_classes(corpus, listed, str(class_file))
        return with_answers(corpus) if corpus.answer_columns else corpus
    except PipelineError:
        say(*corpus.notes)
        raise


def _fetched(reader: partial[Corpus], settings: Settings) -> Corpus:
    if "archive" not in settings.data:
        return reader()
    archive, cache = settings.data["archive"], settings.output_dir / "cache/archives"
    if "files" in archive:
        return reader(fetch_folder(**archive, cache=cache, timeout=settings.download.timeout))
    return read_archive(Archive(**archive), reader, cache, **settings.download.model_dump())


def _as_typed(note: str, settings: Settings) -> str:
    """With ~ for the home folder again, so that the stage writes the same for every user."""
    for typed in (name for key in FILE_KEYS for name in paths_in(settings.data.get(key))):
        note = note.replace(str(Path(typed).expanduser()), str(Path(typed)))
    return note


def _write(documents: list[Document], file: Path) -> None:
    columns = {name: [getattr(one, name) for one in documents] for name in _COLUMNS.names}
    pq.write_table(pa.table(columns, _COLUMNS), file)


def _documents(file: Path, rows: np.ndarray | None) -> list[Document]:
    table = pq.ParquetFile(file).read()
    columns = (table if rows is None else table.take(rows)).to_pydict().values()
    documents = []
    for row in zip(*columns, strict=True):
        name, text, labels, title, features, side, group, time, said, cells = row
        answers = tuple(
            Answer(it["text"], None if it["labels"] is None else tuple(it["labels"])) for it in said
        )
        own = tuple(labels), title, tuple(features), side, group, time, answers, tuple(cells)
        documents.append(Document(name, text, *own))
    return documents


def corpus_digest(corpus: Corpus) -> str:
    """Of the content, so that it is the same from every source and library version."""
    checksum = hashlib.sha256(str(corpus.multilabel).encode())
    for document in corpus.documents:
        values = [getattr(document, name) for name in _COLUMNS.names[:-2]]
        # Without a group or a time it is format 1's digest, so that its runs still compare.
        checksum.update(json.dumps(values[:-2] if values[-2:] == ["", None] else values).encode())
    return checksum.hexdigest()[:LENGTH]
