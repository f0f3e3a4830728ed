"""Where runs are tracked, and whether that place answers. This does not import MLflow."""

import os
from pathlib import Path

from pipeline.errors import PipelineError, TrackingError
from pipeline.terminal import printable

PROBE_SECONDS = 4
_DATABASES = ("postgresql", "mysql", "mssql")


def tracking_uri() -> str:
    if uri := os.environ.get("MLFLOW_TRACKING_URI"):
        file = sqlite_file(uri)
        return f"sqlite:///{file}" if file else uri
    # `dvc exp run --temp` works in a copy of the project, but the runs belong to the real one.
    root = Path(os.environ.get("DVC_ROOT") or Path.cwd())
    return f"sqlite:///{root.absolute() / 'mlflow.db'}"


def sqlite_file(uri: str) -> Path | None:
    prefix = "sqlite:///"
    return Path(uri.removeprefix(prefix)).absolute() if uri.startswith(prefix) else None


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
        printable(
            f"The tracking server {uri} can't be reached ({reason}). Start it, or unset "
            "MLFLOW_TRACKING_URI to track runs in ./mlflow.db."
        )
    )
