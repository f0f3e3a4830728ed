"""`predict`: label a file or standard input, a batch at a time."""

import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TextIO

from pydantic import Field

from pipeline.backups import is_ours, replacing
from pipeline.commands import Options, parse_options
from pipeline.disk import csv_writer
from pipeline.errors import PipelineError
from pipeline.progress import progress_bar
from pipeline.terminal import printable, say
from pipeline.tracking.inputs import check_output

if TYPE_CHECKING:
    from pipeline.classifier.classifier import Classifier
    from pipeline.corpora.document import Document

BATCH_DOCUMENTS = 1000
BATCH_CHARACTERS = 4_000_000
_FORMAT_OF = {"": "csv", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_READER_OPTIONS = {"text", "id", "format", "encoding", "separator", "header", "sheet"}


class Predict(Options):
    """Label new documents: python -m pipeline predict run=ID input=FILE output=FILE"""

    run: str = Field("latest", description="a run's id, latest, models:/NAME@ALIAS, a folder")
    input: str = Field("-", description="a file or folder; - reads lines on standard input")
    output: str = Field("-", description="a .csv or .jsonl file; - writes to standard output")
    output_format: Literal["csv", "jsonl"] | None = Field(None, description="csv or jsonl")
    explain: bool = Field(False, description="add the terms that weighed most for each label")
    text: str | None = Field(None, description="the text column, or several as [title,body]")
    id: str | None = Field(None, description="the id column")
    format: str | None = Field(None, description="the input's format, where it can't be told")
    encoding: str | None = Field(None, description="the input's encoding, likewise")
    separator: str | None = Field(None, description="the input's separator, likewise")
    header: int | bool | None = Field(None, description="true, false or its line number, likewise")
    sheet: str | None = Field(None, description="the workbook's sheet, likewise")


def main(arguments: list[str]) -> None:
    options = parse_options(Predict, arguments)
    output_format = _check_paths(options)

    from pipeline.api import load_model
    from pipeline.corpora.files import stream_documents

    classifier = load_model(options.run)
    if classifier.tokenizer is None:
        raise PipelineError("This model reads numbers, not text. Use pipeline.load_model for it.")
    reading = options.model_dump(include=_READER_OPTIONS, exclude_none=True)
    if options.text and options.text.startswith("[") and options.text.endswith("]"):
        reading["text"] = [name.strip() for name in options.text[1:-1].split(",")]
    documents = stream_documents(options.input, text_hint=classifier.text_columns, **reading)

    typed = options.input == "-" and sys.stdin.isatty()  # a person wants each answer at once
    count = 0
    with _opened(options.output) as file, progress_bar("Labelling", None, "document") as bar:
        csv = output_format == "csv"
        write = _csv(file, classifier.classes, options.explain) if csv else _json_lines(file)
        for batch in _batches(documents, 1 if typed else BATCH_DOCUMENTS):
            for answer in _answers(classifier, batch, options.explain):
                write(answer)
            file.flush()
            count += len(batch)
            bar.update(len(batch))
    if options.output != "-":
        say(f"Labelled {count:,} documents in {options.output}.")


def _check_paths(options: Predict) -> str:
    source, target = Path(options.input).expanduser(), Path(options.output).expanduser()
    if options.input != "-" and not source.exists():
        raise PipelineError(f"input={source} does not exist. Check the path.")
    if options.output != "-":
        if target.is_dir() or (options.input != "-" and _is_part_of(target, source)):
            raise PipelineError(f"output={target} is a folder or the input. Name another file.")
        check_output(target)
    if output_format := options.output_format or _FORMAT_OF.get(target.suffix.lower()):
        return output_format
    raise PipelineError(f"output={target} must end in .csv or .jsonl, or give output_format.")


def _is_part_of(target: Path, source: Path) -> bool:
    if not target.is_file():
        return False
    within = target.resolve().is_relative_to(source.resolve()) and not is_ours(target)
    return within or target.samefile(source)


def _batches(documents: Iterable["Document"], size: int) -> Iterator[list["Document"]]:
    batch, characters = [], 0
    for document in documents:
        batch.append(document)
        characters += len(document.text)
        if len(batch) >= size or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


def _answers(
    classifier: "Classifier", batch: list["Document"], explain: bool
) -> Iterator[dict[str, Any]]:
    scores, chosen = classifier.decide(classifier.encode(document.full_text for document in batch))
    for document, row, flags in zip(batch, scores.tolist(), chosen, strict=True):
        answer = {
            "id": document.id,
            "labels": [name for name, flag in zip(classifier.classes, flags, strict=True) if flag],
            "scores": dict(zip(classifier.classes, row, strict=True)),
        }
        yield answer | ({"explanation": classifier.explain(document.full_text)} if explain else {})


@contextmanager
def _opened(output: str) -> Iterator[TextIO]:
    if output == "-":
        if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
            sys.stdout.reconfigure(encoding="utf-8")  # as in a file, whatever the locale
        yield sys.stdout
        return
    path = Path(output).expanduser()
    special = path.exists() and not path.is_file()  # a pipe or a device must not be replaced
    with (
        nullcontext(path) if special else replacing(path) as scratch,
        scratch.open("w", encoding="utf-8", newline="") as file,
    ):
        yield file


def _json_lines(file: TextIO) -> Callable[[dict[str, Any]], object]:
    return lambda answer: file.write(json.dumps(answer) + "\n")


def _csv(file: TextIO, classes: list[str], explain: bool) -> Callable[[dict[str, Any]], object]:
    write_cells, shown = csv_writer(file), file.isatty()

    def write_row(cells: list[Any]) -> None:
        write_cells(printable(cell) if shown and type(cell) is str else cell for cell in cells)

    write_row(["id", "labels", *(f"score/{name}" for name in classes), *["explanation"] * explain])

    def write(answer: dict[str, Any]) -> None:
        reasons = " | ".join(
            f"{label}: {', '.join(term for term, _ in terms)}"
            for label, terms in answer.get("explanation", {}).items()
        )
        labels = "|".join(answer["labels"])
        write_row([answer["id"], labels, *answer["scores"].values(), *[reasons] * explain])

    return write
