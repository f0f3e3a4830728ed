"""A remedy works as printed, and what was read is shown and doubted before anything else fails."""

import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest

import pipeline
from pipeline.config.compose import Composer
from pipeline.config.plan import make_plan
from pipeline.corpora.files import read_files
from pipeline.stages.download import corpus_reader

COMPOSER = Composer()
SAMPLES = Path(__file__).parent / "samples"
REMEDY = re.compile(r""""data\.\w+=[^"]+"|'data\.\w+=(?:[^']|'"'"')+'|data\.\w+=[^\s,]*[^\s,.]""")
ODD_NAMES = [
    "Product area",
    "Équipe (2024)",
    "a,b",
    "it's",
    'the "team"',
    "${x}",
    "2024_01",
    "null",
]


def read_as_typed(*words):
    (job,) = make_plan(COMPOSER, ["data=files", *words]).jobs
    return corpus_reader(job.settings)()


def follow_every_remedy(path):
    with pytest.raises(pipeline.PipelineError) as error:
        read_files(path)
    remedies = [shlex.split(found) for found in REMEDY.findall(str(error.value))]
    assert remedies, error.value
    return [read_as_typed(f"data.path={path}", *words) for words in remedies]


@pytest.mark.slow
@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_column_or_a_sheet_of_any_name(write, tickets, tmp_path, name):
    rows = [(text, label, "ab"[n % 2]) for n, (text, label) in enumerate(tickets)]
    one, both = follow_every_remedy(write("a.csv", [("text", name, "other"), *rows]))
    assert (len(one.classes), len(both.classes)) == (3, 5)

    book = openpyxl.Workbook()
    for sheet, kept in ((book.create_sheet(name), tickets), (book.create_sheet("B"), tickets[:6])):
        for row in [("text", "label"), *kept]:
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert [len(each.documents) for each in follow_every_remedy(tmp_path / "a.xlsx")] == [12, 6]


@pytest.mark.parametrize(
    "cells",
    [
        ["a", "b", "a, b"],
        ["a", "b", "c", "d", "e", "f", "a\nb", "a\nx", "c\ny", "d\nb", "e\nz"],
        ["a#b", "a#c", "d#b"],
    ],
)
def test_one_label_or_several(write, cells):
    rows = [(f"some words of text {n}", cell) for n, cell in enumerate(cells)]
    one, several = follow_every_remedy(write("a.csv", [("text", "label"), *rows]))
    assert (one.multilabel, several.multilabel) == (False, True)


def test_a_newline_may_be_typed_as_an_escape():
    corpus = read_as_typed(f"data.path={SAMPLES}/labels-on-lines.tsv", r"data.label_separator='\n'")
    assert len(corpus.classes) == 3


def test_a_reply_beside_a_text_that_has_no_usual_name(write, tickets):
    rows = [(text, f"Thank you for telling us this. {text * 3}", label) for text, label in tickets]
    first, _ = follow_every_remedy(write("a.csv", [("instruction", "response", "intent"), *rows]))
    assert first.text_columns == ["instruction"]


def test_paths_that_are_offered(tmp_path):
    samples = shutil.copytree(SAMPLES, tmp_path / "my files")
    assert len(follow_every_remedy(samples / "texts.txt")[0].documents) == 24
    assert len(follow_every_remedy(samples / "folder-of-data-files")[0].documents) == 12


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        (lambda n, text, label: (text, f"T-{n}"), "12 of 12 documents have a label of their own"),
        (
            lambda n, text, label: (text, label if n else "Category"),
            "'Category' is named like a column",
        ),
        (lambda n, text, label: (f"[{label.upper()}] {text}", label), "stands in the text of 100%"),
        (lambda n, text, label: (f"{text} {n % 3}", n % 3), "stands in the text of 100%"),
        (lambda n, text, label: (text if n > 1 else "Hello", label), "conflicting labels: 1"),
        (
            lambda n, text, label: (text + "\nx;login\ny;billing" * (n == 4), label),
            "within the text of 5",
        ),
    ],
)
def test_doubts(write, tickets, notes, change, warning):
    assert "Warning" not in notes(write("a.csv", [("text", "label"), *tickets]))
    rows = [change(n, *row) for n, row in enumerate(tickets)]
    assert warning in notes(write("a.csv", [("text", "label"), *rows]))


def test_the_same_labels_in_any_order_stop_after_showing_the_documents(write, tickets, capsys):
    rows = [(text, ["a|b", "b|a"][n % 2]) for n, (text, _) in enumerate(tickets)]
    with pytest.raises(pipeline.PipelineError, match="every document has the same label"):
        read_files(write("a.csv", [("text", "labels"), *rows]))
    assert f'"{tickets[0][0]}" -> a, b' in capsys.readouterr().err


def test_what_was_read_and_erased_is_printed_before_a_later_error(project, write, capsys):
    path = write("a.csv", [("text", "label"), *((f"{400 + n}", "ab"[n % 2]) for n in range(20))])
    with pytest.raises(pipeline.PipelineError, match="no usable terms"):
        pipeline.run("data=files", f"data.path={path}", "model=svm", "tokenizer=words")
    said = capsys.readouterr().err
    assert '"401" -> b' in said
    assert 'Dropping digits empties 20 texts, such as "400". tokenizer.digits=true' in said
    pipeline.run("data=files", f"data.path={path}", "model=svm")


def test_emoji_alone_are_learnt_and_explained(project):
    table = pipeline.run("data=files", f"data.path={SAMPLES}/emoji-only.csv", "model=naive_bayes")
    assert table.accuracy[0] == 1
    assert pipeline.load_model().explain("well👍🏽")["good"][0][0] == "👍"
