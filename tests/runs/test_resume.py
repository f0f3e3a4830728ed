import random
from contextlib import chdir

import pandas as pd
import pytest

import pipeline
from tests.runs.faults import PLACES, SWEEP
from tests.support import ROOT, artifacts, quick_python, shell, tracked

# Every place meets a kill. Ctrl-C and a full disk each meet some.
CASES = [(place, "SIGKILL") for place in PLACES]
CASES += [(place, "SIGINT") for place in ("classes", "logging")]
CASES += [(place, "full disk") for place in ("download", "train", "logging")]
# How many file operations each place certainly sees.
OPERATIONS = {"download": 3, "tokenize": 3, "logged": 2}


def results():
    runs = [run for run in tracked() if run.info.status == "FINISHED"]
    runs.sort(key=lambda run: run.info.run_name)
    return [
        pd.read_parquet(artifacts(run) / "predictions.parquet").to_json(double_precision=15)
        for run in runs
    ]


@pytest.fixture(scope="module")
def unbroken(new_project):
    with chdir(new_project()):
        pipeline.run(*SWEEP)
        return results()


@pytest.mark.parametrize(("place", "fault"), CASES)
def test_a_resumed_sweep_ends_like_an_unbroken_one(place, fault, project, unbroken, capsys):
    countdown = random.Random(place + fault).randint(1, OPERATIONS.get(place, 8))
    arguments = ["-m", "tests.runs.faults", project, place, str(countdown), fault]
    done = shell(quick_python(), *arguments, cwd=ROOT, check=False)
    assert (project / "struck").exists(), done.stderr
    assert done.returncode != 0
    finished = {run.info.run_id for run in tracked() if run.info.status == "FINISHED"}

    table = pipeline.run(*SWEEP, resume=True)
    assert results() == unbroken
    assert finished <= set(table.run_id)
    assert "RUNNING" not in [run.info.status for run in tracked()]
    assert all(pipeline.load_model(run_id).classes for run_id in table.run_id)
    assert ("finished classes" in capsys.readouterr().err) == (place in ("classes", "train"))
