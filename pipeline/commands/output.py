"""The file that a command writes its table to, or standard output."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Literal, TextIO

from pydantic import Field

from pipeline.commands import Options
from pipeline.errors import PipelineError
from pipeline.tracking.inputs import check_output
from pipeline.utils.backups import is_ours, replacing
from pipeline.utils.csv_cells import csv_writer
from pipeline.utils.terminal import printable

_FORMAT_OF = {"": "csv", ".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}


class Writing(Options):
    output: str = Field("-", description="a .csv or .jsonl file; - writes to standard output")
    output_format: Literal["csv", "jsonl"] | None = Field(None, description="csv or jsonl")


def checked_format(options: Writing, input: str = "-") -> str:
    """Before any work: the paths are usable, and the output is csv or jsonl."""
    source, target = Path(input).expanduser(), Path(options.output).expanduser()
    if input != "-" and not source.exists():
        raise PipelineError(f"input={source} does not exist. Check the path.")
    if options.output != "-":
        if target.is_dir() or (input != "-" and _is_part_of(target, source)):
            raise PipelineError(f"output={target} is a folder or the input. Name another file.")
        check_output(target)
    if output_format := options.output_format or _FORMAT_OF.get(target.suffix.lower()):
        return output_format
    raise PipelineError(f"output={target} must end in .csv or .jsonl, or give output_format.")


def write_table(columns: dict[str, list[Any]], output: str, output_format: str) -> None:
    with opened(output) as file:
        rows = zip(*columns.values(), strict=True)
        if output_format == "jsonl":
            file.writelines(json.dumps(dict(zip(columns, row, strict=True))) + "\n" for row in rows)
            return
        write_row = csv_writer(file)
        for row in (columns, *rows):
            write_row(map(printable, map(str, row)) if file.isatty() else row)


@contextmanager
def opened(output: str) -> Iterator[TextIO]:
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


def _is_part_of(target: Path, source: Path) -> bool:
    if not target.is_file():
        return False
    within = target.resolve().is_relative_to(source.resolve()) and not is_ours(target)
    return within or target.samefile(source)
