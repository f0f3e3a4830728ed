"""`python -m pipeline`: picks the command that the command line names."""

import sys
from importlib import import_module

from pipeline.commands import COMMANDS, guarded


def main(arguments: list[str]) -> None:
    named = bool(arguments) and arguments[0] in COMMANDS
    command = import_module(f"pipeline.commands.{arguments[0] if named else 'run'}")
    command.main(arguments[1:] if named else arguments)


if __name__ == "__main__":
    guarded(main, sys.argv[1:])
