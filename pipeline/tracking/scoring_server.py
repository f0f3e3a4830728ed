"""All that we change in MLflow's scoring server, and a reason that its version has a ceiling.

Its parsers pad every text to the longest one's size, and read a CSV cell `NA` or `007` as a number.
"""

import sys
from functools import cache
from typing import IO, Any

import pandas as pd
from mlflow.exceptions import MlflowException

_SERVER = "mlflow.pyfunc.scoring_server"


def keep_requests_as_sent() -> None:
    """Only a process that scores requests has this module, and it holds one model."""
    if _SERVER in sys.modules:
        _replace_parsers(sys.modules[_SERVER])


@cache
def _replace_parsers(server: Any) -> None:
    their_json, their_csv = server.infer_and_parse_data, server.parse_csv_input

    def parse_json(data: dict[str, Any], schema: Any = None) -> Any:
        if schema is None and len(data) == 1:
            for key in data.keys() & {"inputs", "instances", "dataframe_records"}:
                return data[key]
        return their_json(data, schema)

    def parse_csv(csv_input: IO[str], schema: Any = None) -> Any:
        return _read_csv(csv_input) if schema is None else their_csv(csv_input, schema)

    server.infer_and_parse_data, server.parse_csv_input = parse_json, parse_csv


def _read_csv(file: IO[str] | str) -> pd.DataFrame:
    try:
        # With no header declared, pandas refuses a long row and never takes a cell for an index.
        cells = pd.read_csv(file, header=None, dtype=object, keep_default_na=False)
    except ValueError as error:
        raise MlflowException.invalid_parameter_value(
            f"The CSV can't be read ({str(error).strip()}). Quote texts that hold commas."
        ) from None
    return pd.DataFrame(cells.to_numpy()[1:], columns=cells.iloc[0].tolist())
