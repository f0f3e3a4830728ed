import pytest

from pipeline.corpora.files import read_files
from pipeline.errors import PipelineError


@pytest.fixture
def labelled(write):
    def labelled(cells, column="label"):
        rows = [(f"some words of text {number}", cell) for number, cell in enumerate(cells)]
        return write("a.csv", [("text", column), *rows])

    return labelled


def labels_of(path, **settings):
    return [list(one.labels) for one in read_files(path, **settings).documents]


@pytest.mark.parametrize(
    "cells",
    [
        ["NA", "None", "null", "007", "7", "1.0", "1", "nan"],
        ["C++", "R&D", "Billing, other", "खेल", "C#", "F#", "[urgent]"],
        ["Billing", "Billing, other", "Shipping"],
        ["Credit", "Credit, repair, or reports", "Loan", "Loan, title loan, or personal loan"],
        ["C", "C# basics", "Issue #1", "Issue"],
        ["very good", "good", "bad", "very bad"],
    ],
)
def test_single_labels_are_kept_as_typed(labelled, cells):
    path = labelled(cells * 2)
    assert labels_of(path) == [[cell] for cell in cells * 2]
    assert not read_files(path).multilabel


@pytest.mark.parametrize("separator", [",", ", ", ";", "|", " | ", "#"])
def test_joined_labels_are_parted(labelled, separator):
    lists = [["earn"], ["earn", "acq"], ["acq"], ["grain", "wheat"], ["grain"], ["acq", "wheat"]]
    path = labelled([separator.join(labels) for labels in lists])
    assert labels_of(path) == lists
    assert read_files(path).multilabel


@pytest.mark.parametrize("cell", ["['a', 'b, c']", '["a","b, c"]', "['a' 'b, c']", "('a', 'b, c')"])
def test_printed_lists(labelled, cell):
    path = labelled([cell, "['a']", "[]", "d"])
    assert labels_of(path, empty_labels="unlabelled") == [["a", "b, c"], ["a"], ["d"]]


def test_lists_without_quotes_and_tags_parted_by_spaces(labelled):
    expected = [["a", "b"], ["a"], ["b"]]
    assert labels_of(labelled(["[a, b]", "[a]", "[b]"])) == expected
    assert labels_of(labelled(["a b", "a", "b"], "tags")) == expected


def test_a_cell_that_could_be_one_label_or_two_needs_the_setting(labelled):
    path = labelled(["Billing", "Other", "Billing, Other"])
    with pytest.raises(PipelineError, match=r"label_separator=none.*label_separator=comma"):
        read_files(path)
    assert labels_of(path, label_separator="none")[-1] == ["Billing, Other"]
    assert labels_of(path, label_separator="comma")[-1] == ["Billing", "Other"]


@pytest.mark.parametrize(
    "cells",
    [
        ["Billing", "Billing, other", "Shipping", "Shipping, other"],
        ["earn", "crude, gas", "corn, grain", "grain, wheat", "oil, crude"],
        ["FOOD#PRICE", "FOOD#QUALITY", "DRINK#PRICE"],
        ["a", "b", "c", "a b", "b c", "a c"],
        ["3", "3,5", "4", "4,5", "5"],
    ],
)
def test_weak_signs_of_several_labels_stop_the_run(labelled, cells):
    with pytest.raises(PipelineError, match="one label or several"):
        read_files(labelled(cells))


def test_spellings_are_merged_into_the_commonest(labelled, notes):
    path = labelled(["Spam", "spam", "spam", "SPAM", "caf\u00e9", "cafe\u0301", "ham", " ham "])
    assert read_files(path).classes == ["café", "ham", "spam"]
    assert "merged labels: 'Spam', 'SPAM' into 'spam'" in notes(path)
    assert "merged labels: ' ham ' into 'ham'" in notes(path)


@pytest.mark.parametrize(("on", "off"), [(1, 0), ("TRUE", "FALSE"), ("1.0", "0.0"), ("x", "")])
def test_a_column_per_label(write, read, on, off):
    rows = [
        ("id", "comment_text", "toxic", "threat", "insult"),
        ("0a1", "You are\nawful, truly", on, off, on),
        ("0a2", "Thanks for\n\nthe edit", off, off, off),
        ("0a3", "I will find you", off, on, off),
    ]
    assert read(write("a.csv", rows)) == [
        (rows[1][1], "toxic", "insult"),
        (rows[2][1],),
        (rows[3][1], "threat"),
    ]


def test_a_label_column_with_something_other_than_0_or_1(write, read, notes, tickets):
    rows = [(text, n % 2, n % 3 // 2) for n, (text, _) in enumerate(tickets)]
    path = write("a.csv", [("text", "a", "b"), *rows, ("not scored", -1, -1)])
    with pytest.raises(PipelineError, match=r"holds '-1'.*data\.label=\[a,b\]"):
        read_files(path)
    assert len(read(path, label=["a", "b"])) == 12
    assert "neither 0 nor 1: 1 (line 14)" in notes(path, label=["a", "b"])


def test_invisible_padding_makes_no_new_label(labelled):
    assert read_files(labelled(["ham\0", "ham\u200b", "ham", "spam"])).classes == ["ham", "spam"]


def test_a_full_stop_makes_another_label_with_a_note(labelled, notes):
    assert "'ham.' and 'ham' are kept as two labels" in notes(labelled(["ham", "ham.", "spam"]))


def test_wide_export(write, read, tickets):
    header = ["Date received", "Product", "Issue", "Consumer complaint narrative"]
    header += ["Company public response", "State", "Timely response?", "Complaint ID"]
    products = ["Mortgage", "Credit reporting, repair, or other reports"]
    reply = "Company has responded to the consumer and chooses not to provide a public response"
    rows = [
        (
            f"2020-01-{n + 1:02}",
            products[n % 2],
            issue,
            text * (n % 4 > 0),
            reply,
            "NY",
            "Yes",
            70 + n,
        )
        for n, (text, issue) in enumerate(tickets)
    ]
    path = write("a.csv", [header, *rows])
    with pytest.raises(PipelineError, match=r"Product .*Issue .*data\.label="):
        read_files(path)
    assert read(path, label="product") == [(row[3], row[1]) for row in rows]
    assert read_files(path, label=2).documents[0].id == "70"


def test_title_and_body_in_any_order(write, tickets):
    rows = [(text, label, f"Ticket number {n}") for n, (text, label) in enumerate(tickets)]
    path = write("a.csv", [("Body", "Queue", "Subject"), *rows])
    for text in (None, ["Body", "Subject"], "subject,body", [3, 1]):
        corpus = read_files(path, text=text)
        assert corpus.text_columns == ["Subject", "Body"]
        assert [(one.text, *one.labels, one.title) for one in corpus.documents] == rows


def test_a_subject_that_repeats_is_the_label(write, read, tickets):
    assert read(write("a.csv", [("question", "subject"), *tickets])) == tickets


def test_two_texts_or_two_labellings_need_a_setting(write, tickets):
    rows = [(text, text[::-1], label, n % 2) for n, (text, label) in enumerate(tickets)]
    path = write("a.csv", [("first", "second", "category", "sentiment"), *rows])
    with pytest.raises(PipelineError, match=r"data\.text="):
        read_files(path)
    with pytest.raises(PipelineError, match=r"data\.label="):
        read_files(path, text="first")
    with pytest.raises(PipelineError, match=r"data\.label=topic names no column.*first, second"):
        read_files(path, text="first", label="topic")


def test_class_names_are_preferred_to_their_numbers(write, read, tickets):
    rows = [(text, len(label), label) for text, label in tickets]
    assert read(write("a.csv", [("text", "target", "category"), *rows])) == tickets


def test_a_file_sorted_by_class(write):
    rows = [(f"words of text {n}", "a" if n < 1500 else "b") for n in range(1600)]
    assert read_files(write("a.csv", [("v1", "v2"), *rows])).classes == ["a", "b"]


def test_ids_are_unique(write, tickets):
    rows = [(name, *row) for name, row in zip(["7", "7", "7#2", ""], tickets, strict=False)]
    corpus = read_files(write("a.csv", [("id", "text", "label"), *rows]))
    assert [one.id for one in corpus.documents] == ["7", "7#3", "7#2", "4"]


def test_a_test_file_in_another_layout(write, tickets):
    train = write("train.csv", [("text", "label"), *tickets])
    test = write("test.tsv", "LOGIN\tno way to get in\nnew\tsomething else entirely\n")
    documents = read_files(train, test).documents
    assert [one.side for one in documents] == ["train"] * 12 + ["test"] * 2
    assert [(one.id, *one.labels) for one in documents[-3:]] == [
        ("train/12", "shipping"),
        ("1", "login"),
        ("2", "new"),
    ]


def test_a_test_file_with_other_labels_altogether(write, tickets):
    train = write("train.csv", [("text", "label"), *tickets])
    test = write("test.csv", [("text", "label"), ("one text", 0), ("another text", 1)])
    with pytest.raises(PipelineError, match="shares no label with the test set"):
        read_files(train, test)
