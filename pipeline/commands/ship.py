"""`ship`: the winner, refitted on everything, as one folder."""

import shlex
from pathlib import Path

from pydantic import Field

from pipeline.commands import RUN_FORMS, Options, parse_options


class Ship(Options):
    """Refit a model on all its labelled documents: python -m pipeline ship output=FOLDER"""

    run: str = Field("best", description=RUN_FORMS)
    output: Path = Field(Path("shipped"), description="the folder to write the model to")
    precision: float | None = Field(
        None, description="such as 0.95: abstain so that this share of accepted answers is right"
    )
    defer_to: str | None = Field(
        None, description="a column of data.answers: accept what is safe, if it answers the rest"
    )
    recall: float | None = Field(None, description="such as 0.9: find this share of one class")
    of_class: str | None = Field(None, description="that class")
    with_test: bool = Field(False, description="true also trains on a test set that was set apart")
    # Pydantic's models have a method called `register`.
    registered_as: str | None = Field(
        None, alias="register", description="NAME or NAME@ALIAS in MLflow's model registry"
    )


def main(arguments: list[str]) -> None:
    options = parse_options(Ship, arguments)

    from pipeline.production.ship import Promises, ship

    name = options.registered_as or "false"
    register = {"true": True, "false": False}.get(name.lower(), name)
    asked = Promises(options.precision, options.defer_to, options.recall, options.of_class)
    ship(options.run, options.output, asked, register, options.with_test)
    run = shlex.quote(f"run={options.output}")
    print(f"To label new documents: python -m pipeline predict {run} input=FILE output=FILE")
    print(f"To check it on new ones, labelled or not: python -m pipeline evaluate {run} input=FILE")
