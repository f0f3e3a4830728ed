"""The --help text. Its lists are read from conf/, so a user's own choices appear too."""

from pathlib import Path

from omegaconf import OmegaConf

from pipeline.config.compose import GROUPS, Composer

USAGE = """\
Compare text classifiers, and track every run in MLflow.

  python -m pipeline [key=value ...]     one run; a comma list makes a sweep
  python -m pipeline audit --help        rank your labels by how likely they are wrong
  python -m pipeline suggest --help      choose the documents to label next
  python -m pipeline ship --help         refit the winner on everything, as one folder
  python -m pipeline predict --help      label new documents with a trained model
  python -m pipeline evaluate --help     check a model on newly labelled documents
  python -m pipeline report --help       compare tracked runs on one page
  python -m pipeline init                make this folder a project for `dvc repro`
  python -m pipeline sync --help         log results that a tracking server missed
  python -m pipeline cache --help        show or prune what is on disk

Examples:
  python -m pipeline model=drn,ann,bayes
  python -m pipeline model=drn,svm seed=0,1,2,3,4
  python -m pipeline data=files data.path=tickets.csv experiment=auto

Flags:
  --config-dir DIR   add your own choices, such as DIR/model/mine.yaml
  --cfg job          print the settings and stop
  --version          print the version and stop

`topicbench` is the same command as `python -m pipeline`.
"""


def print_help(composer: Composer, overrides: list[str]) -> None:
    print(USAGE)
    for group in GROUPS:
        print(f"{group}=")
        for name, file in composer.options(group).items():
            print(f"  {name:<18} {_description(file)}")
        print()
    chosen = [item for item in overrides if item.partition("=")[0] in GROUPS and "," not in item]
    config = composer.config(chosen)
    print("Settings, each of which key=value changes (model.max_epochs=5):\n")
    shown = [str(key) for key in config if key not in ("hydra", "dvc")]
    print(OmegaConf.to_yaml(OmegaConf.masked_copy(config, shown)))


def _description(file: Path) -> str:
    """The file's opening comment."""
    lines = (line for line in file.read_text("utf-8").splitlines() if "@package" not in line)
    first = next(lines, "")
    return first.removeprefix("#").strip() if first.startswith("#") else ""
