import io
import json
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest

from pipeline.commands import predict
from pipeline.corpora.document import BATCH_DOCUMENTS
from pipeline.corpora.files import limits, stream_documents
from pipeline.corpora.files.formats import source
from pipeline.errors import PipelineError


def streamed(path, **settings):
    return [(one.id, one.full_text) for one in stream_documents(path, **settings)]


def texts(path, **settings):
    return [text for _, text in streamed(path, **settings)]


def test_ids_order_and_empty_texts_are_kept(write):
    rows = [("b", "second thing"), ("a", ""), ("b", "second thing"), ("007", "last one")]
    assert streamed(write("a.csv", [("id", "text"), *rows])) == rows
    records = [{"id": name, "text": text or None} for name, text in rows]
    assert streamed(write("a.json", json.dumps(records))) == rows


@pytest.mark.parametrize("empty", ["", '""'])
def test_one_column_with_empty_cells_and_bare_commas(write, empty):
    path = write("a.csv", f'text\nwell, yes\n{empty}\n"no, never"\nso, so\n\n\n')
    assert streamed(path) == [("1", "well, yes"), ("2", ""), ("3", "no, never"), ("4", "so, so")]


@pytest.mark.parametrize("name", ["a.txt", "a", "a.csv"])
@pytest.mark.parametrize(
    "lines",
    [
        ["Hello, my card is lost", "Sorry, wrong number", "Thanks, it works now"],
        ["it costs 1,000 dollars", "", "a\u2028b and more", "[urgent] call me"],
        ["just the one document"],
        ["give me a refund", "my parcel is late again", "where is my order"],
    ],
)
def test_plain_lines(write, name, lines):
    assert texts(write(name, "\n".join(lines) + "\n")) == lines


def test_standard_input(monkeypatch):
    def given(content):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(content))))

    for encoding in ("utf-8-sig", "utf-16", "cp1252"):
        given("id,text\r\n\r\ncafé\x0cnoir\nthé".encode(encoding))
        assert streamed("-") == [("1", "id,text"), ("2", ""), ("3", "café\x0cnoir"), ("4", "thé")]
    given(b"plain words\n" * 2000 + b"un caf\xe9 noir\n")
    with pytest.raises(PipelineError, match=r"un caf. noir.*set encoding="):
        streamed("-")
    given(b"id,text\n7,some words\n")
    assert streamed("-", format="csv") == [("7", "some words")]


def test_the_training_columns_are_preferred(write):
    path = write("a.csv", [("asked", "answered"), ("where is it now", "it is on its way")])
    with pytest.raises(PipelineError, match=r"as in text=asked"):
        texts(path)
    assert texts(path, text_hint=["Answered"]) == ["it is on its way"]
    assert texts(path, text_hint=["Answered"], text="asked") == ["where is it now"]


def test_column_numbers_from_training_do_not_mislead(write, tickets):
    rows = [(text, f"id{number}") for number, (text, _) in enumerate(tickets)]
    assert streamed(write("a.csv", rows), text_hint=["2"]) == [row[::-1] for row in rows]


def test_a_malformed_row_is_reported_and_keeps_its_number(write, caplog):
    path = write("a.jsonl", '{"text": "one"}\n{"text": \n{}\n{"text": "four"}\n')
    assert streamed(path) == [("1", "one"), ("3", ""), ("4", "four")]
    assert "skipped line 2: malformed" in caplog.text


def test_a_header_alone_is_no_documents(write):
    assert streamed(write("a.csv", "id,text\n")) == streamed(write("a.json", "[]")) == []


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.parquet", "a.xlsx"])
def test_memory_stays_far_below_the_size_of_the_texts(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "SAMPLE_CHARACTERS", 50_000)
    monkeypatch.setattr(source, "CHUNK", 50_000)
    frame = pd.DataFrame(
        {"id": range(3000), "text": [f"{n} {'word ' * 1000}" for n in range(3000)]}
    )
    path = tmp_path / name
    if name == "a.jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        getattr(frame, f"to_{path.suffix[1:].replace('xlsx', 'excel')}")(path, index=False)
    tracemalloc.start()
    try:
        size = sum(len(one.text) for one in stream_documents(path))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert size > 15_000_000
    assert peak < size / 3


def test_an_empty_text_column_is_refused_before_anything_is_written(write, capsys):
    model = Path(__file__).parents[1] / "classifier/saved/v2/svm"
    rows = [("id", "text"), *((number, "") for number in range(BATCH_DOCUMENTS + 1))]
    with pytest.raises(PipelineError, match="'text' is empty in every row"):
        predict.main([f"run={model}", f"input={write('a.csv', rows)}", "text=text"])
    assert capsys.readouterr().out == ""
    assert texts(write("a.csv", [*rows[:3], (2, "at last")])) == ["", "", "at last"]
