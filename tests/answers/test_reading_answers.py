"""Answers are read as they come, and never loosely or in silence."""

import json
import random

import pandas as pd
import pytest

from pipeline.corpora.files.labels.answer_text import AnswerReader, How
from pipeline.errors import PipelineError
from tests.support import read_data, tickets

CLASSES = ["card_arrival", "card_lost", "refund", "refund_not_showing", "reverted_payment?", "C++"]
CLASSES += ["C", "退款"]
ONE, SEVERAL = (AnswerReader({name: name for name in CLASSES}, it) for it in (False, True))


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Card Arrival", "card_arrival"),
        ("card-arrival", "card_arrival"),
        ("cardArrival", "card_arrival"),
        (' "card_arrival". ', "card_arrival"),
        ("**CARD_LOST**", "card_lost"),
        ("reverted_payment", "reverted_payment?"),
        ("c++", "C++"),
        ("C.", "C"),
        ('{"label": "card lost", "confidence": 0.9}', "card_lost"),
        ('```json\n{"intent": "refund", "reason": "not card_lost"}\n```', "refund"),
        ("{'reason': 'Sounds like card arrival', 'category': 'refund'}", "refund"),
        ('["refund"]', "refund"),
        ("The best label is card arrival.", "card_arrival"),
        ("I would say refund not showing.", "refund_not_showing"),
        ("This is not card_lost, but card_arrival", "card_arrival"),
        ("refund\n\nIt is no card_lost case, since they want their money.", "refund"),
        ("They mention a refund. Answer: card_lost", "card_lost"),
        ("<think>refund or card_lost?</think> card_arrival", "card_arrival"),
        ("这是退款问题", "退款"),
    ],
)
def test_an_answer_that_names_one_class(text, label):
    found = ONE.read(text)
    assert (found.is_valid, found.labels) == (True, (label,))


@pytest.mark.parametrize(
    ("text", "how"),
    [
        ("card", How.NO_MATCH),
        ("card_arival", How.NO_MATCH),
        ("refunds", How.NO_MATCH),
        ("card_arrival_late", How.NO_MATCH),
        ("request_refund", How.NO_MATCH),
        ("It is not a refund.", How.NO_MATCH),
        ("I can't help with that.", How.NO_MATCH),
        ("[]", How.NO_MATCH),
        ("refund or card_lost", How.AMBIGUOUS),
        ("It could be card arrival, and perhaps card lost.", How.AMBIGUOUS),
        ('{"labels": ["refund", "card_lost"]}', How.AMBIGUOUS),
        ("", How.MISSING),
        (" NaN ", How.MISSING),
    ],
)
def test_an_answer_that_does_not(text, how):
    assert ONE.read(text) == (how, ())


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Refund, and card lost.", ("card_lost", "refund")),
        ("refund|card_lost", ("card_lost", "refund")),
        ("- refund\n- card lost", ("card_lost", "refund")),
        ('{"labels": ["refund", "card_lost"]}', ("card_lost", "refund")),
        ('{"refund": true, "card_lost": false}', ("refund",)),
        ("Refund: yes\nCard lost: No, they have it.", ("refund",)),
        ("- Refund: This is not directly relevant.\n- Card lost: no", ()),
        ("Refund: no money came back. Card lost does not apply.", ("refund",)),
        ("None of the above.", ()),
        ("[]", ()),
        ("refund or card lost", None),
        ("I don't know", None),
    ],
)
def test_several_classes_or_none(text, labels):
    found = SEVERAL.read(text)
    assert (found.labels if found.is_valid else None) == labels


def test_no_dress_changes_the_class_and_no_misspelling_names_one():
    draw = random.Random(0)
    cases = [str.upper, str.title, str, lambda it: it.replace("_", " ")]
    frames = ["{}", "'{}'", "{}.", "Label: {}", "It is about {}, I think.", '{{"label": "{}"}}']
    for _ in range(300):
        name, frame = draw.choice(CLASSES[:4]), draw.choice(frames)
        assert ONE.read(frame.format(draw.choice(cases)(name))).labels == (name,)
        at = draw.randrange(len(name))
        assert not ONE.read(frame.format(f"{name[:at]}q{name[at:]}")).is_valid


def test_a_long_answer_is_read_from_its_end():
    assert ONE.read("card lost, or not? " * 50_000 + "\nAnswer: refund").labels == ("refund",)


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return pd.DataFrame([(text, it[0]) for text, it in tickets(60)], columns=["text", "team"])


def test_a_column_of_answers_is_never_the_text_or_the_label(table):
    table["label"] = table.team.str.upper()
    table["body"] = "I have read this message with great care, and it concerns " + table.team
    table.rename(columns={"text": "what"}).to_csv("a.csv", index=False)
    corpus = read_data("data.path=a.csv", "data.answers=[label,body]")
    assert corpus.texts == list(table.text)
    assert corpus.classes == ["billing", "login", "shipping"]
    assert all(it.labels == one.labels for one in corpus.documents for it in one.answers)
    with pytest.raises(PipelineError, match="can't be the text or the label too"):
        read_data("data.path=a.csv", "data.answers=label", "data.label=label", "data.text=what")
    with pytest.raises(PipelineError, match="gpt"):
        read_data("data.path=a.csv", "data.answers=gpt", "data.text=what", "data.label=team")


def test_every_reading_is_counted_and_no_answer_becomes_a_class(table):
    odd = ["Billing."] * 4 + ["refund"] * 5 + ["what?"] + ["login or billing"] * 2 + [""] * 3
    table.assign(gpt=[*odd, *table.team[15:]]).to_csv("a.csv", index=False)
    corpus = read_data("data.path=a.csv", "data.answers=gpt")
    assert corpus.all_classes == ["billing", "login", "shipping"]
    assert corpus.notes[-5:] == [
        "answers in gpt: 45 name a class exactly",
        "  4 differ in case, spaces or punctuation: 'Billing.' as billing (4)",
        "  6 name no class, and count as wrong: 'refund' (5), 'what?' (1)",
        "  2 are ambiguous, and count as wrong: 'login or billing' (2)",
        "  3 are missing, and count as neither right nor wrong",
    ]


def test_objects_and_lists_in_json_lines(table, tmp_path):
    shapes = [lambda it: {"label": it, "confidence": 1}, lambda it: [it], lambda it: None]
    records = [
        {"text": text, "label": team, "gpt": shapes[at % 3](team)}
        for at, (text, team) in enumerate(table.to_numpy())
    ]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    documents = read_data("data.path=a.jsonl", "data.answers=gpt").documents
    assert [one.answers[0].labels for one in documents] == [
        None if at % 3 == 2 else (team,) for at, team in enumerate(table.team)
    ]


def test_with_no_labels_the_common_answers_are_the_classes(table):
    odd = ["Sorry, I can't tell."] * 4 + ["The label is login"] * 4 + ["Billing.", "refund"]
    table.assign(gpt=[*odd, *table.team[10:]]).drop(columns="team").to_csv("a.csv", index=False)
    corpus = read_data("data.path=a.csv", "data.answers=gpt")
    assert (corpus.all_classes, corpus.labelled_by) == (["billing", "login", "shipping"], "gpt")
    assert (len(corpus.documents), len(corpus.unlabelled), corpus.has_labels) == (55, 5, False)


def test_with_no_labels_a_test_file_stays_a_test_set(table):
    table = table.rename(columns={"team": "gpt"})
    table[:40].to_csv("a.csv", index=False)
    table[40:].assign(gpt=["what?", *table.gpt[41:]]).to_csv("b.csv", index=False)
    corpus = read_data("data.path=a.csv", "data.test_path=b.csv", "data.answers=gpt")
    assert [one.side == "test" for one in corpus.documents] == [False] * 40 + [True] * 19
    assert (len({one.id for one in corpus.documents}), corpus.unlabelled) == (59, [])


def test_the_example_files(mirror):
    path = mirror / "examples/banking77-answers.csv"
    corpus = read_data(f"data.path={path}", "data.answers=[zero_shot,with_examples]")
    table = pd.read_csv(path, keep_default_na=False)
    plain = {name.lower().rstrip("?"): name for name in table.label}
    for number, column in enumerate(corpus.answer_columns):
        found = [one.answers[number].labels for one in corpus.documents]
        by_hand = [plain.get(it.lower().rstrip("?")) for it in table[column]]
        assert all(ours == (it,) for ours, it in zip(found, by_hand, strict=True) if it)
        assert 0 <= by_hand.count(None) - found.count(None) < 15

    path = mirror / "examples/unfair-terms-answers.jsonl"
    corpus = read_data(f"data.path={path}", "data.answers=answer", "data.empty_labels=no_class")
    assert corpus.documents[0].answers[0].labels == ("Arbitration", "Jurisdiction")
    assert len(corpus.classes) == 8
