"""data.group, data.time, and the columns that look like groups."""

import csv
import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from pipeline.corpora.check import overlap_warnings, overlaps
from pipeline.corpora.files import read_files
from pipeline.corpora.splits import by_time, holdout, kfold
from pipeline.errors import PipelineError
from pipeline.splitting.groups import equal_keys
from pipeline.splitting.near_copies import near_copies
from tests.support import tickets

START = datetime(2023, 11, 2, 9, 30, tzinfo=UTC)


@pytest.fixture
def read(tmp_path):
    def read_with(columns, **settings):
        rows = tickets(len(next(iter(columns.values()))))
        with (tmp_path / "tickets.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["text", "label", *columns])
            cells = zip(rows, *columns.values(), strict=True)
            writer.writerows([text, labels[0], *rest] for (text, labels), *rest in cells)
        return read_files(tmp_path / "tickets.csv", **settings)

    return read_with


def moments(count=60):
    days = random.Random(0).sample(range(500), count)
    return [START + timedelta(days=day, hours=day % 13) for day in days]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S.%f +0100",
        "%Y/%m/%d %H:%M",
        "%Y%m%d",
        "%d%m%Y",
        "%d%m%y",
        "%m%d%y",
        "%d%m%y %H:%M",
        lambda moment: float(moment.strftime("%d%m%y")),
        "%d/%m/%Y",
        "%m/%d/%Y %I:%M %p",
        "%m/%d/%y",
        "%d.%m.%Y, %H:%M",
        "%d. %m. %Y",
        "%d-%m-%y %H:%M:%S",
        "%H:%M %d/%m/%Y",
        "%d %B %Y",
        "%b %d, %Y at %I:%M %p PST",
        "%d/%b/%y %I:%M %p",
        "%d-%b-%Y",
        "%A, %B %dth, %Y",
        "%a, %d %b %Y %H:%M:%S -0500 (EST)",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%Y年%m月%d日 %H:%M",
        lambda moment: int(moment.timestamp() * 1000),
        lambda moment: 25569 + moment.timestamp() / 86400,  # a spreadsheet's serial number
    ],
)
def test_dates_keep_their_order_however_they_are_written(read, form):
    written = [form(one) if callable(form) else one.strftime(form) for one in moments()]
    times = [one.time for one in read({"created": written}, time="created").documents]
    assert np.argsort(times).tolist() == np.argsort(moments()).tolist()


def test_dates_without_separators(read):
    documents = read({"created": ["311224", "010325"] * 6}, time="created").documents
    days = [datetime.fromtimestamp(one.time, UTC).date().isoformat() for one in documents[:2]]
    assert days == ["2024-12-31", "2025-03-01"]


@pytest.mark.parametrize(
    "numbers",
    [range(101001, 101061), range(201201, 201213), range(41101, 41131), range(100001, 100021)],
    ids=["ids", "months", "serial days", "few ids"],
)
def test_other_numbers_stay_numbers(read, numbers):
    assert [one.time for one in read({"at": numbers}, time="at").documents] == list(numbers)


@pytest.mark.parametrize(
    "cell",
    [
        "Tue Mar 05 05:00:00 PDT 2024",
        "Tue Mar 05 2024 13:00:00 GMT+0100 (Central European Standard Time)",
        "2024/03/05 2:00:00 PM GMT+2",
        "2024/03/05 12:00:00 PM WET",
    ],
)
def test_each_way_to_name_a_zone(read, cell):
    first, *_ = read({"created": [cell] * 6}, time="created").documents
    assert first.time == datetime(2024, 3, 5, 12, tzinfo=UTC).timestamp()


def test_zones_and_quarters_are_understood(read):
    written = ["2024-03-01 23:00 -0800", "2024-03-02T01:00Z", "Q1 2024", "2023-Q4"] * 3
    times = [one.time for one in read({"created": written}, time="created").documents]
    assert np.argsort(times[:4]).tolist() == [3, 2, 1, 0]


def test_an_open_order_stops_and_each_remedy_works(read):
    column = {"created": ["03/04/2025", "04/03/2025"] * 6}
    with pytest.raises(PipelineError, match=r"3 April 2025 or 4 March.*=dmy.*date_order=mdy"):
        read(column, time="created")
    for order, first_is_later in [("dmy", True), ("mdy", False)]:
        first, second, *_ = read(column, time="created", date_order=order).documents
        assert (first.time > second.time) == first_is_later


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["25/03/2025", "03/26/2025"], "mixes dates"),
        (["24-03-05", "24-03-17", "24-11-28"], "date_order=ymd"),
        (["010325", "020425"], "1 March 2025 or 3 January 2025"),
        (["240305", "240317", "241128"], "date_order=ymd"),
        ([*(f"{day}0125" for day in range(13, 31)), "310225"], "'310225'"),
        (["2025-03-01", "now"], "is not a date"),
        (["2025-03-01", "14:30 UTC"], "is not a date"),
        (["2025-03-01", "soon"], "'soon' in column created is not a date"),
        (["2025-03-01", "14:30"], "is not a date"),
        (["2025-03-01", "5 March"], "is not a date"),
        (["2025-03-01", "2025-02-30"], "is not a date"),
        (["", "n/a"], "is empty"),
    ],
)
def test_dates_that_cannot_be_placed_stop(read, cells, message):
    with pytest.raises(PipelineError, match=message):
        read({"created": cells * 6}, time="created")


def test_the_time_split_trains_on_the_past_alone(read):
    days = [f"{one:%Y-%m}" for one in moments(200)]
    customers = [f"c{row // 2}" if row < 80 else "" for row in range(200)]
    corpus = read({"when": ["", *days[1:]], "who": customers}, time="when", group="who")
    train, test = by_time(corpus, 0.3)
    assert max(days[row] for row in train) < min(days[row] for row in test)
    assert abs(len(test) - 60) <= 8
    tested = {customers[row] for row in test} - {""}
    past = [row for row in range(1, 200) if row not in test and customers[row] not in tested]
    assert train.tolist() == past
    assert len(past) < 199 - len(test)


def test_the_time_split_names_what_it_lacks(read):
    with pytest.raises(PipelineError, match=r"data\.time"):
        by_time(read({"when": ["2025-01-01"] * 12}))
    corpus = read({"when": range(12), "who": ["ann"] * 12}, time="when", group="who")
    with pytest.raises(PipelineError, match="nothing to train on"):
        by_time(corpus)


@pytest.mark.parametrize("seed", range(3))
def test_no_split_divides_a_group(read, seed):
    customers = random.Random(seed).choices(range(40), k=200)
    spelled = [f"{number}.0" if row % 2 else number for row, number in enumerate(customers)]
    corpus = read({"customer": spelled}, group="customer")
    for train, test in [holdout(corpus, 0.3, seed), *(kfold(corpus, 4, k, seed) for k in range(4))]:
        assert {customers[row] for row in train}.isdisjoint(customers[row] for row in test)
        assert 35 < len(test) < 75


@pytest.mark.parametrize(
    ("name", "form"),
    [("Customer ID", "{}"), ("id", "t{}"), ("author", "ann{}"), ("kunde", "k{}@example.org")],
)
def test_a_likely_group_is_named_with_its_share(read, name, form):
    people = random.Random(0).choices(range(90), k=200)
    columns = {name: list(map(form.format, people)), "rating": [row % 7 for row in range(200)]}
    corpus = read(columns | {"ticket_id": range(200), "priority": ["low", "high"] * 100})
    split, likely = (
        holdout(corpus),
        {key: equal_keys(it) for key, it in corpus.likely_groups.items()},
    )
    check = overlaps(corpus, split, near_copies([one.text for one in corpus.documents]), likely)
    share = np.mean([people[row] in {people[k] for k in split.train} for row in split.test])
    [line] = [it for it in overlap_warnings(check | {"test_texts_in_train": 0}) if "their" in it]
    assert line.startswith(f"{share:.1%} of the test documents share their {name} ")
    assert f"data.group={name}" in line
    assert read(columns, group=name).likely_groups == {}
