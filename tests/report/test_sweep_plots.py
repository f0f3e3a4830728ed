import pytest

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.report import plot_sweeps
from pipeline.report.trends import find_trends


@pytest.fixture
def run(random):
    task = Task(random, 300, ["big", "ship", "wheat", "corn"])

    def make(model, key, value, seed=0, **options):
        settings = {key: value, "split.seed": str(seed)}
        return made_up_run(model, task.answers(), seed, settings=settings, **options)

    return make


def test_seeds_and_models_alone_make_no_plot(run, tmp_path):
    models = [("drn", "0.0"), ("drn_ps", "1.0"), ("other", "0.5")]
    runs = [run(m, "model.sampling_lambda", x, seed) for m, x in models for seed in range(2)]
    assert plot_sweeps(runs, tmp_path / "plots") == []
    assert not (tmp_path / "plots").exists()


def test_auto_is_a_level_and_points_share_their_seeds(run):
    runs = [run("bayes", "model.n_hidden", value) for value in ("16", "auto", "2")]
    runs.append(run("bayes", "model.n_hidden", "2", seed=1))
    runs.append(run("bayes", "model.n_hidden", "4", data="other"))
    [sweep] = find_trends(runs)
    [line] = sweep.lines
    assert list(line.points.items()) == [(2, [runs[2]]), (16, [runs[0]])]
    assert line.levels == {"auto": [runs[1]]}


def test_training_size_has_a_line_per_model_that_ends_at_the_whole_set(run):
    runs = [
        run(model, "split.train_size", size, metrics={"train_documents": documents})
        for model in ("bayes", "naive_bayes")
        for size, documents in [("50", 50), ("200", 200), ("None", 600)]
    ]
    [sweep] = find_trends(runs)
    assert sweep.title == "toy, official"
    assert {line.label: list(line.points) for line in sweep.lines} == {
        "bayes": [50, 200, 600],
        "naive_bayes": [50, 200, 600],
    }


def test_a_grid_gives_each_setting_a_line_per_value_of_the_other(random):
    task = Task(random, 50)
    runs = [
        made_up_run("m", task.answers(), settings={"model.a": a, "model.b": b})
        for a in "12"
        for b in "34"
    ]
    labels = {sweep.key: {line.label for line in sweep.lines} for sweep in find_trends(runs)}
    assert labels == {"model.a": {"m b=3", "m b=4"}, "model.b": {"m a=1", "m a=2"}}


@pytest.mark.slow
def test_sampling_also_plots_the_three_rarest_classes(run, tmp_path):
    models = [("drn", "0.0"), ("drn", "0.5"), ("drn_ps", "1.0")]
    runs = [run(m, "model.sampling_lambda", x, data="../$a_{$") for m, x in models]
    [sweep] = find_trends(runs)
    assert set(sweep.rare_classes) == {"ship", "wheat", "corn"}
    assert list(sweep.lines[0].points) == [0, 0.5, 1]
    paths = plot_sweeps(runs, tmp_path)
    assert len(paths) == 2 and set(paths) == set(tmp_path.iterdir())
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths)
