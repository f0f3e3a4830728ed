import gzip
import json
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from pipeline.corpora.files import limits, read_files, stream_documents
from pipeline.errors import PipelineError

WEKA_EXAMPLES = Path("/usr/share/doc/weka/examples")


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("to_csv", {}),
        ("to_excel", {}),
        ("to_parquet", {}),
        ("to_json", {"orient": "records", "lines": True}),
        ("to_json", {"orient": "records", "indent": 2}),
        *[("to_json", {"orient": o}) for o in ("columns", "index", "split", "table", "values")],
    ],
)
def test_what_pandas_writes(tmp_path, write, read, tickets, method, options, packed):
    path = tmp_path / ("a.xlsx" if method == "to_excel" else "a")
    getattr(pd.DataFrame(tickets, columns=["text", "label"]), method)(path, **options)
    assert read(write("a.gz", gzip.compress(path.read_bytes())) if packed else path) == tickets


def test_records_within_an_object_or_printed_one_after_another(write, read, tickets):
    records = [{"text": text, "label": label, "n": -1.5e10, "ok": True} for text, label in tickets]
    content = json.dumps({"version": 1234.5, "rows": records, "names": ["a"]}, indent=1)
    assert read(write("a.json", content)) == tickets
    assert read(write("a.json", "".join(json.dumps(one, indent=1) for one in records))) == tickets


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_JSON_BRACKETS"])
def test_json_is_limited_even_to_label_and_json_lines_are_not(write, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 2)
    records = [{"text": "a b", "test": [1]}] * 3
    with pytest.raises(PipelineError, match=r"limit of 2 .*Save it as JSON Lines"):
        list(stream_documents(write("a.json", json.dumps(records))))
    assert len(list(stream_documents(write("a.json", json_lines(records))))) == 3


def test_json_values_are_kept_as_typed(write, read):
    content = '[{"text": "a \\ud83d", "label": 1.0}, {"text": null, "label": 1}, {"label": NaN}]'
    assert read(write("a.json", content)) == [("a ?", "1.0"), ("", "1")]


@pytest.mark.parametrize("end", ['{"text": "cut', "]"])
def test_broken_json_names_its_line(write, end):
    with pytest.raises(PipelineError, match=r"invalid JSON on line (3|2 \(Illegal trailing)"):
        read_files(write("a.json", '[\n{"text": "a", "label": "b"},\n' + end))


@pytest.mark.parametrize(("text", "label"), [("text", "label"), ("data", "labels")])
def test_doccano(write, read, notes, text, label):
    lists = [["a", "b"], [], ["b, c"]]
    records = [
        {"id": n, text: f"line\u2028{n}", label: labels, "Comments": []}
        for n, labels in enumerate(lists)
    ]
    path = write("all.jsonl", json_lines(records) + "\n{broken\n")
    unread = {"empty_labels": "unlabelled"}
    assert read(path, **unread) == [("line\u20280", "a", "b"), ("line\u20282", "b, c")]
    assert "4 rows read = 2 left out + 2 used" in notes(path, **unread)
    assert "malformed: 1 (line 5)" in notes(path, **unread)


def test_spans_are_not_labels(write):
    path = write("a.jsonl", json_lines([{"text": "Paris is far", "label": [[0, 5, "LOC"]]}] * 2))
    with pytest.raises(PipelineError, match="holds spans"):
        read_files(path)


def test_label_studio(write, read, notes):
    def answer(*choices, **extra):
        return {"result": [{"from_name": "topic", "value": {"choices": choices}}], **extra}

    annotations = [
        [answer("a", "b")],
        [answer("a", was_cancelled=True), answer("b")],
        [answer("a", was_cancelled=True)],
        [],
        [answer("a"), answer("b")],
        [answer("a"), answer("b"), answer("a")],
        [answer("a"), answer("b", ground_truth=True)],
    ]
    tasks = [
        {"id": n, "data": {"text": f"t{n}", "label": "old"}, "annotations": done}
        | {"predictions": [answer("machine")]}
        for n, done in enumerate(annotations)
    ]
    path = write("a.json", json.dumps(tasks))
    expected = [("t0", "a", "b"), ("t1", "b"), ("t5", "a"), ("t6", "b")]
    assert read(path) == read(path, label="topic") == expected
    assert "annotators disagree: 1 (record 5)" in notes(path)


def test_label_studio_suggestions_alone_are_no_labels(write):
    tasks = [{"data": {"text": "a b", "label": name}, "annotations": []} for name in "abab"]
    assert read_files(write("a.json", json.dumps(tasks))).classes == ["a", "b"]


def test_parquet_lists_and_missing_values(tmp_path, read):
    frame = pd.DataFrame({"text": ["one", None, "three"], "labels": [[1, 2], [2], None]})
    frame.to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == [("one", "1", "2"), ("", "2")]


@pytest.mark.parametrize("zeros", [{}, {"a": 0, "b": 0}], ids=["sparse", "dense"])
def test_a_parquet_map_of_flags_gives_labels(tmp_path, read, tickets, zeros):
    labels = ["a", "b", "ab"] * 4
    maps = [zeros | dict.fromkeys(names, 1) for names in labels]
    column = pa.array(maps, pa.map_(pa.string(), pa.int8()))
    texts = [text for text, _ in tickets]
    pq.write_table(pa.table({"text": texts, "label": column}), tmp_path / "a.parquet")
    expected = [(text, *names) for text, names in zip(texts, labels, strict=True)]
    assert read(tmp_path / "a.parquet") == read(tmp_path / "a.parquet", label="label") == expected


def test_a_parquet_map_of_scores_is_no_label(tmp_path, tickets):
    maps = pa.array([{"a": 0.9, "b": 0.1}, {"a": 0.2}] * 6, pa.map_(pa.string(), pa.float64()))
    table = pa.table({"text": [text for text, _ in tickets], "label": maps})
    pq.write_table(table, tmp_path / "a.parquet")
    with pytest.raises(PipelineError, match="holds spans"):
        read_files(tmp_path / "a.parquet")


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        for title, rows in sheets.items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return workbook


def test_the_sheet_with_the_table_is_found(workbook, read, tickets):
    rows = [["Tickets"], [], [None, "text", "label"], *[[None, *row] for row in tickets]]
    assert read(workbook(notes=[["About"], ["Made in May"]], tickets=rows)) == tickets


def test_two_sheets_of_data_need_the_setting(workbook, read, tickets):
    path = workbook(may=[("text", "label"), *tickets[:6]], june=[("text", "label"), *tickets[6:]])
    with pytest.raises(PipelineError, match=r"may, june\. Set data\.sheet="):
        read_files(path)
    assert read(path, sheet="June") == read(path, sheet=3) == tickets[6:]


def test_cells_are_read_as_shown(workbook, read):
    path = workbook(a=[("text", "label"), ("one_x000D_\ntwo", 7), ("b", 2.0), ("c", "#N/A")])
    book = openpyxl.load_workbook(path)
    book["a"]["B2"].number_format = "000"
    book.save(path)
    assert read(path) == [("one\ntwo", "007"), ("b", "2")]


def test_an_emoji_escaped_as_two_halves(workbook, write, read):
    rows = [("fine 😀", "a"), ("cut ?", "b")]
    escaped = [("fine _xD83D__xDE00_", "a"), ("cut _xD83D_", "b")]
    assert read(workbook(a=[("text", "label"), *escaped])) == rows
    head = "@relation r\n@attribute text string\n@attribute class {a,b}\n@data\n"
    assert read(write("a.arff", head + "'fine \\ud83d\\ude00',a\n'cut \\ud83d',b\n")) == rows


def test_shared_strings_with_styled_runs_and_a_wrong_declared_size(workbook, tmp_path, read):
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    strings = ["<t>text</t>", "<t>label</t>", "<r><t>bo</t></r><r><t>ld é</t></r>", "<t>a</t>"]
    strings += ['<t>東京</t><rPh sb="0" eb="2"><t>トウキョウ</t></rPh>', "<t>b</t>"]
    cells = [f'<c t="s"><v>{index}</v></c>' for index in range(6)]
    rows = "".join(f"<row>{cells[at]}{cells[at + 1]}</row>" for at in (0, 2, 4))
    with zipfile.ZipFile(workbook()) as empty:
        parts = {name: empty.read(name).decode() for name in empty.namelist()}
    kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
    entry = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{kind}"/></Types>'
    parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", entry)
    parts["xl/sharedStrings.xml"] = f"<sst {space}><si>{'</si><si>'.join(strings)}</si></sst>"
    parts["xl/worksheets/sheet1.xml"] = (
        f'<worksheet {space}><dimension ref="A1"/><sheetData>{rows}</sheetData></worksheet>'
    )
    with zipfile.ZipFile(tmp_path / "b.xlsx", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    assert read(tmp_path / "b.xlsx") == [("bold é", "a"), ("東京", "b")]


def test_fasttext(write, read, notes):
    path = write("a.train", "__label__a __label__b one, two\n\nthree\x0cfour __label__b\nbare\n")
    assert read(path) == [("one, two", "a", "b"), ("three\x0cfour", "b")]
    assert "without a label: 1 (line 4)" in notes(path)


def test_arff(write, read, notes):
    content = r"""% A comment
        @RELATION news
        @attribute 'the text' string
        @attribute @@class@@ {first,'second, too'}
        @data
        'It\'s 100% a\nback\\slash', first
        "double quoted",'second, too' % a remark
        'not labelled',?
        'never closed,first
        {0 'sparse row'}
        {0 weighted, 1 'second, too'}, {0.5}
    """
    path = write("a.arff", content)
    assert read(path) == [
        ("It's 100% a\nback\\slash", "first"),
        ("double quoted", "second, too"),
        ("sparse row", "first"),
        ("weighted", "second, too"),
    ]
    assert "malformed: 1 (line 9)" in notes(path)


@pytest.mark.skipif(not WEKA_EXAMPLES.exists(), reason="needs the examples of Debian's weka")
def test_wekas_own_files():
    train, test = (WEKA_EXAMPLES / f"ReutersCorn-{side}.arff" for side in ("train", "test"))
    corpus = read_files(train, test)
    # As java weka.core.Instances and weka.classifiers.rules.ZeroR count them.
    assert Counter((one.side, *one.labels) for one in corpus.documents) == {
        ("train", "0"): 1509,
        ("train", "1"): 45,
        ("test", "0"): 580,
        ("test", "1"): 24,
    }
    assert "between the\nU.S. And Japan has raised fears among many of Asia's" in (
        corpus.documents[1554].text
    )
    with pytest.raises(PipelineError, match="no string attribute"):
        read_files(WEKA_EXAMPLES / "iris.arff")
