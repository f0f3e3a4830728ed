"""`data.classes`, lists of files in `data.path`, and a file's own column `side`."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pipeline.config.compose import Composer
from pipeline.config.plan import make_plan
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.files.class_file import read_class_file
from pipeline.errors import PipelineError
from tests.support import read_data, tickets

CLEAN = "class,description,parent,also\nbilling,Invoices; fees,money,invoice|pay\nlogin,,,\n"
LISTED = ClassList(
    ["billing", "login"],
    {"billing": "Invoices; fees"},
    {"billing": "money"},
    {"billing": ["invoice", "pay"]},
)
RECORDS = [
    {"class": "login"},
    {"class": "billing", "description": "Invoices; fees", "parent": "money"}
    | {"also": ["invoice", "pay"]},
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("classes.csv").write_text(CLEAN + "shipping,,,delivery\nrefund,,money,\n")


def written(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


def table(count=30, seed=0):
    return pd.DataFrame(
        [(it, one[0]) for it, one in tickets(count, seed=seed)], None, ["text", "label"]
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        f"\ufeffOur classes\n\n{CLEAN}\n,,,\n".replace("\n", "\r\n"),
        'Parent;CLASS;Also;Description\nmoney; billing ;invoice, pay;"Invoices; fees"\n;login;;\n',
        CLEAN.replace(",", "\t").replace("class", "Name"),
        json.dumps(RECORDS),
        "\n".join(map(json.dumps, RECORDS)),
    ],
)
def test_a_class_file_as_people_save_it(text):
    assert read_class_file(written("a.txt", text)) == LISTED


def test_a_sheet_and_parquet():
    frame = pd.read_csv(written("a.csv", CLEAN))
    frame.to_excel("a.xlsx", index=False)
    frame.to_parquet("a.parquet")
    assert read_class_file("a.xlsx") == read_class_file("a.parquet") == LISTED


@pytest.mark.parametrize("heading", ["", "class\n", "Class\n\n", "label\n"])
@pytest.mark.parametrize("file", ["a.txt", "a.csv"])
@pytest.mark.parametrize("names", [["lost card", "007", "NA"], ["billing", "login", "topic"]])
def test_a_bare_list_of_names(heading, file, names):
    assert read_class_file(written(file, heading + "\n".join(names))) == ClassList(sorted(names))


def test_a_listed_name_is_one_label_whatever_it_holds():
    written("classes.csv", 'class\nfees\ntaxes\n"fees, taxes"\nlost card\n')
    labels = ["fees", "taxes", "Fees, taxes", "lost card; fees"]
    table(8).assign(label=labels * 2).to_csv("a.csv")
    documents = read_data("data.path=a.csv", "data.classes=classes.csv").documents
    expected = [("fees",), ("taxes",), ("fees, taxes",), ("lost card", "fees")]
    assert [one.labels for one in documents] == expected * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class\nbilling\nlogin\nBilling\n", "listed twice"),
        ("class,also\nbilling,pay\nlogin,Pay\n", "means both 'billing' and 'login'"),
        ("class,description\nbilling,a\n,lost\nlogin,b\n", "'lost' has no class"),
        ("class\nbilling\n", "fewer than two"),
        ("team,description\nbilling,a\nlogin,b\n", "no column `class`"),
        ("class,description\nbilling,fees, taxes\nlogin,b\nshipping,c\n", "put quotes around"),
    ],
)
def test_an_unclear_class_file_is_refused(text, message):
    with pytest.raises(PipelineError, match=message):
        read_class_file(written("a.csv", text))


def test_other_labels_mean_their_class_and_an_unlisted_one_names_the_nearest():
    given = table()
    given.replace({"label": {"billing": "PAY", "shipping": "delivery"}}).to_csv("a.csv")
    corpus = read_data("data.path=a.csv", "data.classes=classes.csv")
    assert [one.labels for one in corpus.documents] == [(it,) for it in given.label]
    assert corpus.all_classes == ["billing", "login", "refund", "shipping"]

    given.replace({"label": {"shipping": "shiping"}}).to_csv("a.csv")
    with pytest.raises(PipelineError, match=r"'shiping'\. The nearest class is 'shipping'"):
        read_data("data.path=a.csv", "data.classes=classes.csv")


def test_answers_are_read_by_other_labels_and_descriptions_too():
    table(4).assign(gpt=["Delivery.", "Invoices; fees", "refund", "money"]).to_csv("a.csv")
    corpus = read_data("data.path=a.csv", "data.classes=classes.csv", "data.answers=gpt")
    found = [one.answers[0].labels for one in corpus.documents]
    assert found == [("shipping",), ("billing",), ("refund",), None]


@pytest.mark.parametrize("more", [{}, {"channel": ["web", "app"] * 15}, {"label": ""}])
def test_an_inbox_has_no_labels_whatever_its_other_columns(more):
    table()[["text"]].assign(**more).to_csv("a.csv", index=False)
    corpus = read_data("data.path=a.csv", "data.classes=classes.csv")
    assert (corpus.documents, [one.text for one in corpus.unlabelled]) == ([], list(table().text))
    assert "  30 rows read, and none has a label" in corpus.notes


@pytest.mark.parametrize("classes", ["classes.csv", "null"])
def test_files_of_any_format_are_joined_and_a_round_gets_the_rest_of_its_rows(classes):
    inbox = table(60).assign(customer=[f"c{k // 2}" for k in range(60)], gpt="login")
    inbox.drop(columns="label").rename(columns={"text": "Body"}).to_excel("in box.xlsx")
    inbox[:20][["text", "label"]].assign(predicted="login").to_csv("first.csv", index=False)
    inbox[20:30][["label", "text"]].to_json("second.jsonl", orient="records", lines=True)
    corpus = read_data(
        "data.path=['in box.xlsx',first.csv,second.jsonl]",
        f"data.classes={classes}",
        "data.group=customer",
        "data.answers=gpt",
    )
    found = [(one.text, *one.labels, one.group, one.answers[0].text) for one in corpus.documents]
    assert found == list(inbox[:30].itertuples(index=False, name=None))
    assert len({one.id for one in corpus.documents}) == 30
    assert (len(corpus.unlabelled), corpus.text_columns) == (60, ["Body"])


def test_a_files_own_side_column_is_obeyed_beside_files_without_one():
    table().assign(Side=["train"] * 20 + ["TEST"] * 10).to_csv("a.csv", index=False)
    table(seed=1).to_csv("b.csv", index=False)
    table().assign(side=["left", "right"] * 15).to_csv("c.csv", index=False)
    documents = read_data("data.path=[a.csv,b.csv]").documents
    assert [at for at, one in enumerate(documents) if one.side == "test"] == list(range(20, 30))
    for path, split in {
        "a.csv": "official",
        "[b.csv,a.csv]": "official",
        "c.csv": "holdout",
    }.items():
        (job,) = make_plan(Composer(), ["data=files", f"data.path={path}"]).jobs
        assert job.settings.choices.split == split


def test_a_slip_in_the_side_column_costs_only_its_row():
    table().assign(side=["train"] * 20 + ["tset"] + ["test"] * 9).to_csv("a.csv", index=False)
    corpus = read_data("data.path=a.csv")
    assert [one.side for one in corpus.documents] == ["train"] * 20 + ["test"] * 9
    assert "  left out, neither train nor test: 1 (line 22)" in corpus.notes


def test_a_column_that_no_file_has_is_an_error():
    table().to_csv("a.csv", index=False)
    table(seed=1).to_csv("b.csv", index=False)
    with pytest.raises(PipelineError, match="customer"):
        read_data("data.path=[a.csv,b.csv]", "data.group=customer")
    with pytest.raises(PipelineError, match=r"Only data\.path takes a list"):
        read_data("data.path=a.csv", "data.test_path=[a.csv,b.csv]")
