"""No command destroys a file that it did not write, and users' text stays text."""

import base64
import io
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from xml.etree import ElementTree

import pytest

import pipeline
from pipeline.__main__ import main
from tests.support import artifacts, tickets, tracked, write_tickets

LABELS = {"billing": "token=abc", "login": "token=xyz", "shipping": "a\x1b[31mb\x00c खेल"}
COMMANDS = [["report"], ["predict", "input=new.csv"]]


@pytest.fixture(scope="module")
def trained(new_project):
    with chdir(folder := new_project()):
        rows = [(f"{text} \x1b[2J", [LABELS[label]]) for text, (label,) in tickets()]
        write_tickets("train.csv", rows)
        write_tickets("test.csv", [*rows[:20], ("invoice \x1b", [LABELS["shipping"]])])
        Path("new.csv").write_text("id,text\n\x1b]0;x\x07,my parcel\n")
        pipeline.run("data.path=train.csv", "data.test_path=test.csv", data="files", model="svm")
    return folder


@pytest.fixture(autouse=True)
def copy(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "copy"))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", ["train.csv", "test.csv", "../copy/train.csv", "link.csv"])
def test_a_file_that_a_run_read_is_never_overwritten(command, name):
    Path("link.csv").symlink_to("train.csv")
    before = Path(name).read_bytes()
    with pytest.raises(pipeline.PipelineError, match="Tracked runs depend on"):
        main([*command, f"output={name}"])
    assert Path(name).read_bytes() == before


def test_nor_from_another_folder_nor_the_store_itself(tmp_path):
    model = artifacts(tracked()[0]) / "model"
    with chdir(tmp_path):
        for name in ("train.csv", "mlflow.db"):
            arguments = [f"run={model}", "input=copy/new.csv", f"output=copy/{name}"]
            with pytest.raises(pipeline.PipelineError, match="Tracked runs depend on"):
                main(["predict", *arguments, "output_format=csv"])


def test_nor_our_own_output_once_a_run_has_read_it():
    main(["predict", "input=train.csv", "output=labelled.csv"])
    columns = ["data.path=labelled.csv", "data.text=id", "data.label=labels"]
    pipeline.run(*columns, data="files", model="majority")
    with pytest.raises(pipeline.PipelineError, match="Tracked runs depend on"):
        main(["predict", "input=new.csv", "output=labelled.csv"])


@pytest.mark.parametrize(
    ("command", "suffix"),
    [*((["report"], suffix) for suffix in ("md", "html", "tex", "csv")), (COMMANDS[1], "jsonl")],
)
def test_any_other_file_in_the_way_is_kept(command, suffix, capsys):
    path = Path(f"notes.{suffix}")
    path.write_text("mine")
    main([*command, f"output={path}"])
    assert f"Kept as notes.backup1.{suffix}" in capsys.readouterr().err
    path.write_bytes(edited := path.read_bytes() + b"my correction")
    main([*command, f"output={path}"])
    main([*command, f"output={path}"])
    kept = [file.read_bytes() for file in sorted(Path().glob("notes.backup*"))]
    assert kept == [b"mine", edited]


def test_our_own_output_is_replaced_and_a_failure_moves_nothing():
    main(["predict", "input=new.csv", "output=out.csv"])
    main(["predict", "input=test.csv", "output=out.csv"])
    assert len(Path("out.csv").read_text("utf-8").splitlines()) == 22
    Path("mine.csv").write_text("mine")
    with pytest.raises(pipeline.PipelineError):
        main(["predict", "input=new.csv", "text=nope", "output=mine.csv"])
    assert Path("mine.csv").read_text() == "mine"
    assert not list(Path().glob("*backup*"))


@pytest.mark.parametrize("suffix", ["html", "md", "tex", "csv"])
def test_reports_hold_no_control_characters_and_mask_no_label(suffix):
    main(["report", f"output=report.{suffix}", "details=true"])
    text = Path(f"report.{suffix}").read_text("utf-8")
    assert not re.search(r"[\x00\x1b]", text)
    assert all(label in text for label in ("token=abc", "token=xyz"))
    for picture in re.findall(r"svg\+xml;base64,([^\"]+)", text):
        ElementTree.fromstring(base64.b64decode(picture))


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_no_escapes_and_a_file_gets_the_very_text(monkeypatch):
    monkeypatch.setattr(sys, "stdout", terminal := Terminal())
    main(["predict", "input=new.csv"])
    assert "खेल" in terminal.getvalue()
    assert not re.search(r"[\x00\x07\x1b]", terminal.getvalue())

    model = artifacts(tracked()[0]) / "model"
    command = [sys.executable, "-m", "pipeline", "predict", f"run={model}", "input=new.csv"]
    piped = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert f"\x1b]0;x\x07,{LABELS['shipping']}," in piped.decode("utf-8")
