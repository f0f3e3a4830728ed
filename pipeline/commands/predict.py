"""`predict`: label a file or standard input, a batch at a time."""

import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path

from pydantic import Field, PositiveInt

from pipeline.commands import RUN_FORMS, Reading, parse_options
from pipeline.commands.output import Writing, checked_format, opened
from pipeline.corpora.document import BATCH_DOCUMENTS, Document, batches
from pipeline.errors import PipelineError
from pipeline.utils.progress import progress_bar
from pipeline.utils.terminal import say

SWITCH_SECONDS = 0.0002  # by default, each array step would wait 5 ms for the reading thread


class Predict(Reading, Writing):
    """Label new documents: python -m pipeline predict run=MODEL input=FILE output=FILE"""

    run: str = Field("best", description=RUN_FORMS)
    input: str = Field("-", description="a file or folder; - reads lines on standard input")
    top: PositiveInt | None = Field(None, description="give scores for only this many classes")
    with_text: bool = Field(False, description="add each document's text")
    explain: bool = Field(False, description="add the terms that weighed most for each label")


def main(arguments: list[str]) -> None:
    options = parse_options(Predict, arguments)
    output_format = checked_format(options, options.input)

    from pipeline.api import load_model
    from pipeline.commands.answer_files import AnswerFile
    from pipeline.corpora.files import stream_documents

    classifier = load_model(options.run)
    if classifier.tokenizer is None:
        raise PipelineError("This model reads numbers, not text. Use pipeline.load_model for it.")
    reading = options.reading() | {"columns": classifier.columns}
    documents = stream_documents(options.input, text_hint=classifier.text_columns, **reading)

    typed = options.input == "-" and sys.stdin.isatty()  # a person wants each answer at once
    parts = batches(documents, 1 if typed else BATCH_DOCUMENTS)
    # Reading the first batch now refuses an unusable input before a header is written.
    parts = chain(list(islice(parts, 1)), parts)
    is_stream = options.input == "-" or Path(options.input).expanduser().is_fifo()
    count = accepted = 0
    with opened(options.output) as file, progress_bar("Labelling", None, "document") as bar:
        out = AnswerFile(file, classifier, options.top, options.with_text, options.explain)
        write = out.write_csv if output_format == "csv" else out.write_json_lines
        if output_format == "csv":
            out.write_csv_header()
        for batch in parts if is_stream else _read_ahead(parts):
            write(batch, answers := classifier.answer([document.record for document in batch]))
            file.flush()
            count += len(batch)
            accepted += 0 if answers.accepted is None else int(answers.accepted.sum())
            bar.update(len(batch))
    if options.output != "-":
        share = f", and accepted {accepted:,}" if classifier.abstention else ""
        say(f"Labelled {count:,} documents in {options.output}{share}.")


def _read_ahead(batches: Iterator[list[Document]]) -> Iterator[list[Document]]:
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
