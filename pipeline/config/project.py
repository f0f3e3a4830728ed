"""A user's own project: a copy of conf/, with the files that DVC and git need."""

import shutil
from pathlib import Path

from pipeline.config.compose import CONF, PROJECT_MARK
from pipeline.errors import PipelineError
from pipeline.utils.disk import whole_file, whole_folder
from pipeline.utils.terminal import say

GIT_IGNORED = [
    *("/mlflow.db*", "/mlruns/", "/mlartifacts/", "/dvc_plots/", "/report.html", "__pycache__/"),
    *("/outputs/*", "!/outputs/settings/", "!/outputs/metrics/"),
]
DVC_IGNORED = ["__pycache__", "/.venv", "/mlruns", "/outputs/cache", "/outputs/runs"]


def write_project(folder: Path) -> None:
    """It changes no file that is there, beyond adding lines to the ignore files."""
    conf, stages = folder / "conf", folder / "dvc.yaml"
    if not (conf / PROJECT_MARK).exists():
        if taken := next(filter(Path.exists, (conf, stages)), None):
            raise PipelineError(f"{taken} exists already. Run init in another folder, or move it.")
        _write_conf(conf)
    else:
        say(f"{conf} is there already, and is left as it is.")
    if not stages.exists():
        # With -P, a pipeline.py of the user's own is not taken for this package.
        text = (CONF.parent / "dvc.yaml").read_text("utf-8").replace("python -m", "python -P -m")
        # No path names the installed package on every machine, nor the user's own models.
        _write(stages, text.replace("deps: [conf, pipeline]", "always_changed: true"))
    _add_lines(folder / ".gitignore", GIT_IGNORED)
    _add_lines(folder / ".dvcignore", DVC_IGNORED)
    if not (folder / ".dvc").exists():
        _start_dvc(folder)


def _write_conf(conf: Path) -> None:
    with whole_folder(conf) as copy:
        for file in CONF.rglob("*.yaml"):
            (target := copy / file.relative_to(CONF)).parent.mkdir(exist_ok=True)
            shutil.copyfile(file, target)
        config = (copy / "config.yaml").read_text("utf-8")
        _write(copy / "config.yaml", config.replace("- data: reuters_top10", "- data: demo"))
        _write(copy / PROJECT_MARK, "topicbench reads this folder in place of its own settings.\n")


def _start_dvc(folder: Path) -> None:
    with whole_folder(folder / ".dvc") as dvc:
        _write(dvc / "config", "[core]\n    analytics = false\n    check_update = false\n")
        _add_lines(dvc / ".gitignore", ["/config.local", "/tmp", "/cache"])
        if not any((place / ".git").exists() for place in [folder, *folder.resolve().parents]):
            _write(dvc / "config.local", "[core]\n    no_scm = true\n")
            say("DVC will work without git. After `git init`, delete .dvc/config.local.")


def _add_lines(file: Path, lines: list[str]) -> None:
    content = file.read_bytes() if file.exists() else b""
    if missing := [line for line in lines if line.encode() not in content.splitlines()]:
        with file.open("a", encoding="utf-8") as end:
            end.writelines(f"{line}\n" for line in (["", *missing] if content else missing))


def _write(file: Path, text: str) -> None:
    with whole_file(file) as scratch:
        scratch.write_text(text, "utf-8")
