"""`init`: a project of the user's own, in the working folder."""

from pathlib import Path

from pipeline.commands import Options, parse_options
from pipeline.config.project import write_project

NEXT = """\
This folder is a project: conf/ holds its settings, and dvc.yaml its stages.
`dvc repro` now runs on a small made-up corpus. For your own documents, edit conf/config.yaml:

  dvc:
    models: [svm, stack]
    files: {path: tickets.csv}"""


class Init(Options):
    """Write conf/, dvc.yaml and the ignore files into this folder: python -m pipeline init"""


def main(arguments: list[str]) -> None:
    parse_options(Init, arguments)
    write_project(Path())
    print(NEXT)
