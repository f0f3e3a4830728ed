import csv
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from mlflow import MlflowClient
from sklearn.metrics import f1_score, precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

import pipeline
from pipeline.__main__ import main
from pipeline.evaluation.metrics import metric_name
from tests.support import BAYES, SMALL_NETWORK, artifacts, tickets, tracked, write_tickets


@pytest.fixture(scope="module")
def swept(new_project, drawing):
    with chdir(folder := new_project()), drawing():
        table = pipeline.run("model=drn,ann,bayes", *SMALL_NETWORK, data="demo")
        return folder, table


def scores(run):
    return pd.read_parquet(artifacts(run) / "predictions.parquet")


def test_logged_metrics_equal_scikit_learn_on_the_saved_predictions(swept):
    folder, table = swept
    for run, row in zip(tracked(folder), table.itertuples(), strict=True):
        saved, logged = scores(run), run.data.metrics
        binarizer = MultiLabelBinarizer().fit(saved["true"])
        pair = binarizer.transform(saved["true"]), binarizer.transform(saved["predicted"])
        assert logged["micro_f1"] == row.micro_f1 == pytest.approx(f1_score(*pair, average="micro"))
        per_class = precision_recall_fscore_support(*pair, zero_division=0)
        for kind, values in zip(("precision", "recall", "f1", "support"), per_class, strict=True):
            assert [logged[f"{kind}/{name}"] for name in binarizer.classes_] == pytest.approx(
                values
            )


def test_what_a_run_logs(swept):
    run = tracked(swept[0])[0]
    plain = {"model": "drn", "data": "demo", "split": "holdout", "seed": "0"}
    assert run.data.params.items() >= (plain | {"model.max_epochs": "4"}).items()
    assert run.data.metrics.keys() >= {"fit_seconds", "sgd_steps", "majority_micro_f1"}
    assert run.data.metrics["train_documents"] + run.data.metrics["test_documents"] == 400
    assert run.data.tags.keys() >= {"commit", "data_digest", "split_digest", "version/numpy"}
    for name in ("config.yaml", "model/MLmodel", "figures/learning_curves.png"):
        assert (artifacts(run) / name).stat().st_size
    with (artifacts(run) / "predictions.csv").open() as file:
        rows = list(csv.reader(file))
    assert rows[0] == ["id", "true", "predicted", "right", "score", "text"]
    assert [row[2] for row in rows[1:]] == ["|".join(row) for row in scores(run)["predicted"]]
    client = MlflowClient(f"sqlite:///{swept[0]}/mlflow.db")
    assert len(client.get_metric_history(run.info.run_id, "validation_loss/energy")) > 1


def test_a_sweep_prepares_once_and_keeps_one_copy_of_each_model(swept):
    made = [
        len(list(swept[0].glob(f"outputs/cache/{stage}/[!.]*"))) for stage in ("tokenize", "tfidf")
    ]
    assert made == [1, 2]
    assert not list(swept[0].glob("outputs/runs/**/*.safetensors"))
    assert len({run.data.tags["split_digest"] for run in tracked(swept[0])}) == 1


def test_the_seed_decides_the_result_and_the_cores_do_not(swept, project):
    pipeline.run(*SMALL_NETWORK, data="demo", n_jobs=2)  # the first had one
    pipeline.run(*SMALL_NETWORK, "split.seed=0", data="demo", seed=1)
    first, (same, other) = scores(tracked(swept[0])[0]), map(scores, tracked())
    pd.testing.assert_frame_equal(first, same, check_exact=True)
    assert first["id"].equals(other["id"])
    assert not first["score/energy"].equals(other["score/energy"])


def test_pruning_spares_the_runs_and_the_folder_can_move(project, capsys, monkeypatch):
    pipeline.run(*BAYES, data="demo")
    (foreign := project / "outputs/runs/tensorboard").mkdir()
    main(["cache", "prune=true"])
    assert foreign.exists()
    assert not [
        file for file in project.glob("outputs/**/*.*") if file.suffix != ".lock" and file.is_file()
    ]
    monkeypatch.chdir(project.rename(project.with_name("moved")))
    assert pipeline.load_model().predict("oil barrel refinery") == [["energy"]]
    pipeline.run(data="demo", model="majority")
    assert not project.exists()
    assert all((artifacts(run) / "model").exists() for run in tracked())


def test_a_run_that_lost_its_files_is_run_again(project):
    first = pipeline.run(data="demo", model="majority").run_id[0]
    shutil.rmtree(project / "mlruns")
    assert pipeline.run(data="demo", model="majority", resume=True).run_id[0] != first


def test_folds_get_a_summary_run_and_a_report(project, capsys):
    table = pipeline.run(
        *BAYES, "model=naive_bayes,j48", "split=kfold", "split.folds=3", data="demo"
    )
    assert "Verdict: naive_bayes leads" in capsys.readouterr().out
    assert not any((artifacts(run) / "model").exists() for run in tracked())
    for summary in tracked(kind="summary"):
        values = table[table.model == summary.data.params["model"]].micro_f1
        logged = summary.data.metrics
        assert (logged["micro_f1"], logged["micro_f1_sd"]) == pytest.approx(
            (values.mean(), values.std())
        )
        assert logged["f1_low/energy"] <= logged["f1/energy"] <= logged["f1_high/energy"]
    assert len(tracked(kind="summary")) == 2

    pipeline.run(data="demo", model="majority")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pipeline.tracking.store.PAGE_SIZE", 2)
        for options, count in (([], 1), (["sweep=all"], 7), (["model=j48"], 3)):
            main(["report", *options])
            assert f"from {count} runs" in capsys.readouterr().err


def test_awkward_labels_keep_their_names(project, capsys, drawing):
    names = {"billing": "R&D $x$", "login": "खेल", "shipping": "_C++"}
    rows = [(text, [names[label]]) for text, (label,) in tickets()]
    write_tickets("train.csv", [*rows, ("lonely words", ["rare"]), ("the", ["खेल"])])
    write_tickets("test.csv", [*rows[:30], ("invoice again", ["novel"])])
    with drawing():
        pipeline.run(
            "data.path=train.csv", "data.test_path=test.csv", data="files", model="naive_bayes"
        )
    (run,), said = tracked(), capsys.readouterr()
    assert run.data.metrics[f"f1/{metric_name('खेल')}"] == 1
    assert (run.data.metrics["recall/novel"], run.data.metrics["accuracy"]) == (0, 30 / 31)
    assert np.isnan(scores(run)["score/novel"]).all()
    assert (artifacts(run) / "figures/confusion_matrix.png").exists()
    assert "counted as missed: novel" in said.err
    assert "no test documents: rare" in said.err
    assert "R&D $x$" in said.out
    assert "Majority-class baseline" in said.out


def test_editing_the_file_spoils_the_cache(project):
    sizes = []
    for count in (60, 90):
        write_tickets("tickets.csv", tickets(count))
        table = pipeline.run("data.path=tickets.csv", data="files", model="majority", resume=True)
        sizes.append(table.train_documents[0] + table.test_documents[0])
    assert sizes == [60, 90]


def test_shapes_pass_through_the_same_stages(project, drawing):
    with drawing():
        table = pipeline.run(data="xor", model=["gaussian_nb", "gaussian_bayes"])
    assert table.accuracy[0] < 0.7 < 0.985 < table.accuracy[1]
    assert (artifacts(tracked()[1]) / "figures/decision_boundary.png").exists()
    assert len(pipeline.load_model().predict([[0.5, 0.5], [0.5, -0.5]])) == 2


def test_the_main_job_on_real_reuters(mirror, project, monkeypatch):
    """Bayes as shipped. The networks are narrow, to be quick; the docs have their full figures."""
    monkeypatch.delenv("LOKY_MAX_CPU_COUNT")
    table = pipeline.run("model=drn,bayes", "model.hidden=[64,64,64]")
    assert table.micro_f1[0] >= 0.94
    assert table.micro_f1[1] >= 0.895
    assert table.filter(like="f1/").iloc[0].min() >= 0.7


def test_a_test_file_cannot_make_the_task_multi_label(project):
    write_tickets("train.csv", tickets())
    write_tickets("test.csv", tickets(30, multilabel=True))
    with pytest.raises(pipeline.PipelineError, match="Every training document has one label"):
        pipeline.run("data.path=train.csv", "data.test_path=test.csv", data="files")
