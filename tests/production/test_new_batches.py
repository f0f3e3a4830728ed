"""`evaluate` with few labels or none: shares, drift, and each month apart."""

import csv
import random
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pipeline
from pipeline.__main__ import main
from pipeline.classifier.word_profile import WordProfile
from pipeline.corpora.class_list import ClassList
from pipeline.corpora.files import read_files
from pipeline.evaluation.batch import Batch
from pipeline.production.text_drift import TextCheck
from tests.browser import assert_fits_a_phone
from tests.classifier.families import SAVED
from tests.support import artifacts, tracked

CLASSES = ["billing", "login", "shipping"]
USUAL, MOVED = [0.6, 0.25, 0.15], [0.1, 0.2, 0.7]
WORDS = ["".join(random.Random(k).choices("bcdfghklmnprst", k=6)) for k in range(3000)]


def frame(count, mix=USUAL, seed=0):
    """A few of a text's words lean towards its class, and the rest follow Zipf's law."""
    draw, rows = random.Random(seed), []
    for label in draw.choices(range(3), mix, k=count):
        leaning = [label if draw.random() < 0.5 else draw.randrange(3) for _ in range(3)]
        words = [WORDS[2900 + 10 * it + draw.randrange(10)] for it in leaning]
        words += [WORDS[int(2900 ** draw.random())] for _ in range(draw.randint(4, 12))]
        rows.append((" ".join(words), CLASSES[label]))
    return pd.DataFrame(rows, columns=["text", "label"])


def with_news(table):
    return table.assign(text=table.text + np.where(table.index % 4, "", " outage <b>zurich</b>"))


def labelled_only(table, rows):
    return table.assign(label=table.label.where(table.index.isin(rows)))


def shares_in(found, kind="share"):
    return np.array([found[f"{kind}/{name}"] for name in CLASSES])


def assert_covers(found, table):
    truth = table.label.value_counts(normalize=True)[CLASSES].to_numpy()
    assert (shares_in(found, "share_low") <= truth).all()
    assert (truth <= shares_in(found, "share_high")).all()
    return truth


def batch_of(found):
    run = next(run for run in tracked(kind="evaluation") if run.info.run_id == found.run_id)
    return Batch.load(artifacts(run) / "batch.json")


@pytest.fixture(scope="module")
def folder(new_project):
    with chdir(made := new_project()):
        pipeline.run("tokenizer=words", data=frame(1500), model="naive_bayes", n_jobs=1)
        pipeline.ship(output="router", precision=0.85)
    return made


@pytest.fixture
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.mark.parametrize("run", ["router", "naive_bayes"])
def test_without_labels_the_shares_are_corrected(inside, run):
    table = frame(1500, MOVED, 1)
    found = pipeline.evaluate(run, table[["text"]])
    answers = pipeline.load_model(run).answers(table.text)
    counted = answers.labels.str[0].value_counts(normalize=True)[CLASSES].to_numpy()
    truth = assert_covers(found, table)
    assert 2 * np.abs(shares_in(found) - truth).sum() < np.abs(counted - truth).sum()
    assert (found.drift, found.outcome, "accuracy" in found) == ("no", "unknown", False)
    if run == "router":
        assert found.coverage == pytest.approx(answers.accepted.mean())
        assert f"accepts {found.coverage:.1%} of the documents, where" in found.verdict


def test_where_the_texts_changed_too_no_interval_is_claimed(inside):
    found = pipeline.evaluate("router", with_news(frame(600, MOVED, 2))[["text"]])
    assert (found.drift, "share_low/login" in found) == ("yes", False)
    assert shares_in(found).sum() == pytest.approx(1)
    assert "outage (25.0%)" in found.verdict
    assert "Label about 240 rows, drawn at random" in found.verdict
    assert all("outage" in text for text in batch_of(found).whole.drift.examples)


def test_a_random_sample_of_labels_holds_whatever_has_drifted(inside):
    table = frame(1200, MOVED, 3)
    for k in range(10):  # shipping's words now read as those of billing
        table["text"] = table.text.str.replace(WORDS[2920 + k], WORDS[2900 + k])
    found = pipeline.evaluate("router", labelled_only(table, range(200)))
    assert_covers(found, table)
    assert (found.test_documents, found.documents, found.outcome) == (200, 1200, "fell")


@pytest.mark.parametrize("how", ["classes", "confidence", "dates"])
def test_labels_that_are_no_random_sample_are_noticed(inside, how):
    table = frame(1000, seed=4).assign(day=pd.date_range("2025-01-01", periods=1000))
    rows = {
        "classes": table.index[table.label == "login"],
        "confidence": pipeline.load_model("router").answers(table.text).confidence.argsort(),
        "dates": table.index,
    }
    found = pipeline.evaluate("router", labelled_only(table, rows[how][:150]))
    assert "are not a random sample" in found.verdict
    assert found.outcome == "unknown"
    assert how != "dates" or "in their dates" in found.verdict
    assert_covers(found, table)


def test_shuffling_the_rows_changes_no_finding(inside):
    table = labelled_only(with_news(frame(500, MOVED, 5)), range(0, 500, 3))
    first, second = (
        pipeline.evaluate("router", it) for it in (table, table.sample(frac=1, random_state=0))
    )
    assert first.verdict == second.verdict
    assert shares_in(first, "share_low") == pytest.approx(shares_in(second, "share_low"))


@pytest.fixture(scope="module")
def profile():
    table = frame(1000)
    return WordProfile.of(list(table.text), pd.get_dummies(table.label).to_numpy(), np.arange(1000))


def signs(profile, texts, mix=USUAL):
    check = TextCheck(list(texts), profile, np.ones((len(texts), 3)), None)
    return check.drift(np.arange(len(texts)), [np.array([*mix, 1e-9])]).signs


@pytest.mark.parametrize(("count", "trials"), [(1, 60), (20, 60), (300, 40), (20_000, 2)])
@pytest.mark.parametrize("mix", [USUAL, MOVED])
def test_batches_like_the_training_texts_raise_no_alarm(profile, count, trials, mix):
    alarms = [bool(signs(profile, frame(count, mix, 10 + k).text, mix)) for k in range(trials)]
    assert np.mean(alarms) <= 0.05


def test_a_trifle_is_no_drift_however_large_the_batch(profile):
    texts = frame(20_000, seed=6).text
    assert not signs(profile, texts + np.where(texts.index % 100, "", " outage"))


@pytest.mark.parametrize(
    ("change", "sign"),
    [
        (lambda text: text[::-1], "of their words are unknown"),
        (lambda text: " ".join(text.split()[:4]), "times as many words"),
        (lambda text: f"{text} 工事", "a word that has surged"),
    ],
)
def test_each_kind_of_change_is_named(profile, change, sign):
    assert sign in " ".join(signs(profile, frame(200, seed=7).text.map(change)))


def test_training_rows_that_were_exported_thrice_raise_no_alarm():
    table = frame(400).loc[np.repeat(range(400), 3)]
    thrice = WordProfile.of(list(table.text), pd.get_dummies(table.label).to_numpy(), table.index)
    assert not signs(thrice, frame(2000, seed=8).text)


def months():
    parts = [frame(300, mix, 20 + k) for k, mix in enumerate([USUAL, MOVED, MOVED])]
    parts[2] = with_news(parts[2])
    days = ["2025-11-30", "2025-12-13", "2026-01-05"]
    table = pd.concat([part.assign(sent=day) for part, day in zip(parts, days, strict=True)])
    return table.reset_index(drop=True).assign(desk=["Desk 10", "desk 9", "DESK 9"] * 300)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y %H:%M", "%d-%b-%y"])
def test_each_month_is_evaluated_as_if_it_came_alone(inside, spelling):
    table = months()
    spelled = table.assign(sent=pd.to_datetime(table.sent).dt.strftime(spelling))
    spelled = spelled.drop(columns="label").assign(amount="1037,75")[::-1]
    parts = batch_of(pipeline.evaluate("router", spelled, by="month")).parts
    assert [(part.name, part.drift_tag) for part in parts] == [
        ("2025-11", "no"),
        ("2025-12", "no"),
        ("2026-01", "yes"),
    ]
    alone = pipeline.evaluate("router", table[["text"]][300:600])
    assert [parts[1].shares[name][1] for name in CLASSES] == pytest.approx(
        shares_in(alone, "share_low")
    )


@pytest.mark.parametrize(
    ("values", "order", "is_over_time"),
    [
        (("Decor", "Junior", "Marketing"), ["Decor", "Junior", "Marketing"], False),
        (("December", "June", "Sept"), ["June", "Sept", "December"], True),
    ],
)
def test_a_word_that_starts_like_a_month_is_no_month(inside, values, order, is_over_time):
    batch = batch_of(pipeline.evaluate("router", months().assign(Desk=values * 300), by="Desk"))
    assert ([part.name for part in batch.parts], batch.is_over_time) == (order, is_over_time)


def test_parts_by_year_or_by_a_column_and_their_table(inside):
    found = pipeline.evaluate("router", table := months(), by="Desk")
    assert [(part.name, part.documents) for part in batch_of(found).parts] == [
        ("desk 9", 600),
        ("Desk 10", 300),
    ]
    named = table.assign(Month=pd.to_datetime(table.sent).dt.strftime("%b"))
    parts = batch_of(pipeline.evaluate("router", named, by="month")).parts
    assert [part.name for part in parts] == ["Jan", "Nov", "Dec"]
    pipeline.evaluate("router", table, by="year")
    with (artifacts(tracked(kind="evaluation")[-1]) / "shares.csv").open() as file:
        rows = {(row["part"], row["class"]): float(row["share"]) for row in csv.DictReader(file)}
    assert rows["2026", "login"] == (table.label[600:] == "login").mean()


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"by": "month"}, "no column of dates. Name the one to use with time="),
        ({"a": "2025-01-31", "b": "2025-02-28"}, {"by": "year"}, "dates in a, b"),
        ({"a": "01/02/2025"}, {"by": "month"}, "date_order=dmy"),
        ({"a": 17}, {"by": "month", "time": "a"}, "holds numbers"),
        ({"a": 17}, {"by": "week"}, "month, year or a column"),
        ({}, {"by": "label"}, "holds no text and no label"),
        ({"a": range(600)}, {"by": "a"}, "600 parts, and the limit is 500"),
    ],
)
def test_mistakes_in_by(inside, columns, options, message):
    with pytest.raises(pipeline.PipelineError, match=message):
        pipeline.evaluate("router", frame(600).assign(**columns), **options)


def test_lines_and_loose_files_and_an_empty_label_column_are_read_alike(inside, tmp_path):
    table = frame(40, seed=9)
    (tmp_path / "lines.txt").write_text("\n".join(table.text))
    (tmp_path / "mail").mkdir()
    for number, text in enumerate(table.text):
        (tmp_path / f"mail/{number}.txt").write_text(text)
    given = [table[["text"]], table.assign(label=None), tmp_path / "lines.txt", tmp_path / "mail"]
    found = [shares_in(pipeline.evaluate("router", each)) for each in given]
    found.append(shares_in(pipeline.evaluate("router", table, label="none")))
    np.testing.assert_allclose(found[1:], [found[0]] * 4)


def test_an_older_model_counts_and_says_what_it_lacks(inside):
    found = pipeline.evaluate(SAVED / "v2/svm", frame(30)[["text"]])
    assert (found.drift, "share/login" in found, "share_low/login" in found) == ("unknown", 1, 0)
    assert "ship it again" in found.verdict


def test_the_report_draws_the_months_and_names_the_folders(inside, show):
    pipeline.ship(output="challenger")
    labelled_only(months(), range(0, 900, 4)).to_csv("winter.csv", index=False)
    for model in ("router", "challenger"):
        main(["evaluate", f"run={model}", "input=winter.csv", "by=month"])
    for suffix in ("html", "md", "tex", "csv"):
        main(["report", "data=winter.csv", f"output=page.{suffix}", "details=true"])
        assert "2026-01" in Path(f"page.{suffix}").read_text()
    page = show("page.html")
    assert page.locator(".leaderboard td:first-child").all_inner_texts() == ["challenger", "router"]
    section = page.locator("#batch-1")
    assert section.locator("h2").inner_text() == "router on winter.csv, by month"
    assert "By month, drift shows in 1 of 3: 2026-01." in section.inner_text()
    assert "outage <b>zurich</b>" in section.inner_text()
    assert section.locator("img").evaluate("image => image.naturalWidth") > 0
    assert_fits_a_phone(page, 360)


def test_texts_without_a_word_are_drift_and_no_error(inside):
    found = pipeline.evaluate("router", pd.DataFrame({"text": [f"{k} !" for k in range(50)]}))
    assert found.drift == "yes"
    empty = WordProfile.of(["1", "2"], np.eye(2, dtype=bool), np.arange(2))
    check = TextCheck(["some words"], empty, np.ones((1, 2)), None)
    assert check.drift(np.arange(1), [np.ones(3)]).words == []


@pytest.mark.parametrize("header", ["", "text\n"])
def test_commas_and_semicolons_in_a_file_of_bare_texts_part_nothing(inside, tmp_path, header):
    texts = list(frame(60, seed=9).text)
    texts[5], texts[9] = f"{texts[5]}; {texts[6]}", f"{texts[9]}, {texts[8]}"
    (path := tmp_path / "bare.csv").write_text(header + "\n".join(texts))
    found, clean = (pipeline.evaluate("router", it) for it in (path, pd.DataFrame({"text": texts})))
    assert list(shares_in(found)) == list(shares_in(clean))
    assert [it.text for it in read_files(path, classes=ClassList(CLASSES)).unlabelled] == texts


def test_a_handful_of_labels_is_scored_and_left_out_of_the_shares(inside):
    table = frame(300, MOVED, 11)
    few, none = (pipeline.evaluate("router", labelled_only(table, range(k))) for k in (4, 0))
    assert (few.test_documents, none.test_documents) == (4, 0)
    assert "With only 4 labels, the shares use none." in few.verdict
    assert shares_in(few) == pytest.approx(shares_in(none))


def test_training_texts_in_the_input_hide_no_drift(inside):
    new = frame(300, seed=12).text.map(lambda text: f"{text} {text[::-1][:14]}")
    both = pd.DataFrame({"text": [*frame(1500).text, *new]})
    assert "of their words are unknown" in pipeline.evaluate("router", both).verdict
    assert pipeline.evaluate("router", both[:1500]).drift == "no"
