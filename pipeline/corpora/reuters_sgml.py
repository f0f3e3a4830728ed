"""R52 and R8: the single-topic ModApte stories, derived from the original Reuters-21578 SGML."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

from pipeline.corpora.archive import expect_count, members
from pipeline.corpora.document import Corpus, Document

# The ten largest topics less corn and wheat, whose stories are nearly all about grain as well.
R8_TOPICS = {"acq", "crude", "earn", "grain", "interest", "money-fx", "ship", "trade"}

SGML_FILE = re.compile(r"(?:^|/)reut2-\d{3}\.sgm$")
STORY = re.compile(r"<REUTERS ([^>]*)>(.*?)</REUTERS>", re.DOTALL)
ATTRIBUTE = re.compile(r'(\w+)="([^"]*)"')


def read_r52(path: Path) -> Corpus:
    """The stories with exactly one topic, for the 52 topics that have some on both sides."""
    stories = sorted(_single_topic_stories(path), key=lambda story: int(story.id))
    trained = {story.labels for story in stories if story.side == "train"}
    tested = {story.labels for story in stories if story.side == "test"}
    shared = trained & tested
    kept = [story for story in stories if story.labels in shared]
    return _checked(path, kept, train=6532, test=2568)


def read_r8(path: Path) -> Corpus:
    """The R52 stories whose topic is among the ten largest."""
    kept = [story for story in read_r52(path).documents if story.labels[0] in R8_TOPICS]
    return _checked(path, kept, train=5485, test=2189)


def _checked(path: Path, stories: list[Document], train: int, test: int) -> Corpus:
    sides = [story.side for story in stories]
    expect_count(path, "training stories", sides.count("train"), train)
    expect_count(path, "test stories", sides.count("test"), test)
    return Corpus(stories, multilabel=False)


def _single_topic_stories(path: Path) -> Iterator[Document]:
    for name, content in members(path):
        if SGML_FILE.search(name):
            yield from parse_stories(content.decode("latin-1"))


def parse_stories(sgml: str) -> Iterator[Document]:
    """The ModApte stories of one SGML file that have exactly one topic tag."""
    for opening_tag, story in STORY.findall(sgml):
        attributes = dict(ATTRIBUTE.findall(opening_tag))
        topics = re.findall(r"<D>(.*?)</D>", _element("TOPICS", story))
        split = attributes.get("LEWISSPLIT")
        if attributes.get("TOPICS") == "YES" and split in ("TRAIN", "TEST") and len(topics) == 1:
            # An unprocessed story is bare text. A brief has a title and only filler after it.
            body = _element("TEXT" if '<TEXT TYPE="UNPROC"' in story else "BODY", story)
            yield Document(
                id=attributes["NEWID"],
                title=_plain(_element("TITLE", story)),
                text=_plain(body),
                labels=(topics[0],),
                side="train" if split == "TRAIN" else "test",
            )


def _element(tag: str, story: str) -> str:
    found = re.search(rf"<{tag}\b[^>]*>(.*?)</{tag}>", story, re.DOTALL)
    return found[1] if found else ""


def _plain(markup: str) -> str:
    """Resolve entities; the newswire's control codes, such as &#3;, resolve to nothing."""
    return html.unescape(markup).strip()
