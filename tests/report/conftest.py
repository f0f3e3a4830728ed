from dataclasses import replace

import numpy as np
import pytest

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.utils.terminal import console

TOPICS = ["earn", "acq", "money-fx", "grain", "crude", "trade", "interest", "ship", "wheat", "corn"]


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def printed():
    """What a function prints on a console of the given width."""

    def capture(function, *arguments, width=120):
        before, console.width = console.width, width
        try:
            with console.capture() as captured:
                function(*arguments)
        finally:
            console.width = before
        return captured.get()

    return capture


@pytest.fixture
def markup_labels():
    return [
        "<script>document.title='ran'</script>",
        "a|b *c* _d_ `e` [f](g) &amp;",
        r"$\frac{$ 50% #1 ~^ \input{x}",
        "=1+1",
        "[bold]日本語",
    ]


@pytest.fixture
def markup_runs(random, markup_labels):
    """Two models on data in which every string that a user controls holds markup."""
    task = Task(random, 150, markup_labels)
    task.texts = ["</td></table><img src=x onerror=\"document.title='ran'\"> {{ 7*7 }}"] * 150
    task.ids = [f"<u>{name}</u>" for name in task.ids]
    runs = [
        made_up_run(model, replace(task.answers(skill), groups=np.arange(150)), data="<u>data</u>")
        for model, skill in [("<u>one</u>", 3), ("two | $x_", 1)]
    ]
    return [replace(run, name="<u>run</u>") for run in runs]


@pytest.fixture
def reuters_runs(random):
    """Five splits on which drn beats ann, equals smo, loses to libsvm, and trains faster."""
    runs = []
    for seed in range(5):
        task = Task(random, 1500, TOPICS, multilabel=True)
        drn = task.answers(2)
        said = {"drn": drn, "ann": task.answers(1), "smo": drn, "libsvm": task.answers(3)}
        said["drn_ps"] = replace(drn, predicted=drn.scores > -1.5)  # more recall, less precision
        for model, answers in said.items():
            seconds = {"fit_seconds": (10 if model == "drn" else 20) + random.random()}
            runs.append(
                made_up_run(model, answers, seed, "reuters_top10", "holdout", {}, {}, seconds)
            )
    return runs
