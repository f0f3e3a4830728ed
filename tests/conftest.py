import os
import shutil
import sys
from pathlib import Path
from unittest import mock

import pytest

from pipeline.utils.processes import collect_garbage_rarely
from tests.browser import browser, show  # noqa: F401

collect_garbage_rarely()
# By default an idle thread spins, on a core that another test is waiting for.
os.environ.update(OMP_WAIT_POLICY="passive", OPENBLAS_THREAD_TIMEOUT="4")
WHOLE_RUNS = {
    "answers",
    "config",
    "few_labels",
    "files",
    "production",
    "records",
    "releases",
    "report",
    "runs",
}
DRAWING = {"files", "report", "evaluation"}
# A test that uses one of these makes a whole run, starts a process or needs a real corpus.
SLOW_FIXTURES = {"new_project", "mirror", "browser"}


def pytest_collection_modifyitems(items):
    for item in items:
        if SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.slow)
    # The slow files go first, so that no core is idle at the end.
    items.sort(key=lambda item: item.path.parent.name not in ("releases", "runs"))


@pytest.fixture(scope="module", autouse=True)
def drawing(request):
    """A run's figures are a third of its time, so it draws them only `with drawing():`.

    A command in its own process always draws them.
    """
    from pipeline.report import figures

    draw_run = figures.draw_run
    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name not in DRAWING:
            patch.setattr(figures, "draw_run", lambda *given: given[-1].mkdir())
        yield lambda: mock.patch.object(figures, "draw_run", draw_run)


@pytest.fixture(scope="module", autouse=True)
def one_core_unless_asked(request):
    """Starting workers takes longer than a small run. The models' own tests keep every core."""
    with pytest.MonkeyPatch.context() as patch:
        if request.path.parent.name in WHOLE_RUNS:
            patch.setenv("LOKY_MAX_CPU_COUNT", "1")
        yield


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("PIPELINE_MIRROR")
    if not folder or not Path(folder, "reuters.zip").exists():
        pytest.skip("needs the real corpora: set PIPELINE_MIRROR to a folder of their archives")
    return Path(folder)


@pytest.fixture(scope="session", autouse=True)
def own_store(tmp_path_factory):
    """No test may log to the developer's own tracking server, or leave more than a download."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))
    downloads = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"), "huggingface")
    os.environ.setdefault("HF_HOME", str(downloads))
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    for name in ("MLFLOW_TRACKING_URI", "MLFLOW_EXPERIMENT_NAME", "MLFLOW_EXPERIMENT_ID"):
        os.environ.pop(name, None)
    os.environ.pop("DVC_ROOT", None)
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", DVC_NO_ANALYTICS="true")
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(scope="session")
def new_project(tmp_path_factory):
    """Makes a folder with an empty MLflow store, copied since creating one takes seconds."""
    from pipeline.tracking.database import create_database

    template = tmp_path_factory.mktemp("template") / "mlflow.db"
    create_database(template)

    def make():
        folder = tmp_path_factory.mktemp("project")
        shutil.copyfile(template, folder / "mlflow.db")
        return folder

    return make


@pytest.fixture
def project(new_project, monkeypatch):
    folder = new_project()
    monkeypatch.chdir(folder)
    return folder
