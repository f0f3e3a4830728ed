"""The Large Movie Review dataset."""

import re
from pathlib import Path

from pipeline.corpora.archive import expect_count, members
from pipeline.corpora.document import Corpus, Document

# The archive also holds lists of addresses and ready-made features.
REVIEW_FILE = re.compile(r"(?:^|/)(train|test)/(neg|pos|unsup)/(\d+)_(\d+)\.txt$")


def read_imdb(path: Path) -> Corpus:
    """The reviews in the publisher's numbering, with HTML line breaks resolved."""
    found = {}
    for name, content in members(path):
        if parts := REVIEW_FILE.search(name):
            side, sentiment, number, stars = parts.groups()
            found[side, sentiment, int(number)] = Document(
                id=f"{side}/{sentiment}/{number}_{stars}",
                text=content.decode("utf-8", errors="replace").replace("<br />", "\n"),
                labels=() if sentiment == "unsup" else (sentiment,),
                side="train" if side == "train" else "test",
            )
    everything = [found[key] for key in sorted(found)]
    reviews = [review for review in everything if review.labels]
    sides = [review.side for review in reviews]
    expect_count(path, "training reviews", sides.count("train"), 25_000)
    expect_count(path, "test reviews", sides.count("test"), 25_000)
    return Corpus(reviews, False, unlabelled=[one for one in everything if not one.labels])
