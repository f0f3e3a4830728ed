import random
from contextlib import chdir

import pytest

import pipeline
from tests.support import KEYWORD, tickets, write_tickets


def unclear_tickets(count, multilabel=False, seed=0):
    """A fifth lack the word that gives their label away."""
    draw = random.Random(seed)
    return [
        (" ".join(w for w in text.split() if w not in KEYWORD.values()), labels)
        if draw.random() < 0.2
        else (text, labels)
        for text, labels in tickets(count, multilabel, seed)
    ]


@pytest.fixture(scope="session")
def unclear():
    return unclear_tickets


@pytest.fixture(scope="module")
def shipped_folder(new_project):
    with chdir(folder := new_project()):
        write_tickets("tickets.csv", unclear_tickets(600))
        pipeline.run(
            "data.path=tickets.csv",
            "split.folds=2",
            "tokenizer.terms=words",
            data="files",
            model=["svm", "majority"],
            split="kfold",
        )
        pipeline.ship(output="router", precision=0.95, register="tickets@live")
    return folder


@pytest.fixture
def shipped(shipped_folder, monkeypatch):
    monkeypatch.chdir(shipped_folder)
    return shipped_folder / "router"
