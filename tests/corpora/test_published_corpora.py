"""The three-layer Bayes paper's corpora: formats on small samples, counts on the real archives."""

import io
import tarfile
import zipfile
from collections import Counter

import numpy as np
import pytest

from pipeline.corpora import imdb, newsgroups
from pipeline.corpora.reuters_sgml import parse_stories, read_r8, read_r52
from pipeline.corpora.shapes import OUTLINES, generate_shape
from pipeline.corpora.trec import read_trec
from pipeline.errors import PipelineError


def write_tar(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def story(number, text, topics="<D>ship</D>", split="TRAIN", indexed="YES"):
    return (
        f'<REUTERS TOPICS="{indexed}" LEWISSPLIT="{split}" NEWID="{number}">\n'
        f"<TOPICS>{topics}</TOPICS><PLACES><D>usa</D></PLACES>\n{text}</TEXT>\n</REUTERS>\n"
    )


@pytest.mark.parametrize(
    ("read", "file", "train", "test", "classes"),
    [
        (read_r8, "reuters21578.tar.gz", 5485, 2189, 8),
        (read_r52, "reuters21578.tar.gz", 6532, 2568, 52),
        (newsgroups.read_newsgroups, "20news-bydate.tar.gz", 11_314, 7532, 20),
        (imdb.read_imdb, "aclImdb_v1.tar.gz", 25_000, 25_000, 2),
        (read_trec, "qc.zip", 5452, 500, 6),
        (lambda path: read_trec(path, fine=True), "qc.zip", 5452, 500, 50),
    ],
    ids=["r8", "r52", "newsgroups", "imdb", "trec", "trec_fine"],
)
def test_published_counts(mirror, read, file, train, test, classes):
    if not (mirror / file).exists():
        pytest.skip(f"needs {file} in PIPELINE_MIRROR")
    corpus = read(mirror / file)
    assert Counter(document.side for document in corpus.documents) == {"train": train, "test": test}
    assert len({document.id for document in corpus.documents}) == train + test
    assert len(corpus.classes) == classes
    assert all(len(d.labels) == 1 and d.full_text.strip() for d in corpus.documents)


@pytest.mark.parametrize("read", [read_r8, newsgroups.read_newsgroups, imdb.read_imdb, read_trec])
def test_an_incomplete_archive_is_refused(tmp_path, read):
    with pytest.raises(PipelineError, match="is damaged: it holds 0 "):
        read(write_tar(tmp_path / "corpus.tar.gz", [("README", b"nothing else")]))


def test_sgml_keeps_single_topic_modapte_stories_of_every_type():
    plain = "<TEXT>&#2;<TITLE>PORT &lt;P></TITLE><DATELINE>X -</DATELINE><BODY>It shut.&#3;</BODY>"
    sgml = (
        story(1, plain)
        + story(2, '<TEXT TYPE="BRIEF">***<TITLE>FLASH\n</TITLE>Blah blah blah.', split="TEST")
        + story(3, '<TEXT TYPE="UNPROC">&#2;\nBare text\n&#3;')
        + story(4, plain, topics="<D>ship</D><D>crude</D>")
        + story(5, plain, topics="")
        + story(6, plain, split="NOT-USED")
        + story(7, plain, indexed="NO")
    )
    assert [(s.id, s.side, s.title, s.text, s.labels) for s in parse_stories(sgml)] == [
        ("1", "train", "PORT <P>", "It shut.", ("ship",)),
        ("2", "test", "FLASH", "", ("ship",)),
        ("3", "train", "", "Bare text", ("ship",)),
    ]


def test_reviews_keep_the_unlabelled_apart_and_ignore_archive_order(tmp_path, monkeypatch):
    monkeypatch.setattr(imdb, "expect_count", lambda *_: None)
    files = [
        ("aclImdb/train/pos/10_9.txt", "Très<br />bien".encode()),
        ("aclImdb/train/pos/2_7.txt", b"Fine"),
        ("aclImdb/train/unsup/0_0.txt", b"Unlabelled"),
        ("aclImdb/train/urls_pos.txt", b""),
        ("aclImdb/train/labeledBow.feat", b"9 0:1"),
    ]
    corpus = imdb.read_imdb(write_tar(tmp_path / "a.tar.gz", files))
    assert [review.text for review in corpus.documents] == ["Fine", "Très\nbien"]
    assert [(review.text, review.labels) for review in corpus.unlabelled] == [("Unlabelled", ())]
    assert corpus == imdb.read_imdb(write_tar(tmp_path / "b.tar.gz", files[::-1]))


def test_a_posts_subject_becomes_its_title(tmp_path, monkeypatch):
    monkeypatch.setattr(newsgroups, "expect_count", lambda *_: None)
    files = [
        ("20news-bydate-test/sci.med/10", b"Lines: 1\nSubject: Caf\xe9\n\nSubject: quoted"),
        ("20news-bydate-test/sci.med/9", b"No headers"),
    ]
    posts = newsgroups.read_newsgroups(write_tar(tmp_path / "a.tar.gz", files)).documents
    assert [(post.title, post.text) for post in posts] == [
        ("", "No headers"),
        ("Café", "Lines: 1\n\nSubject: quoted"),
    ]


def test_questions_read_the_same_zipped_or_not(tmp_path):
    with zipfile.ZipFile(tmp_path / "qc.zip", "w") as archive:
        archive.writestr("qc/train.txt", b"LOC:city Where is M\xe1laga ?\n" * 5452)
        archive.writestr("qc/test.txt", b"HUM:ind Who ?\n" * 500)
        archive.extractall(tmp_path)
    corpus = read_trec(tmp_path / "qc.zip")
    assert corpus == read_trec(tmp_path / "qc")
    assert (corpus.documents[0].text, corpus.classes) == ("Where is Málaga ?", ["HUM", "LOC"])
    assert read_trec(tmp_path / "qc", fine=True).classes == ["HUM.ind", "LOC.city"]


@pytest.mark.parametrize("shape", OUTLINES)
def test_shapes_are_fixed_balanced_and_one_unit_apart(shape):
    points = generate_shape(shape).documents
    assert points == generate_shape(shape).documents
    assert set(Counter((point.side, point.labels) for point in points).values()) == {1000}
    assert len({point.text for point in points}) == len(points)  # or splits would group them

    a, b = ([OUTLINES[shape](label, t) for t in np.arange(200) / 200] for label in (0, 1))
    assert np.abs(np.subtract.outer(a, b)).min() == pytest.approx(1, abs=0.01)


def test_an_unknown_shape_lists_the_known_ones():
    with pytest.raises(PipelineError, match="ring, dots, xor, s_curve"):
        generate_shape("spiral")
