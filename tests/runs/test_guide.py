"""The docs' examples, run as they are written."""

import json
import re
import shlex
import shutil
from importlib.metadata import version

import pandas as pd
import pytest

from pipeline.commands import COMMANDS
from pipeline.config.compose import Composer
from pipeline.config.plan import make_plan
from tests.support import (
    ROOT,
    free_port,
    quick_python,
    server,
    shell,
    tickets,
    with_quick_python,
    write_tickets,
)

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def test_from_a_file_to_production(project, tmp_path, monkeypatch):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    # As on a machine that can't load an encoder; tests/encoders covers those.
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    page = ROOT / "docs/guides/own-documents.md"
    write_tickets("tickets.csv", tickets(200))
    write_tickets("next_month.csv", tickets(100, seed=1))
    ((text, labels),) = tickets(1, seed=2)
    pd.DataFrame({"id": ["n1", "n2"], "text": [text, "a password recipe"]}).to_csv(
        "new.csv", index=False
    )
    *steps, serve, request = blocks(page, "sh")
    compared, _, shipped, labelled, checked = (
        shell("bash", "-ec", step, env=with_quick_python()) for step in steps
    )
    assert "Comparing svm, naive_bayes, stack on 200" in compared.stderr.partition("[1/15]")[0]
    assert "Leaderboard" in (project / "report.html").read_text()
    assert (len(pd.read_csv("suspects.csv")), len(pd.read_csv("next.csv"))) == (200, 2)
    assert "Coverage against precision" in shipped.stdout
    assert json.loads(labelled.stdout)["labels"] == ["shipping"]
    answers = pd.read_csv("labelled.csv")
    assert (answers.labels.tolist(), answers.accepted.tolist()) == (
        [*labels, "login"],
        [True, False],
    )
    assert "has not fallen" in checked.stdout
    said = shell(quick_python(), "-c", *blocks(page, "python")).stdout
    assert "\n[[]]\n" in said  # half of its words are new to these tickets, so it is not accepted
    assert "has not fallen" in said

    port = str(free_port())
    serve = serve.replace("5001", port)
    with server(shlex.split(serve), f"http://127.0.0.1:{port}/ping"):
        answer = shell(*shlex.split(request.replace("5001", port))).stdout
    (first,) = json.loads(answer)["predictions"]
    assert (first["labels"], list(first)[-2:]) == (["billing"], ["confidence", "accepted"])


@pytest.mark.slow
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_sweeps_compose_and_links_lead_somewhere(page, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model/forest.yaml").write_text(blocks(ROOT / "docs/guides/plugins.md", "yaml")[0])
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        words = shlex.split(line.replace("--config-dir mine", ""), comments=True)
        if words[:3] == ["python", "-m", "pipeline"] and not {"--help", *COMMANDS} & set(words):
            one_seed = [word for word in words[3:] if not word.startswith("seed=")]
            assert make_plan(Composer(tmp_path), one_seed).jobs
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", it).replace(" ", "-") for it in headings]


def test_the_wheel_runs_from_an_empty_folder(project, installed):
    script = """
import pipeline.__main__ as command
command.main(["data=demo", "model=naive_bayes,majority"])
command.main(["report"])
print(command.__file__)
"""
    said = shell(quick_python(), "-c", script).stdout
    assert "Verdict: naive_bayes leads" in said
    assert str(installed) in said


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
