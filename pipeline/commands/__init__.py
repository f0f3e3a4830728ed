"""The commands, and what they share: reading options and ending without a traceback."""

import os
import signal
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pipeline.errors import EXPECTED, PipelineError, describe
from pipeline.utils.arguments import unquoted
from pipeline.utils.processes import collect_garbage_rarely
from pipeline.utils.terminal import say, survive_any_encoding

# Besides the default, which runs experiments.
COMMANDS = ("audit", "suggest", "ship", "predict", "evaluate", "report", "init", "sync", "cache")
RUN_FORMS = "a model's folder or name, a run's id, best, latest or models:/NAME@ALIAS"


class Options(BaseModel):
    """A command's key=value options. The docstring and the descriptions are its --help."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Reading(Options):
    """For the commands that read a file for a trained model."""

    text: str | None = Field(None, description="the text column, or several as [title,body]")
    id: str | None = Field(None, description="the id column")
    format: str | None = Field(None, description="the input's format, where it can't be told")
    encoding: str | None = Field(None, description="the input's encoding, likewise")
    separator: str | None = Field(None, description="the input's separator, likewise")
    header: int | bool | None = Field(None, description="true, false or its line number, likewise")
    sheet: str | None = Field(None, description="the workbook's sheet, likewise")

    def reading(self) -> dict[str, Any]:
        return self.model_dump(include=set(Reading.model_fields), exclude_none=True)


Kind = TypeVar("Kind", bound=Options)


def parse_options(kind: type[Kind], arguments: list[str]) -> Kind:
    own_first = sorted(kind.model_fields.items(), key=lambda it: it[0] not in kind.__annotations__)
    fields = {field.alias or name: field for name, field in own_first}
    if {"-h", "--help"} & set(arguments):
        print(kind.__doc__, end="\n\n")
        for name, field in fields.items():
            is_empty = field.default is None or field.is_required()
            default = "" if is_empty else str(field.default).replace("False", "false")
            print(f"  {f'{name}={default}':<22} {field.description}")
        sys.exit()
    pairs = [argument.partition("=") for argument in arguments]
    for key, equals, _ in pairs:
        if not equals or key not in fields:
            known = ", ".join(f"{name}=" for name in fields) or "none"
            raise PipelineError(f"'{key}' is not an option of this command. It takes {known}.")
    try:
        return kind(**{key: unquoted(value) for key, _, value in pairs})
    except ValidationError as error:
        from pipeline.config.settings import describe_invalid

        raise PipelineError(describe_invalid(error)) from error


def guarded(main: Callable[[list[str]], None], arguments: list[str]) -> None:
    collect_garbage_rarely()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    survive_any_encoding()
    try:
        main(arguments)
    except BrokenPipeError:  # such as `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + 13)
    except EXPECTED as error:
        say(f"Error: {describe(error)}")
        sys.exit(1)
    except KeyboardInterrupt:
        say("Interrupted. To go on with a run or a sweep, repeat the command with resume=true.")
        sys.exit(130)
