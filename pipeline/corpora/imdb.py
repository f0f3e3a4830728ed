"""The Large Movie Review dataset."""

import re
from pathlib import Path

from pipeline.corpora.archive import expect_count, members
from pipeline.corpora.document import Corpus, Document

# The archive also holds unlabelled reviews, lists of addresses and ready-made features.
REVIEW_FILE = re.compile(r"(?:^|/)(train|test)/(neg|pos)/(\d+)_(\d+)\.txt$")


def read_imdb(path: Path) -> Corpus:
    """The labelled reviews in the publisher's numbering, with HTML line breaks resolved."""
    reviews = {}
    for name, content in members(path):
        if found := REVIEW_FILE.search(name):
            side, sentiment, number, stars = found.groups()
            reviews[side, sentiment, int(number)] = Document(
                id=f"{side}/{sentiment}/{number}_{stars}",
                text=content.decode("utf-8", errors="replace").replace("<br />", "\n"),
                labels=(sentiment,),
                side="train" if side == "train" else "test",
            )
    sides = [review.side for review in reviews.values()]
    expect_count(path, "training reviews", sides.count("train"), 25_000)
    expect_count(path, "test reviews", sides.count("test"), 25_000)
    return Corpus([reviews[key] for key in sorted(reviews)], multilabel=False)
