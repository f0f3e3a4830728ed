"""`predict`: label a file or standard input, a batch at a time."""

import sys
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from pydantic import Field, PositiveInt

from pipeline.commands import RUN_FORMS, Reading, parse_options
from pipeline.commands.output import Writing, checked_format, opened
from pipeline.corpora.document import BATCH_DOCUMENTS, batches
from pipeline.errors import PipelineError
from pipeline.utils.processes import made_ahead
from pipeline.utils.progress import progress_bar
from pipeline.utils.terminal import say

LARGE_FILE = 1_000_000  # bytes; from here on, another process reads while this one labels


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
    parts = (
        ([one.id for one in batch], [one.record for one in batch])
        for batch in batches(documents, 1 if typed else BATCH_DOCUMENTS)
    )
    path = Path(options.input).expanduser()
    is_large = options.input != "-" and path.is_file() and path.stat().st_size >= LARGE_FILE
    count = accepted = 0
    with closing(made_ahead(parts) if is_large else parts) as coming:
        first = list(islice(coming, 1))  # an unusable input is refused before a header is written
        with opened(options.output) as file, progress_bar("Labelling", None, "document") as bar:
            out = AnswerFile(file, classifier, options.top, options.with_text, options.explain)
            write = out.write_csv if output_format == "csv" else out.write_json_lines
            if output_format == "csv":
                out.write_csv_header()
            for ids, texts in chain(first, coming):
                write(ids, texts, answers := classifier.answer(texts))
                file.flush()
                count += len(ids)
                accepted += 0 if answers.accepted is None else int(answers.accepted.sum())
                bar.update(len(ids))
    if options.output != "-":
        share = f", and accepted {accepted:,}" if classifier.abstention else ""
        say(f"Labelled {count:,} documents in {options.output}{share}.")
