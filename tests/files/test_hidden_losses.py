"""Rows that must not vanish, cells that must not crash, and files refused before they are held."""

import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pipeline
from pipeline.corpora.files import limits, read_files
from tests.support import tickets

ROWS = [
    {"id": f"t{k}", "text": text, "label": label}
    for k, (text, (label,)) in enumerate(tickets(1500))
]


def write(path, rows, columns, separator=","):
    lines = [columns, *([row[name] for name in columns] for row in rows)]
    path.write_text("".join(separator.join(line) + "\n" for line in lines))
    return path


@pytest.mark.parametrize("columns", [["id", "text", "label"], ["label", "text"], ["text", "label"]])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(("first", "last"), [(1200, 1260), (40, 41), (0, 30)])
def test_two_stray_quotes_swallow_no_rows(tmp_path, columns, separator, first, last):
    rows = [dict(row) for row in ROWS]
    rows[first]["text"] = '"' + rows[first]["text"]
    rows[last]["text"] += ' 12"'
    path = write(tmp_path / "a.csv", rows, columns, separator)
    if separator == "\t":
        assert [one.text for one in read_files(path).documents] == [row["text"] for row in rows]
    else:
        with pytest.raises(pipeline.PipelineError, match=f"quote in the row on line {first + 2} "):
            read_files(path)


@pytest.mark.parametrize("columns", [["label", "text"], ["text", "label"]])
def test_a_text_of_several_lines_with_commas_stays_one(tmp_path, columns):
    letters = ["Hello, Bob\nthanks", "Hello\nthanks, Al", "\n".join(f"{k}, {k}" for k in range(9))]
    rows = [*ROWS[:50], *({"text": text, "label": "login"} for text in letters)]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
    corpus = read_files(tmp_path / "a.csv")
    assert [document.text for document in corpus.documents] == [row["text"] for row in rows]
    assert "look like rows, so check for stray quotes: 1" in "".join(corpus.notes)


@pytest.mark.parametrize(
    "kind", [pa.timestamp("s"), pa.timestamp("us", "No/Where"), pa.date64(), pa.duration("s")]
)
def test_a_time_that_python_cannot_hold_spoils_nothing(tmp_path, kind):
    times = pa.array([86_400_000 * 10**7] * 29 + [None]).cast(kind)
    table = pa.Table.from_pylist(ROWS[:30]).append_column("when", times)
    table = table.append_column("meta", pa.StructArray.from_arrays([times], ["seen"]))
    pq.write_table(table, tmp_path / "a.parquet")
    documents = read_files(tmp_path / "a.parquet").documents
    assert [document.text for document in documents] == [row["text"] for row in ROWS[:30]]


@pytest.mark.parametrize("name", ["quoted.csv", "stray.tsv", "a.jsonl", "a.json"])
def test_too_many_rows_are_counted_before_any_is_held(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_ROWS", 1400)
    monkeypatch.setattr("pipeline.corpora.files.formats.detection.load_rows", None)
    body = "a text,billing\n" * 1500
    content = {
        "quoted.csv": f'text,label\n"a, b",login\n{body}',
        "stray.tsv": f'text,label\n"a,login\n{body}'.replace(",", "\t"),
        "a.jsonl": "\n".join(map(json.dumps, ROWS)),
        "a.json": json.dumps(ROWS),
    }
    (tmp_path / name).write_text(content[name])
    with pytest.raises(pipeline.PipelineError, match="1,400 rows"):
        read_files(tmp_path / name)


def test_lines_within_texts_are_no_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 30)
    (tmp_path / "a.csv").write_text("text,label\n" + '"a\nb c",x\n"d\ne f",y\n' * 12)
    assert len(read_files(tmp_path / "a.csv").documents) == 24


def test_a_huge_file_is_refused_before_it_is_hashed(project, monkeypatch):
    monkeypatch.setattr("pipeline.stages.runner.files_digest", None)
    with (project / "huge.csv").open("wb") as file:
        file.truncate(3 * 1024**3)
    with pytest.raises(pipeline.PipelineError, match=r"huge\.csv: past the limit"):
        pipeline.run("data=files", "data.path=huge.csv", "model=majority")
    (project / "huge.csv").unlink()
