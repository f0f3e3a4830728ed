"""`topicbench` and `python -m pipeline`: picks the command that the command line names."""

import sys
from importlib import import_module

from pipeline import __version__
from pipeline.commands import COMMANDS, guarded


def main(arguments: list[str]) -> None:
    if "--version" in arguments:
        print(f"topicbench {__version__}")
        return
    named = bool(arguments) and arguments[0] in COMMANDS
    command = import_module(f"pipeline.commands.{arguments[0] if named else 'run'}")
    command.main(arguments[1:] if named else arguments)


def start() -> None:
    guarded(main, sys.argv[1:])


if __name__ == "__main__":
    start()
