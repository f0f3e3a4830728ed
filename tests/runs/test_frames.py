import re

import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.__main__ import main
from pipeline.corpora.files import read_files
from pipeline.corpora.frames import save_frame
from pipeline.stages.restore import spec_of
from pipeline.tracking.choosing import find_run
from pipeline.tracking.reading import existing_store
from tests.support import artifacts, tickets, tracked, write_tickets


def frame(count, seed=0):
    rows = [(text, label) for text, (label,) in tickets(count, seed=seed)]
    return pd.DataFrame(rows, [f"t{k}" for k in range(count)], ["text", "label"])


def test_only_prune_all_removes_a_frame(tmp_path, capsys):
    saved = save_frame(frame(9), tmp_path)
    (foreign := saved.with_name("mine.parquet")).touch()
    main(["cache", "prune=true", f"output_dir={tmp_path}"])
    assert re.search(r"DataFrames.* 1 .*prune=all", capsys.readouterr().out)
    main(["cache", "prune=all", f"output_dir={tmp_path}"])
    assert "To ship a run on a DataFrame" in capsys.readouterr().out
    assert list(saved.parent.iterdir()) == [foreign]


def test_a_frame_gives_what_its_file_gives(project):
    write_tickets("tickets.csv", tickets(90))
    pipeline.run(data=frame(90), model="svm", output_dir="elsewhere")
    pipeline.run("data.path=tickets.csv", data="files", model="svm")
    said = (pd.read_parquet(artifacts(run) / "predictions.parquet") for run in tracked())
    pd.testing.assert_frame_equal(*said)
    assert tracked()[0].data.params["data.name"] == "DataFrame"
    assert len(list(project.glob("elsewhere/frames/*.parquet"))) == 1
    assert spec_of(find_run(existing_store(), tracked()[0].info.run_id)).output_dir == (
        project / "elsewhere"
    )

    table = pipeline.run(data=frame(90), test=frame(20, seed=1), model="svm")
    assert (table.split[0], table.test_documents[0]) == ("official", 20)


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        ([1, 2, np.nan, 1], [("1",), ("2",), ("1",)]),
        ([1, "b", None, 1], [("1",), ("b",), ("1",)]),
        (pd.Categorical(["a", "b", None, "a"]), [("a",), ("b",), ("a",)]),
        ([["a", "b"], "b", None, ("a",)], [("a", "b"), ("b",), ("a",)]),
        (["ab", ["ab", "cd"], None, ["cd"]], [("ab",), ("ab", "cd"), ("cd",)]),
        ([["ab", "cd"], "cd", None, ["ab"]], [("ab", "cd"), ("cd",), ("ab",)]),
    ],
)
def test_cells_of_any_kind(cells, labels, tmp_path):
    given = pd.DataFrame(
        {"text": ["one a", "two b", "three c", "four d"], "label": cells, 7: object()}
    )
    assert [one.labels for one in read_files(save_frame(given, tmp_path)).documents] == labels


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ([frame(3)], {}, "data=frame"),
        ([], {"model": frame(3)}, "Only data, test and"),
        ([], {"data": frame(0)}, "is empty"),
        ([], {"data": frame(3)[["text", "text"]]}, "same name"),
    ],
)
def test_mistakes(project, arguments, settings, message):
    with pytest.raises(pipeline.PipelineError, match=message):
        pipeline.run(*arguments, **settings)
