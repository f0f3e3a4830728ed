"""Li and Roth's TREC questions, classified by the kind of answer they ask for."""

from pathlib import Path, PurePosixPath
from typing import Literal

from pipeline.corpora.archive import expect_count, members
from pipeline.corpora.document import Corpus, Document

QUESTIONS: dict[Literal["train", "test"], int] = {"train": 5452, "test": 500}


def read_trec(path: Path, fine: bool = False) -> Corpus:
    """Read the `qc` zip or folder: 6 classes such as LOC, or 50 fine ones such as LOC.city."""
    files = {PurePosixPath(name).name: content for name, content in members(path)}
    questions = []
    for side, expected in QUESTIONS.items():
        lines = files.get(f"{side}.txt", b"").splitlines()
        expect_count(path, f"{side} questions", len(lines), expected)
        for number, line in enumerate(lines, start=1):
            tag, _, text = line.decode("latin-1").partition(" ")
            # Class names end up in metric and file names, where a colon is not portable.
            label = tag.replace(":", ".") if fine else tag.partition(":")[0]
            questions.append(Document(id=f"{side}/{number}", text=text, labels=(label,), side=side))
    return Corpus(questions, multilabel=False)
