"""`predict`: label a file or standard input, a batch at a time."""

import io
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TextIO

from pydantic import Field, PositiveInt

from pipeline.backups import is_ours, replacing
from pipeline.commands import RUN_FORMS, Options, parse_options
from pipeline.commands.reading import Reading
from pipeline.errors import PipelineError
from pipeline.progress import progress_bar
from pipeline.terminal import say
from pipeline.tracking.inputs import check_output

if TYPE_CHECKING:
    from pipeline.corpora.document import Document

BATCH_DOCUMENTS = 2000
BATCH_CHARACTERS = 4_000_000
SWITCH_SECONDS = 0.0002  # by default, each array step would wait 5 ms for the reading thread
_FORMAT_OF = {"": "csv", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


class _Labelling(Options):
    run: str = Field("latest", description=RUN_FORMS)
    input: str = Field("-", description="a file or folder; - reads lines on standard input")
    output: str = Field("-", description="a .csv or .jsonl file; - writes to standard output")
    output_format: Literal["csv", "jsonl"] | None = Field(None, description="csv or jsonl")
    top: PositiveInt | None = Field(None, description="give scores for only this many classes")
    with_text: bool = Field(False, description="add each document's text")
    explain: bool = Field(False, description="add the terms that weighed most for each label")


class Predict(Reading, _Labelling):
    """Label new documents: python -m pipeline predict run=MODEL input=FILE output=FILE"""


def main(arguments: list[str]) -> None:
    options = parse_options(Predict, arguments)
    output_format = _check_paths(options)

    from pipeline.api import load_model
    from pipeline.commands.answer_files import AnswerFile
    from pipeline.corpora.files import stream_documents

    classifier = load_model(options.run)
    if classifier.tokenizer is None:
        raise PipelineError("This model reads numbers, not text. Use pipeline.load_model for it.")
    reading = options.reading()
    documents = stream_documents(options.input, text_hint=classifier.text_columns, **reading)

    typed = options.input == "-" and sys.stdin.isatty()  # a person wants each answer at once
    batches = _batches(documents, 1 if typed else BATCH_DOCUMENTS)
    is_stream = options.input == "-" or Path(options.input).expanduser().is_fifo()
    count = accepted = 0
    with _opened(options.output) as file, progress_bar("Labelling", None, "document") as bar:
        out = AnswerFile(file, classifier, options.top, options.with_text, options.explain)
        write = out.write_csv if output_format == "csv" else out.write_json_lines
        if output_format == "csv":
            out.write_csv_header()
        for batch in batches if is_stream else _read_ahead(batches):
            write(batch, answers := classifier.answer([document.full_text for document in batch]))
            file.flush()
            count += len(batch)
            accepted += 0 if answers.accepted is None else int(answers.accepted.sum())
            bar.update(len(batch))
    if options.output != "-":
        share = f", and accepted {accepted:,}" if classifier.abstention else ""
        say(f"Labelled {count:,} documents in {options.output}{share}.")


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
    if batch:
        yield batch


def _read_ahead(batches: Iterator[list["Document"]]) -> Iterator[list["Document"]]:
    """On a second core, since most of the labelling runs outside the interpreter."""
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(next, batches, None)
            while batch := coming.result():
                coming = reader.submit(next, batches, None)
                yield batch
    finally:
        sys.setswitchinterval(usual)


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
