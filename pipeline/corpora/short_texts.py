"""Banking77, CLINC150 and tweet emotions, each a folder of its publisher's files."""

import csv
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pipeline.corpora.document import Corpus, Document

Side = Literal["train", "test"]
SIDES: tuple[Side, Side] = ("train", "test")


def read_banking77(path: Path) -> Corpus:
    def rows(side: Side) -> list[list[str]]:
        with (path / f"{side}.csv").open(encoding="utf-8", newline="") as file:
            return list(csv.reader(file))[1:]

    return _corpus(map(rows, SIDES))


def read_clinc150(path: Path) -> Corpus:
    """Without the validation requests, and those that fit no intent."""
    lists = json.loads((path / "data_full.json").read_bytes())
    return _corpus(lists[side] for side in SIDES)


def read_tweet_emotion(path: Path) -> Corpus:
    """Without the validation tweets."""

    def lines(name: str) -> list[str]:
        return (path / name).read_bytes().decode().removesuffix("\n").split("\n")

    names = dict(line.split() for line in lines("mapping.txt"))
    return _corpus(
        zip(
            lines(f"{side}_text.txt"),
            map(names.__getitem__, lines(f"{side}_labels.txt")),
            strict=True,
        )
        for side in SIDES
    )


def _corpus(sides: Iterable[Iterable[Iterable[str]]]) -> Corpus:
    documents = [
        Document(f"{side}/{number}", text.strip(), (label,), side=side)
        for side, rows in zip(SIDES, sides, strict=True)
        for number, (text, label) in enumerate(rows, 1)
    ]
    return Corpus(documents, multilabel=False)
