import csv
import gzip
import random

import pytest

from pipeline.corpora.files import read_files, stream_documents
from pipeline.errors import PipelineError

HEADER = ("text", "label")


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("header", [[], [HEADER], [("Anliegen", "Art")], [(0, 1)]])
def test_separators_quoting_and_headers(write, read, tickets, delimiter, quoting, header):
    assert read(write("a", header + tickets, delimiter=delimiter, quoting=quoting)) == tickets


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_line_ends(write, read, tickets, line_end):
    assert read(write("a.csv", [HEADER, *tickets], lineterminator=line_end)) == tickets


def test_spreadsheet_export(write, read, notes, tickets):
    rows = [("Support export", "", "", ""), ("", "", "", ""), ("v1", "v2", "", "")]
    rows += [(label, text, "", "") for text, label in tickets] + [("", "", "", "")] * 3
    path = write("a.csv", rows, "cp1252")
    assert read(path) == tickets
    assert "header on line 3" in notes(path)
    assert "12 rows read = 0 left out + 12 used" in notes(path)


@pytest.mark.parametrize(
    "above",
    [
        [("Exported", "2024-01-05"), ("Source", "help desk"), ()],
        [("sep=,",)],
        [("# Tickets, as of May",)],
        [("Ticket", "Outcome")],
    ],
)
def test_rows_above_the_header(write, read, tickets, above):
    assert read(write("a.csv", [*above, HEADER, *tickets])) == tickets


def test_a_title_above_no_header_is_no_class(write, read, tickets):
    assert read(write("a.csv", [("May report", ""), *(row[::-1] for row in tickets)])) == tickets


@pytest.mark.parametrize("delimiter", ",;")
def test_letters_of_many_lines_without_a_header(write, read, tickets, delimiter):
    rows = [
        (f"Dear Sam,\n{text}\nYes, today; no later\nBest, Al", label) for text, label in tickets
    ]
    assert read(write("a.csv", rows, delimiter=delimiter)) == rows


def test_literal_quotes_swallow_no_rows(write, read, tickets):
    rows = [
        ('"Call me', "login"),
        *tickets[:2],
        ('it is 12"', "shipping"),
        ('"Hi" I said', "login"),
    ]
    rows += [('"All of it"', "login"), *tickets]
    assert read(write("SMS", "".join(f"{label}\t{text}\n" for text, label in rows))) == rows


def test_literal_quotes_that_begin_after_the_sample(write, read):
    rows = [(f"plain text {number}", "ab"[number % 2]) for number in range(1200)]
    rows += [('"Call me', "a"), ("in between", "b"), ('it is 12"', "a"), ('"never closed', "b")]
    assert read(write("SMS", "".join(f"{label}\t{text}\n" for text, label in rows))) == rows


def test_tabs_with_csv_quoting_label_numbers_and_ids(write, read, tickets):
    labels = ["0", "3,27", "27", "3", "0,3", "14"] * 2
    rows = [(text, labels[n], f"ee{n}bx") for n, (text, _) in enumerate(tickets)]
    path = write("a.tsv", rows, delimiter="\t")
    assert read(path) == [(text, *label.split(",")) for text, label, _ in rows]
    assert [one.id for one in read_files(path).documents] == [row[2] for row in rows]


def test_fully_quoted_title_and_body_with_literal_backslashes(write, tickets):
    rows = [
        (2 * (n % 3), f"Story {n} today", f"{text}\\next\\") for n, (text, _) in enumerate(tickets)
    ]
    documents = read_files(write("a.csv", rows, quoting=csv.QUOTE_ALL)).documents
    assert [(int(one.labels[0]), one.title, one.text) for one in documents] == rows


def test_dates_and_user_names_are_not_text(write, read, tickets):
    rows = [
        (
            n % 2 * 4,
            1467810369 + n,
            f"Mon Apr 06 22:19:{n:02} PDT 2009",
            "NO_QUERY",
            f"u_{n}x",
            text,
        )
        for n, (text, _) in enumerate(tickets)
    ]
    assert read(write("a.csv", rows, quoting=csv.QUOTE_ALL)) == [(r[5], str(r[0])) for r in rows]


@pytest.mark.parametrize("apostrophe", ["'", "''", "\\'"])
def test_semicolons_with_single_quotes_on_some_rows(write, read, tickets, apostrophe):
    def quoted(text):
        return "'" + text.replace("'", apostrophe) + "'" if set(text) & set(",;'") else text

    lines = [f"{quoted(text)};{label}\n" for text, label in [HEADER, *tickets]]
    assert read(write("a.csv", "".join(lines))) == tickets


def test_backslash_escaped_quotes(write, read, tickets):
    options = {"doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_ALL}
    assert read(write("a.csv", [HEADER, *tickets], **options)) == tickets


def test_malformed_lines_are_reported_and_the_counts_add_up(write, read, notes, tickets):
    lines = write("a.csv", [HEADER, *tickets]).read_text().split("\n")
    lines[3:3] = ["", "too, many, cells,login", "no label yet,", ",login"]
    path = write("a.csv", "\n".join([*lines, "text,label"]))
    assert read(path) == [*tickets[:2], ("", "login"), *tickets[2:]]
    for expected in (
        "16 rows read = 3 left out + 13 used",
        "malformed: 1 (line 5)",
        "without a label: 1 (line 6)",
        "empty texts, kept: 1 (line 7)",
        "repeating the header: 1",
    ):
        assert expected in notes(path)


@pytest.mark.parametrize("broken", ['"cut off, here', '"Hi" I said,login', '"cut off,login'])
@pytest.mark.parametrize("line", [1, 2, 6, 14])
@pytest.mark.parametrize("others_quoted", [False, True])
def test_a_broken_quote_is_an_error_that_names_its_line(
    write, tickets, broken, line, others_quoted
):
    rows = tickets if others_quoted else [(f"plain text {n}", "ab"[n % 2]) for n in range(12)]
    lines = write("a.csv", [HEADER, *rows]).read_text().splitlines()
    lines.insert(line - 1, broken)
    path = write("a.csv", "\n".join(lines))
    for reader in (read_files, lambda path: list(stream_documents(path))):
        with pytest.raises(PipelineError, match=rf"a\.csv: a quote in the row on line {line} is"):
            reader(path)


def test_tabs_whose_quotes_are_in_use_do_not_pass_a_broken_one_as_text(write, tickets):
    letters = [(f"Hello\n{text}", label) for text, label in tickets]
    for rows, quoting, line in [(letters, csv.QUOTE_MINIMAL, 26), (tickets, csv.QUOTE_ALL, 14)]:
        content = write("a.tsv", [HEADER, *rows], delimiter="\t", quoting=quoting).read_text()
        with pytest.raises(PipelineError, match=f"on line {line} is not closed"):
            read_files(write("a.tsv", content + '"cut off\tlogin\n'))


def test_quoting_that_begins_after_the_sample(write, read):
    rows = [(f"plain text {number}", "ab"[number % 2]) for number in range(1200)]
    rows += [('"Call me', "a"), ("two\nlines", "b"), ('it is 12"', "a")]
    assert read(write("a.tsv", rows, delimiter="\t")) == rows


@pytest.mark.parametrize("form", ["id\ttext", "id|text", "text"])
def test_bare_quotes_in_texts_to_label(write, form):
    texts = ['"Call me now', "in between these", 'it is 12" wide', '"Hi" I said', "the last one"]
    lines = [form.replace("id", f"t{n}").replace("text", text) for n, text in enumerate(texts)]
    documents = stream_documents(write("a.csv", "\n".join([form, *lines])))
    assert [one.text for one in documents] == texts


def test_a_survey_question_could_be_a_header_or_a_document(write, read, tickets):
    path = write("a.csv", [("What did you think of our service?", "Mood"), *tickets * 2])
    with pytest.raises(PipelineError, match=r"data\.header=true"):
        read_files(path)
    assert read(path, header=True) == tickets * 2


def test_mostly_malformed_rows_stop_the_run(write):
    path = write("a.csv", "text,label\n" + "well, no quotes,a\nfine here,b\n" * 10)
    with pytest.raises(PipelineError, match=r"10 of 20 rows are malformed \(lines 2, 4"):
        read_files(path)


def test_long_fields_and_unusual_line_separators(write, read, tickets):
    rows = [("long, " * 40_000 + "end", "login"), ("a\u2028b\u2029c\x0cd\x85e", "login"), *tickets]
    assert read(write("a.csv", [HEADER, *rows])) == rows


def test_gzip_is_told_by_content(write, read, tickets):
    packed = gzip.compress(write("a.csv", [HEADER, *tickets], "utf-8-sig").read_bytes())
    assert read(write("a.csv.gz", packed)) == read(write("b.csv", packed)) == tickets


def test_a_first_row_that_could_be_either_needs_the_setting(write, read):
    rows = [("plum", "stone"), ("pear", "pome"), ("lime", "citrus"), ("apple", "pome")]
    path = write("a.csv", rows)
    with pytest.raises(PipelineError, match=r"data\.header=true or data\.header=false"):
        read_files(path)
    assert read(path, header=False, text=1, label=2) == rows
    assert read(path, header=1, text="plum", label="stone") == rows[1:]


def test_a_label_that_is_also_a_column_name_makes_no_header(write, read, tickets):
    rows = [("Why so?", "question"), *tickets, ("And when will that be?", "question")]
    assert read(write("a.csv", rows)) == rows


@pytest.mark.parametrize("seed", range(60))
def test_whatever_the_csv_module_writes_is_read_back(write, read, seed):
    chance = random.Random(seed)
    pieces = ["aa", "bb", "cc", "dd", "é", "語", '""', "''", *",;|\t\n\"'\\", " ", " ", " "]
    rows = [
        (f"x y {''.join(chance.choices(pieces, k=12))} z {number}", "abc"[number % 3])
        for number in range(30)
    ]
    header = [HEADER] * chance.randint(0, 1)
    dialect = {"delimiter": chance.choice(",;|\t"), "quoting": chance.choice([0, 1])}
    assert read(write("a.csv", header + rows, **dialect)) == rows


@pytest.mark.parametrize("above", [[], [("spam",), ()]])
@pytest.mark.parametrize("settings", [{"label": "spam"}, {"label": "SPAM"}, {"text": "words"}])
def test_a_typed_name_settles_a_header_that_is_also_a_label(write, tickets, above, settings):
    rows = [(text, ["spam", "none"][n % 2]) for n, (text, _) in enumerate(tickets)]
    path = write("a.tsv", [*above, ("words", "spam"), *rows], delimiter="\t")
    corpus = read_files(path, **settings)
    assert [(one.text, *one.labels) for one in corpus.documents] == rows
    streamed = stream_documents(path, text_hint=corpus.text_columns)
    assert [one.text for one in streamed] == [text for text, _ in rows]


@pytest.mark.parametrize("header", [[], [("v1", "v2")]])
def test_a_label_typed_as_a_column_makes_no_later_row_a_header(write, tickets, header):
    with pytest.raises(PipelineError, match="names no column"):
        read_files(write("a.csv", [*header, *tickets]), label="login")
