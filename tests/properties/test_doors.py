"""Every door gives the same answers: `predict`, Python, MLflow's pyfunc and its server."""

import csv
import io
import json
import random
import sys
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient
from mlflow.pyfunc import scoring_server

import pipeline
from pipeline.__main__ import main
from pipeline.classifier.recall import RecallTarget
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.document import Document
from pipeline.corpora.files import read_checking_file, stream_documents
from pipeline.persistence.storage import load_classifier, save_classifier
from pipeline.tracking.model import write_mlflow_model
from tests.classifier.families import fit_tiny
from tests.documents import CLASSES, fit_documents, noisy_tickets, with_cells
from tests.encoders.tiny import settings_for, write_encoder
from tests.support import FILLER, KEYWORD, shell

pytestmark = pytest.mark.filterwarnings("ignore:The input")


def svm_with_characters(_):
    return fit_tiny("svm", False, "tokenizer.terms=both", "model.C=1.0")


def embed_with_fading_windows(folder):
    pytest.importorskip("sentence_transformers")
    reading = ["model.max_tokens=8", "model.windows=4", "model.fade=true"]
    return fit_tiny(
        "embed", False, *settings_for("embed", write_encoder(folder / "encoder")), *reading
    )


def with_columns(model, *overrides):
    def fitted(_):
        documents = with_cells(noisy_tickets(200, noise=0.4))
        amounts = (f"{40 * CLASSES.index(*it.labels) + k % 50},5" for k, it in enumerate(documents))
        documents = [replace(it, cells=(it.cells[0], next(amounts))) for it in documents]
        return fit_documents(model, documents, *overrides)

    return fitted


def for_recall(_):
    model = load_classifier(TESTS / "production/saved/v2/single")
    return replace(model, abstention=None, recall=RecallTarget("login", 0.9, 0.05))


def deferring_with_parents(_):
    model = load_classifier(TESTS / "production/saved/v2/several")
    listed = ClassList(model.classes, parents={"billing": "=orders", "shipping": "=orders"})
    abstention = replace(model.abstention, precision=None, defer_to="comment")
    return replace(model, class_list=listed, abstention=abstention)


TESTS = Path(__file__).parents[1]
MODELS = {
    "svm": ("classifier/saved/v2/svm", ["Subject", "Body"]),
    "svm with characters": (svm_with_characters, ["Subject", "Body"]),
    "embed with fading windows": (embed_with_fading_windows, ["Subject", "Body"]),
    "drn": ("classifier/saved/v2/drn", ["text"]),
    "stack": ("classifier/saved/v2/stack", ["Betreff (kurz)", "data.body"]),
    "bayes of 0.1.0": ("classifier/saved/v1/bayes", ["message"]),
    "abstaining": ("production/saved/v2/single", ["title", "text"]),
    "abstaining, several labels": ("production/saved/v2/several", ["Body"]),
    "for recall": (for_recall, ["text"]),
    "svm with columns": (with_columns("svm", "tokenizer.terms=both"), ["Subject", "Body"]),
    "stack with columns": (with_columns("stack", "model.folds=2"), ["Body"]),
    "deferring, with parents": (deferring_with_parents, ["Body"]),
}
ODD_CELLS = [None, "", "  ", 404, 1.5, "NA", "007", "null", ' a "parcel", late\n', "\n=invoice"]
SPELLINGS = [  # a channel and an amount, as they are sent and in their plain form
    (("desk 01", "12,5"), ("desk 01", "12.5")),
    ((" DESK 02", 70), ("desk 02", "70")),
    (("desk 03", 111.25), ("desk 03", "111.25")),
    ((None, "€1.234,50"), ("", "1234.5")),
    (("fax", None), ("unseen", "")),
]
CSV = {"Content-Type": "text/csv"}
REFUSALS = (pipeline.PipelineError, mlflow.MlflowException)


class Doors:
    """Each method takes a list of records to one door, and gives a table of answers."""

    def __init__(self, saved, columns, folder):
        trained = saved(folder) if callable(saved) else load_classifier(TESTS / saved)
        classifier = replace(trained, text_columns=columns)
        tokenizer = replace(classifier.tokenizer, digits=True, title_weight=3)
        save_classifier(replace(classifier, tokenizer=tokenizer), folder / "saved")
        write_mlflow_model(folder / "saved", folder / "model", "0" * 32)
        self.columns, self.folder = columns, folder
        self.model = pipeline.load_model(folder / "model")
        self.logged = mlflow.pyfunc.load_model(folder / "model")
        self.client = TestClient(scoring_server.init(self.logged))

    def all(self):
        return {
            "predict, CSV": lambda records: self.command(self.saved(records, "csv")),
            "predict, JSON": lambda records: self.command(self.saved(records, "json")),
            "records": self.model.answers,
            "frame": lambda records: self.model.answers(frame(records)),
            "columns": lambda records: self.model.answers(frame(records).to_dict("list")),
            "pyfunc": lambda records: self.logged.predict(frame(records)),
            "inputs": lambda records: self.post(json={"inputs": records}),
            "dataframe_records": lambda records: self.post(json={"dataframe_records": records}),
            "dataframe_split": lambda records: self.post(json={"dataframe_split": split(records)}),
            "posted CSV": lambda records: self.post(content=as_csv(records), headers=CSV),
        }

    def saved(self, records, suffix):
        path = self.folder / f"input.{suffix}"
        path.write_text(as_csv(records) if suffix == "csv" else json.dumps(records), "utf-8")
        return path

    def command(self, path):
        output = self.folder / "output.jsonl"
        main(["predict", f"run={self.folder / 'model'}", f"input={path}", f"output={output}"])
        answers = list(map(json.loads, output.read_text().splitlines()))
        return pd.json_normalize(answers, sep="/").rename(
            columns=lambda name: name.replace("scores/", "score/")
        )

    def post(self, **request):
        answer = self.client.post("/invocations", **request)
        if answer.status_code == 400:
            raise pipeline.PipelineError(answer.json()["message"].rpartition("\nError: ")[2])
        return pd.DataFrame(answer.raise_for_status().json()["predictions"])


@pytest.fixture(scope="module")
def doors_of(tmp_path_factory):
    opened = {}

    def doors_of(name):
        if name not in opened:
            opened[name] = Doors(*MODELS[name], tmp_path_factory.mktemp("doors"))
        return opened[name]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", sys.path.copy())
        patch.setenv("_MLFLOW_IS_IN_SERVING_ENVIRONMENT", "false")  # the server sets it
        yield doors_of


def frame(records):
    return pd.DataFrame(records, dtype=object)


def split(records):
    return {"columns": list(records[0]), "data": [list(record.values()) for record in records]}


def as_csv(records):
    writer = csv.DictWriter(file := io.StringIO(), list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    return file.getvalue()


def made_up(columns, seed, count=40):
    """Records with decoy columns, in any order, and the text that each stands for."""
    draw = random.Random(seed)

    def words():
        return " ".join(draw.choices([*FILLER, *KEYWORD.values()], k=draw.randint(1, 9)))

    decoys = [name for name in ("title", "text", "comment") if name not in columns]
    names = draw.sample(["id", "label", *columns, *decoys], len(columns) + len(decoys) + 2)
    records, texts = [], []
    for number in range(count):
        cells = {name: draw.choice(ODD_CELLS) if draw.random() < 0.3 else words() for name in names}
        cells |= {"id": f"{number % 30:03}", "label": draw.choice(list(KEYWORD))}
        *title, body = ("" if cells[name] is None else str(cells[name]).strip() for name in columns)
        records.append(cells)
        texts.append("\n".join([*filter(None, title), body]))
    return records, texts


def assert_answers(found, expected, door):
    assert list(found.labels) == expected.labels, door
    assert (list(found.parents) if "parents" in found else None) == expected.parents, door
    np.testing.assert_allclose(found.filter(like="score/"), expected.scores, 1e-5, err_msg=door)
    for name, values in expected.verdicts.items():
        np.testing.assert_allclose(found[name], values, 1e-5, err_msg=door)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_one_answer_from_the_trained_columns_with_the_ids_as_sent(doors_of, name):
    doors = doors_of(name)
    model, (records, texts) = doors.model, made_up(doors.columns, seed=name)
    if model.columns:
        for record, cells in zip(records, cycle(SPELLINGS)):
            record |= dict(zip(model.columns, cells[0], strict=True))
        plain = (cells[1] for cells in cycle(SPELLINGS))
        texts = [Document("", text, cells=next(plain)).record for text in texts]
    expected = model.answer(texts)
    assert len(set(map(tuple, expected.labels))) > 1
    for door, ask in doors.all().items():
        assert_answers(found := ask(records), expected, door)
        assert list(found.id) == [record["id"] for record in records], door

    rows = [[record[name] for name in doors.columns + model.columns] for record in records]
    accepted = [True] * len(rows) if expected.accepted is None else expected.accepted
    given = [labels if it else [] for labels, it in zip(expected.labels, accepted, strict=True)]
    assert model.predict(frame(records)) == model.predict(rows) == given
    np.testing.assert_array_equal(model.scores(frame(records)), expected.scores)
    at = next(at for at, text in enumerate(texts) if len(text.rpartition("\n")[2].split()) > 3)
    for one in (records[at], frame(records).iloc[at], frame(records)[at : at + 1]):
        assert model.explain(one) == model.explain(rows[at] if model.columns else texts[at])

    path = doors.saved(records, "csv")
    to_suggest = stream_documents(path, text_hint=model.text_columns)
    to_evaluate = read_checking_file(path, model.classes, text_hint=model.text_columns)[0].documents
    assert [one.full_text for one in to_suggest] == [one.full_text for one in to_evaluate] == texts


@pytest.mark.slow
@pytest.mark.parametrize("name", ["svm", "drn"])
@pytest.mark.parametrize("change", ["renamed", "dropped", "emptied"])
def test_without_its_text_every_door_names_the_column(doors_of, name, change):
    doors = doors_of(name)
    column, records = doors.columns[-1], made_up(doors.columns, seed=0, count=6)[0]
    for record in records:
        text = record.pop(column)
        record.pop("text", None)
        record |= {"renamed": {"message": text}, "dropped": {}, "emptied": {column: ""}}[change]

    def to_evaluate(records):
        return read_checking_file(doors.saved(records, "csv"), [], text_hint=doors.columns)

    for ask in [*doors.all().values(), to_evaluate]:
        with pytest.raises(REFUSALS, match=f"column {column!r}"):
            ask(records)
    assert not list(doors.folder.glob(".*partial"))


@pytest.mark.slow
def test_without_one_of_its_columns_every_door_names_it(doors_of):
    doors = doors_of("svm with columns")
    records = [record | {"amount": 5} for record in made_up(doors.columns, seed=0, count=6)[0]]
    for ask in doors.all().values():
        with pytest.raises(REFUSALS, match="no column 'channel'"):
            ask(records)


@pytest.mark.slow
def test_a_missing_title_is_a_warning(doors_of, caplog):
    doors, texts = doors_of("svm"), ["my parcel is late", "a wrong invoice"]
    records, expected = [{"Body": text} for text in texts], doors.model.answer(texts)
    for door, ask in doors.all().items():
        caplog.clear()
        if door.startswith("predict"):
            assert_answers(ask(records), expected, door)
            assert "no column 'Subject'" in caplog.text
        else:
            with pytest.warns(UserWarning, match="no column 'Subject'"):
                assert_answers(ask(records), expected, door)
    with pytest.warns(UserWarning, match="'Body' is empty in 1 of 1"):
        assert doors.model.predict({"Subject": "my parcel", "Body": ""}) == expected.labels[:1]


@pytest.mark.slow
@pytest.mark.parametrize("empty", ["", '""'])
def test_an_empty_row_of_one_column_is_answered(doors_of, empty):
    doors, table = doors_of("drn"), f"text\r\nparcel\r\n{empty}\r\ninvoice\r\n\r\n"
    expected = doors.model.answer(["parcel", "", "invoice"])
    (doors.folder / "one.csv").write_text(table)
    assert_answers(doors.command(doors.folder / "one.csv"), expected, "predict")
    assert_answers(doors.post(content=f"\ufeff{table}", headers=CSV), expected, "server")
    assert len(doors.post(content=f'text\nparcel\n{empty}\n""\n', headers=CSV)) == 3


@pytest.mark.slow
def test_numbers_and_gaps_as_pandas_holds_them(doors_of):
    doors = doors_of("drn")
    expected = doors.model.answer(["404", "", "7"])
    for dtype in (float, "Int64", "category", object):
        column = pd.Series([404, None, 7], dtype=dtype)
        for given in (column, column.to_frame("text"), column.to_frame(), {"text": column}):
            assert_answers(doors.model.answers(given), expected, str(dtype))
    assert_answers(doors.model.answers([np.int64(404), pd.NA, b"7"]), expected, "scalars")
    records = [{"id": 2**60 + 1, "text": "parcel"}, {"text": "invoice"}]
    answer = doors.client.post("/invocations", json={"inputs": records}).json()["predictions"]
    assert [one["id"] for one in answer] == [2**60 + 1, None]


@pytest.mark.slow
@pytest.mark.parametrize("depth", [60, 900, 5000])
@pytest.mark.parametrize("key", ["inputs", "dataframe_records", "dataframe_split"])
def test_a_request_that_is_nested_too_deep_is_refused(doors_of, key, depth):
    nested = "[" * depth + "]" * depth
    value = f'{{"data": [{nested}]}}' if key == "dataframe_split" else f'[{{"text": {nested}}}]'
    with pytest.raises(pipeline.PipelineError, match="levels of nesting"):
        doors_of("drn").post(
            content=f'{{"{key}": {value}}}', headers={"Content-Type": "application/json"}
        )


@pytest.mark.slow
@pytest.mark.parametrize("table", ["", "id,text\n1\n", 'text\n"open\nparcel\n', "text\na,b\n"])
def test_a_table_whose_rows_are_unclear_is_refused(doors_of, table):
    with pytest.raises(pipeline.PipelineError, match="CSV"):
        doors_of("drn").post(content=table, headers=CSV)


@pytest.mark.slow
def test_a_linear_model_labels_without_the_heavy_libraries():
    script = (
        "import sys, pipeline;"
        "pipeline.load_model(sys.argv[1]).answers([{'id': 1, 'text': 'parcel'}]);"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = set(shell(sys.executable, "-c", script, TESTS / MODELS["svm"][0]).stdout.split())
    assert "sklearn" in loaded
    assert not loaded & {"mlflow", "hydra", "torch", "numba", "chardet", "openpyxl", "ijson"}
