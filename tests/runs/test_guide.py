"""The docs' examples, run as they are written."""

import json
import re
import shlex
import shutil
import sys
import zipfile
from importlib.metadata import version

import pandas as pd
import pytest

from pipeline.commands import COMMANDS
from pipeline.config.compose import Composer
from pipeline.config.plan import make_plan
from tests.support import ROOT, free_port, server, shell, tickets, tracked, write_tickets

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_from_a_csv_to_a_served_model(project):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    page = ROOT / "docs/own-documents.md"
    write_tickets("tickets.csv", tickets(300))
    pd.DataFrame({"id": ["n1"], "text": ["my password fails"]}).to_csv("new.csv", index=False)
    *steps, serve, request = blocks(page, "sh")
    said = [shell("bash", "-ec", step).stdout for step in steps]
    assert json.loads(said[-1])["labels"] == ["shipping"]
    assert pd.read_csv("labelled.csv").labels.tolist() == ["login"]
    assert "Leaderboard" in (project / "report.html").read_text()
    assert "[['billing']]" in shell(sys.executable, "-c", *blocks(page, "python")).stdout

    port = str(free_port())
    serve = serve.replace("RUN_ID", tracked()[0].info.run_id).replace("5001", port)
    with server(shlex.split(serve), f"http://127.0.0.1:{port}/ping"):
        answer = shell(*shlex.split(request.replace("5001", port))).stdout
    assert json.loads(answer)["predictions"][0]["labels"] == ["billing"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_sweeps_compose_and_links_lead_somewhere(page, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/forest.yaml").write_text(blocks(ROOT / "docs/plugins.md", "yaml")[0])
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        words = shlex.split(line.replace("--config-dir mine", ""), comments=True)
        if words[:3] == ["python", "-m", "pipeline"] and not {"--help", *COMMANDS} & set(words):
            one_seed = [word for word in words[3:] if not word.startswith("seed=")]
            assert make_plan(Composer(tmp_path), one_seed).jobs
    for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_wheel_runs_from_an_empty_folder(project, tmp_path, monkeypatch):
    shell(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(tmp_path), cwd=ROOT)
    (wheel,) = tmp_path.glob("topicbench-*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    script = """
import pipeline.__main__ as command
command.main(["data=demo", "model=naive_bayes,majority"])
command.main(["report"])
print(command.__file__)
"""
    said = shell(sys.executable, "-c", script).stdout
    assert "Verdict: naive_bayes leads" in said
    assert str(tmp_path / "installed") in said


def test_the_installed_command_works_beside_a_users_own_pipeline_module(project):
    if not shutil.which("topicbench"):
        pytest.skip("needs the package installed")
    (project / "pipeline.py").write_text("raise SystemExit('the user\\'s own script ran')")
    (project / "here.py").write_text("from sklearn.naive_bayes import MultinomialNB as Mine")
    assert shell("topicbench", "--version").stdout == f"topicbench {version('topicbench')}\n"
    done = shell(
        "topicbench",
        "data=demo",
        "model=naive_bayes",
        "model._target_=here.Mine",
        "model.alpha=1.0",
    )
    assert "naive_bayes has micro-F1" in done.stdout
