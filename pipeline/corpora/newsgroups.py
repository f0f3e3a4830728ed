"""20 Newsgroups, in the version split by date."""

import re
from pathlib import Path

from pipeline.corpora.archive import expect_count, members
from pipeline.corpora.document import Corpus, Document

POST_FILE = re.compile(r"(?:^|/)20news-bydate-(train|test)/([^/]+)/(\d+)$")
SUBJECT = re.compile(r"^Subject:(.*)\n?", re.MULTILINE)


def read_newsgroups(path: Path) -> Corpus:
    """Whole posts: the subject is the title; other headers, quotes and signatures are text."""
    posts = {}
    for name, content in members(path):
        if found := POST_FILE.search(name):
            side, group, number = found.groups()
            title, text = split_subject(content.decode("latin-1"))
            posts[side, group, int(number)] = Document(
                id=f"{side}/{group}/{number}",
                title=title,
                text=text,
                labels=(group,),
                side="train" if side == "train" else "test",
            )
    sides = [post.side for post in posts.values()]
    expect_count(path, "training posts", sides.count("train"), 11_314)
    expect_count(path, "test posts", sides.count("test"), 7_532)
    return Corpus([posts[key] for key in sorted(posts)], multilabel=False)


def split_subject(post: str) -> tuple[str, str]:
    """A post's subject, and the post without that line."""
    subject = SUBJECT.search(post)
    if not subject:
        return "", post
    return subject[1].strip(), post[: subject.start()] + post[subject.end() :]
