"""All that we change in MLflow's scoring server, and a reason that its version has a ceiling.

Its parsers pad every text to the longest one's size, read a CSV cell `NA` or `007` as a number,
skip empty rows, and fail with status 500 on JSON that Python can't hold.
"""

import csv
import io
import sys
from functools import cache
from pathlib import Path
from typing import IO, Any

import pandas as pd
from mlflow.exceptions import MlflowException

from pipeline.corpora.files import limits
from pipeline.utils.csv_cells import unguarded

_SERVER = "mlflow.pyfunc.scoring_server"


def keep_requests_as_sent() -> None:
    """Only a process that scores requests has this module, and it holds one model."""
    if _SERVER in sys.modules:
        _replace_parsers(sys.modules[_SERVER])


@cache
def _replace_parsers(server: Any) -> None:
    their_json, their_csv = server.infer_and_parse_data, server.parse_csv_input
    their_invocations = server.invocations

    def parse_json(data: dict[str, Any], schema: Any = None) -> Any:
        if schema is None and len(data) == 1 and "dataframe_split" not in data:
            return next(iter(data.values()))
        return their_json(data, schema)

    def parse_csv(csv_input: IO[str] | str, schema: Any = None) -> Any:
        return _read_csv(csv_input) if schema is None else their_csv(csv_input, schema)

    def invocations(*request: Any) -> Any:
        try:
            return their_invocations(*request)
        except RecursionError:
            raise _refusal(f"The request is {limits.too_deep()}") from None
        except ValueError as error:  # such as a number of 5,000 digits
            raise _refusal(f"The request can't be read ({error}).") from None

    server.infer_and_parse_data, server.parse_csv_input = parse_json, parse_csv
    server.invocations = invocations


def _read_csv(file: IO[str] | str) -> pd.DataFrame:
    """The first row names the columns. In a table of one column, a blank line is a row."""
    text = Path(file).read_text("utf-8") if isinstance(file, str) else file.read()
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_FIELD))
    lines = io.StringIO(text.removeprefix("\ufeff").strip("\r\n"), newline=None)
    reader, rows = csv.reader(lines, strict=True), []
    try:
        header = next(reader, [])
        for row in reader:
            if row and len(row) != len(header):
                raise csv.Error(f"it has {len(row)} cells, and the header {len(header)}")
            if row or len(header) == 1:
                rows.append(list(map(unguarded, row or [""])))
    except csv.Error as error:
        raise _refusal(
            f"Line {reader.line_num} of the CSV can't be read ({error}). Quote texts that hold "
            "commas, and double the quotes within them."
        ) from None
    if not header:
        raise _refusal("The CSV is empty. Send a header, and a row for each document.")
    names = [name or str(number) for number, name in enumerate(header, 1)]
    return pd.DataFrame(rows, columns=names, dtype=object)


def _refusal(message: str) -> MlflowException:
    return MlflowException.invalid_parameter_value(message)
