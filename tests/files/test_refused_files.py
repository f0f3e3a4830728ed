import bz2
import gzip
import inspect
import random
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import yaml

from pipeline.corpora.files import limits, read_files, stream_documents
from pipeline.errors import PipelineError

TABLE = "text,label\none text,a\nanother text,b\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "no documents"),
        (b"text,label\n", "no documents"),
        (b"text,label\none text,\nanother text,\n", "no row has a label"),
        (b"text,label\none text,a\nanother text,A\n", "nothing to learn"),
        (b"text,label\n,a\n,b\n", "every text"),
        (b"id,text\n1,one text\n2,another text\n", "no column holds labels"),
        (b"x,y,label\n1,2,a\n3,4,b\n", "no column holds text"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as xlsx"),
        (b"PK\x03\x04 cut short", "not a readable xlsx"),
        (b"PAR1\x15 cut short", "not a readable Parquet"),
        (bz2.compress(b"text"), "Unpack it"),
        (gzip.compress(TABLE.encode(), mtime=0)[:-9], "damaged"),
        (random.Random(0).randbytes(5000), "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unusable_files(write, content, message):
    with pytest.raises(PipelineError, match=rf"a\.csv: .*{message}"):
        read_files(write("a.csv", content))


def test_missing_paths(tmp_path):
    with pytest.raises(PipelineError, match=r"Set data\.path="):
        read_files(None)
    with pytest.raises(PipelineError, match="no such file"):
        read_files(tmp_path / "a.csv")


@pytest.mark.parametrize(
    ("name", "value"),
    [("format", "xml"), ("encoding", "hex"), ("separator", "::"), ("header", 0), ("id", 9)],
)
def test_wrong_settings(write, name, value):
    with pytest.raises(PipelineError, match=rf"data\.{name}={value}"):
        read_files(write("a.csv", TABLE), **{name: value})


def test_the_config_lists_every_setting():
    config = yaml.safe_load((Path(__file__).parents[2] / "conf/data/files.yaml").read_text())
    assert {*config, "classes"} == {"_target_", *inspect.signature(read_files).parameters}


@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
@pytest.mark.parametrize("depth", [60, 100_000])
def test_deep_nesting(write, name, depth):
    with pytest.raises(PipelineError, match="levels of nesting"):
        read_files(write(name, '{"text": "a", "label": ' + "[" * depth + "]" * depth + "}"))


@pytest.mark.parametrize("reader", [read_files, lambda path: list(stream_documents(path))])
def test_files_that_unpack_without_end(tmp_path, write, monkeypatch, reader):
    monkeypatch.setattr(limits, "EXPANSION_CHECKED_FROM", 1_000_000)
    filler = b"a" * 5_000_000
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", filler)
    for path in (tmp_path / "a.xlsx", write("a.gz", gzip.compress(filler))):
        with pytest.raises(PipelineError, match="500 times its packed size"):
            reader(path)


@pytest.mark.parametrize(
    "limit", ["MAX_BYTES", "MAX_ROWS", "MAX_LINES", "MAX_FIELD", "MAX_COLUMNS"]
)
def test_size_limits(write, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(PipelineError, match="past the limit of 1 "):
        read_files(write("a.csv", TABLE))


@pytest.mark.parametrize("method", ["to_csv", "to_json", "to_parquet", "to_excel"])
def test_damage_never_ends_in_a_traceback(tmp_path, write, tickets, method):
    getattr(pd.DataFrame(tickets, columns=["text", "label"]), method)(tmp_path / "a.xlsx")
    chance, outcomes = random.Random(0), set()
    for _ in range(60):
        content = bytearray((tmp_path / "a.xlsx").read_bytes())
        start = chance.randrange(len(content))
        content[start : start + chance.choice([1, 5, 10_000])] = chance.randbytes(1)
        try:
            outcomes.add(type(read_files(write("b", bytes(content)))).__name__)
        except PipelineError:
            outcomes.add("refused")
    assert "refused" in outcomes
