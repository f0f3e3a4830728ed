import subprocess
import sys

import pytest
from rich.cells import cell_len

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.report import compare, print_comparisons
from pipeline.report.verdict import caveats, verdict


def test_the_verdict_names_the_leader_its_margin_and_its_equals(random):
    task = Task(random, 500)
    best = task.answers(3)
    runs = [made_up_run("poor", task.answers(1)), made_up_run("best", best)]
    runs.append(made_up_run("close", task.answers(2.8)))
    _, top, second = (100 * run.metrics["accuracy"] for run in runs)
    text = verdict(compare(runs)[0])
    assert text.startswith(
        f"best leads with accuracy {top:.2f}, {top - second:.2f} points ahead of close"
    )
    assert "It is significantly better than poor. It can't be told apart from close. If" in text
    assert "a ties for the lead" in verdict(compare([made_up_run(m, best) for m in "ab"])[0])


def test_a_lead_that_comes_from_an_easier_split_is_exposed(random):
    hard, easy = Task(random, 500), Task(random, 500)
    runs = [made_up_run("lucky", hard.answers(1)), made_up_run("lucky", easy.answers(9))]
    runs.append(made_up_run("steady", hard.answers(1.5)))
    runs.append(made_up_run("apart", Task(random, 500).answers(0)))
    [comparison] = compare(runs)
    assert "it is significantly worse than steady" in verdict(comparison)
    assert "shares no split with apart" in verdict(comparison)
    assert "Fewer than 2 runs: steady (1) and apart (1)." in caveats(comparison)


@pytest.mark.parametrize(
    ("models", "classes", "seeds", "width"), [(15, 4, 2, 80), (3, 90, 1, 80), (7, 10, 3, 120)]
)
def test_every_figure_is_printed_whole_within_the_width(
    random, printed, models, classes, seeds, width
):
    names = [f"topic-{k}" for k in range(classes)]
    tasks = [Task(random, 400, names) for _ in range(seeds)]
    runs = [
        made_up_run("naive_bayes", task.answers(4), settings={"features.max_features": f"{m}000"})
        for m in range(models)
        for task in tasks
    ]
    [comparison] = compare(runs)
    text = printed(print_comparisons, [comparison], width=width)
    tables = text[: text.index("Tested at")]
    assert max(map(cell_len, tables.splitlines())) <= width
    shown = [name for name in names if name in tables.split()]
    assert len(shown) == min(classes, 12)
    for entry in comparison.entries[:7]:
        mean, sd, low, high = (100 * value for value in entry.metrics[f"f1/{shown[0]}"])
        cell = f"{mean:.1f} ±{sd:.1f} ({low:.1f}–{high:.1f})" if seeds > 1 else f"{mean:.2f}"
        assert cell in tables


def test_labels_are_printed_as_they_are_but_for_control_characters(random, printed):
    task = Task(random, 50, ["[bold]x", "red\x1b[31m\nline"])
    text = printed(print_comparisons, compare([made_up_run("a", task.answers())]))
    assert "[bold]x" in text
    assert "red\ufffd[31m line" in text


@pytest.mark.slow
def test_importing_the_package_loads_no_heavy_library():
    heavy = "{'matplotlib', 'jinja2', 'mlflow', 'sklearn', 'scipy.stats'}"
    code = f"import sys, pipeline.report; print(sorted({heavy} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
