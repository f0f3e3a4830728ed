"""A real `mlflow server` on loopback."""

import os
import shutil
import signal

import pandas as pd
import pytest

import pipeline
from pipeline.__main__ import main
from pipeline.stages import evaluate as evaluate_stage
from pipeline.utils.terminal import masked
from tests.support import free_port, server, tickets, tracked, write_tickets

SECRET = "s3cret-word"


@pytest.fixture
def address(project, monkeypatch):
    port = free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:{SECRET}@127.0.0.1:{port}")
    return port


def test_a_server_that_is_down_is_reported_before_any_work(address, project):
    with pytest.raises(pipeline.PipelineError, match="can't be reached") as error:
        pipeline.run(data="demo")
    assert SECRET not in str(error.value)
    assert not (project / "outputs").exists()


def log_report_predict_and_resume(project):
    write_tickets("tickets.csv", tickets())
    sweep = ["data=files", "data.path=tickets.csv", "model=majority,naive_bayes"]
    first = pipeline.run(*sweep).run_id.tolist()
    assert all(run.info.artifact_uri.startswith("mlflow-artifacts:") for run in tracked())
    main(["report"])
    assert "naive_bayes leads" in (project / "report.html").read_text("utf-8")
    main(["predict", "input=tickets.csv", "output=labelled.csv"])
    assert pd.read_csv("labelled.csv").labels.equals(pd.read_csv("tickets.csv").label)
    with pytest.raises(pipeline.PipelineError, match="Tracked runs depend on"):
        main(["report", "output=tickets.csv"])

    assert pipeline.run(*sweep, resume=True).run_id.tolist() == first
    shutil.rmtree(next(project.glob(f"proxied/*/{first[1]}/artifacts/model")))
    second = pipeline.run(*sweep, resume=True).run_id.tolist()
    assert [run in first for run in second] == [True, False]


def test_results_outlive_the_server(address, project, monkeypatch, capfd):
    arguments = f"mlflow server --host 127.0.0.1 --port {address} --workers 1".split()
    arguments += [
        "--backend-store-uri",
        "sqlite:///mlflow.db",
        "--artifacts-destination",
        "proxied",
    ]
    environment = {key: value for key, value in os.environ.items() if key != "MLFLOW_TRACKING_URI"}
    environment["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    with server(arguments, f"http://127.0.0.1:{address}/health", env=environment) as process:
        log_report_predict_and_resume(project)

        def go_away(*_):
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            return {}

        monkeypatch.setattr(evaluate_stage, "group_metrics", go_away)
        with pytest.raises(pipeline.PipelineError, match="pipeline sync") as error:
            pipeline.run(data="demo", model="j48")

    main(["cache", "prune=all"])
    assert not list(project.glob("outputs/cache/*/[!.]*"))
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    with pytest.raises(pipeline.PipelineError, match=f"Its sweep logs to http.*:{address}"):
        main(["sync"])
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///other.db")
    main(["sync"])
    main(["sync"])
    (run,) = tracked(uri=f"sqlite:///{project}/other.db")
    assert (run.data.params["model"], run.info.status) == ("j48", "FINISHED")
    assert pipeline.load_model().classes

    assert SECRET not in "".join([*capfd.readouterr(), str(error.value)])
    files = [file for file in project.rglob("*") if file.is_file()]
    assert not [file for file in files if SECRET.encode() in file.read_bytes()]


@pytest.mark.parametrize("uri", ["mysql://me:a/b@c{}@host/db", "postgresql://host/db?password={}"])
def test_passwords_are_masked(uri):
    assert SECRET not in masked(f"Can't reach {uri.format(SECRET)} today")
