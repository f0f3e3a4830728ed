"""Reuters-21578 ApteMod, in the layout that NLTK distributes."""

import html
import re
from collections import Counter
from pathlib import Path

from pipeline.corpora.archive import expect_count, members
from pipeline.corpora.document import Corpus, Document

STORIES = 10_788


def read_reuters(path: Path, top: int | None = None) -> Corpus:
    """The stories that have one of the `top` most frequent topics, labelled with those alone."""
    files = {name.partition("/")[2]: content for name, content in members(path)}
    listing = (line.split() for line in files.get("cats.txt", b"").decode("latin-1").splitlines())
    topics = {fields[0]: set(fields[1:]) for fields in listing if fields and fields[0] in files}
    expect_count(path, "stories", len(topics), STORIES)

    sizes = Counter(topic for story in topics.values() for topic in story)
    kept = {topic for topic, _ in sizes.most_common(top)}
    documents = [
        _story(name, files[name], topics[name] & kept)
        for name in sorted(topics)
        if topics[name] & kept
    ]
    return Corpus(documents, multilabel=True)


def _story(name: str, content: bytes, topics: set[str]) -> Document:
    # One story is not UTF-8. Only whole entities are unescaped: "R&D" must stay as it is.
    text = re.sub(r"&#?\w+;", lambda match: html.unescape(match[0]), content.decode("latin-1"))
    title, _, body = text.partition("\n")
    return Document(
        id=name,
        title=title.strip(),
        text=body.strip(),
        labels=tuple(sorted(topics)),
        side="test" if name.startswith("test/") else "train",
    )
