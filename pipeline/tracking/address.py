"""Where runs are tracked, and whether that place answers. This does not import MLflow."""

import os
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from pipeline.errors import PipelineError, TrackingError
from pipeline.utils.terminal import masked

PROBE_SECONDS = 4
STORE_FILE = "mlflow.db"
_SQLITE = "sqlite:///"
_DATABASES = ("postgresql", "mysql", "mssql")


class Experiment(NamedTuple):
    """MLflow's experiment. With neither a name nor an id, it is our own."""

    name: str | None = None
    id: str | None = None

    @classmethod
    def current(cls) -> "Experiment":
        return cls(*(os.environ.get(f"MLFLOW_EXPERIMENT_{key}") or None for key in ("NAME", "ID")))


class Destination(NamedTuple):
    """Where results are to be logged, in a form that may be written to disk."""

    uri: str | None  # without its password; None for the project's own store, wherever that moves
    experiment: str | None
    experiment_id: str | None = None

    @classmethod
    def current(cls) -> "Destination":
        given = os.environ.get("MLFLOW_TRACKING_URI")
        return cls(masked(tracking_uri()) if given else None, *Experiment.current())

    def experiment_now(self) -> Experiment:
        """The one that the environment names, or else the one that was meant."""
        named = Experiment.current()
        return named if any(named) else Experiment(self.experiment, self.experiment_id)


def tracking_uri() -> str:
    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        file = sqlite_file(uri)
        return sqlite_uri(file, uri.partition("?")[2]) if file else uri
    # `dvc exp run --temp` works in a copy of the project, but the runs belong to the real one.
    return sqlite_uri(Path(os.environ.get("DVC_ROOT") or Path.cwd()).absolute() / STORE_FILE)


def sqlite_uri(file: Path, query: str = "") -> str:
    return f"{_SQLITE}{quote(os.fsencode(file), safe=' +/:')}" + (f"?{query}" if query else "")


def sqlite_file(uri: str) -> Path | None:
    """The path as SQLAlchemy reads it: up to any question mark, and with % escapes."""
    path = uri.removeprefix(_SQLITE).partition("?")[0]
    return Path(unquote(path)).absolute() if uri.startswith(_SQLITE) else None


def probe(uri: str) -> None:
    """Fail within seconds if the server or database is down."""
    if uri.startswith("http"):
        _probe_server(uri)
    elif uri.startswith(_DATABASES):
        _probe_database(uri)


def _probe_server(uri: str) -> None:
    import requests

    try:
        answer = requests.get(f"{uri.rstrip('/')}/health", timeout=PROBE_SECONDS)
    except requests.exceptions.SSLError:
        return  # it is up, and MLflow has its own certificate settings
    except requests.RequestException as error:
        raise _down(uri, "no answer") from error
    if answer.status_code >= 500:
        raise _down(uri, f"status {answer.status_code}")


def _probe_database(uri: str) -> None:
    import sqlalchemy

    limit = {} if uri.startswith("mssql") else {"connect_timeout": PROBE_SECONDS}
    try:
        sqlalchemy.create_engine(uri, connect_args=limit).connect().close()
    except ImportError as error:
        raise PipelineError(f"This database needs the driver {error.name}. Install it.") from error
    except ValueError:
        raise _down(uri, "the address is malformed") from None
    except sqlalchemy.exc.SQLAlchemyError as error:
        raise _down(uri, str(error).splitlines()[0]) from error


def _down(uri: str, reason: str) -> TrackingError:
    return TrackingError(
        masked(
            f"The tracking server {uri} can't be reached ({reason}). Start it, or unset "
            "MLFLOW_TRACKING_URI to track runs in ./mlflow.db."
        )
    )
