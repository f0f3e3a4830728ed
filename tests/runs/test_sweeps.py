"""Sweeps as separate processes: failures, signals and launchers."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from pipeline.__main__ import main
from pipeline.errors import PipelineError
from pipeline.utils.processes import is_alive
from tests.support import BAYES, command, quick_python, tracked, wait_until

TROUBLE = """
import os, pathlib, signal, time
from sklearn.naive_bayes import MultinomialNB

class Raises(MultinomialNB):
    def fit(self, X, y):
        raise RuntimeError("a bug of mine")

class Dies(MultinomialNB):
    def fit(self, X, y):
        os.kill(os.getpid(), signal.SIGKILL)

class Hangs(MultinomialNB):
    def fit(self, X, y):
        pathlib.Path("training").touch()
        time.sleep(600)

class Slow(MultinomialNB):
    def fit(self, X, y):
        with open("fitted", "a") as log:
            log.write("x")
        if pathlib.Path("fitted").read_text() == "xxx":
            pathlib.Path("waiting").write_text(str(os.getpid()))
            time.sleep(600)
        return super().fit(X, y)
"""
# Signals must meet the real tree of processes.
PIPELINE = [sys.executable, "-m", "pipeline", "data=demo"]

pytestmark = pytest.mark.slow


@pytest.fixture
def trouble(project):
    (project / "own/model").mkdir(parents=True)
    (project / "own/trouble.py").write_text(TROUBLE)
    for name in ("Raises", "Dies", "Hangs", "Slow"):
        (project / f"own/model/{name.lower()}.yaml").write_text(f"_target_: trouble.{name}\n")
    return ["--config-dir", "own"]


@pytest.mark.parametrize("launcher", ["basic", "joblib", "submitit_local"])
def test_one_failure_costs_one_job(trouble, launcher):
    models = [*BAYES, "model=naive_bayes,raises,dies,majority"]
    done = command(
        *trouble, "data=demo", *models, "n_jobs=1", f"hydra/launcher={launcher}", check=False
    )
    assert done.returncode == 1
    assert sorted(run.data.params["model"] for run in tracked()) == ["majority", "naive_bayes"]
    assert "Verdict: naive_bayes leads" in done.stdout
    summary = done.stderr[done.stderr.index("2 of 4 jobs failed") :]
    assert all(part in summary for part in ("raises demo", "a bug of mine", "dies demo", "SIGKILL"))
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("requeues", [0, 1])
def test_a_job_that_is_out_of_time_resumes_or_says_so(trouble, requeues):
    arguments = [*PIPELINE, *trouble, "model=slow", "n_jobs=1", "hydra/launcher=submitit_local"]
    arguments += ["hydra.launcher.timeout_min=5", f"+hydra.launcher.max_num_timeout={requeues}"]
    process = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)
    wait_until(lambda: Path("waiting").exists() and Path("waiting").read_text())
    worker = psutil.Process(int(Path("waiting").read_text()))
    for warned in (worker, worker.parent()):
        warned.send_signal(signal.SIGUSR2)
    said = process.communicate(timeout=200)[1]
    if requeues:
        assert (process.returncode, len(tracked())) == (0, 1), said
        assert Path("fitted").read_text() == "x" * 5  # four classes, and the one cut short
    else:
        assert "ran out of time" in said


def test_side_by_side_jobs_share_the_cores(project, monkeypatch):
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    command("data=demo", "model=majority", "seed=0,1", "n_jobs=2", "hydra/launcher=joblib")
    assert [run.data.params["n_jobs"] for run in tracked()] == ["1", "1"]


@pytest.mark.parametrize(
    ("how", "launcher"), [("Ctrl-C", "basic"), ("kill -9", "basic"), ("kill -9", "joblib")]
)
def test_no_worker_outlives_the_command(trouble, how, launcher):
    arguments = [
        *PIPELINE,
        *trouble,
        "model=hangs",
        "seed=0,1",
        "n_jobs=2",
        f"hydra/launcher={launcher}",
    ]
    with Path("log").open("w") as log:
        process = subprocess.Popen(
            arguments,
            stderr=log,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    wait_until(Path("training").exists)
    workers = [child.pid for child in psutil.Process(process.pid).children(recursive=True)]
    assert len(workers) >= 3
    with pytest.raises(PipelineError, match="A job is using"):
        main(["cache", "prune=true"])

    os.killpg(process.pid, signal.SIGINT) if how == "Ctrl-C" else process.kill()
    assert process.wait(60) == (130 if how == "Ctrl-C" else -9)
    wait_until(lambda: not any(map(is_alive, workers)), seconds=30)
    assert how != "Ctrl-C" or "Traceback" not in Path("log").read_text()


def test_four_sweeps_at_once_in_an_empty_folder(tmp_path):
    start = [quick_python(), "-m", "pipeline", "data=demo", "model=majority"]
    arguments = [[*start, f"seed={seed}"] for seed in (0, 0, 1, 2)]
    processes = [subprocess.Popen(line, cwd=tmp_path) for line in arguments]
    assert [process.wait(400) for process in processes] == [0] * 4
    assert [run.info.status for run in tracked(tmp_path)] == ["FINISHED"] * 4
    assert len(list(tmp_path.glob("outputs/cache/tokenize/[!.]*"))) == 1
