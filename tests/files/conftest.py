import csv
import io
import json

import pytest

from pipeline.corpora.files import read_files, stream_documents
from tests.files.exports import LISTS


@pytest.fixture
def tickets():
    """Twelve (text, label) pairs with the commas, quotes and accents of real texts."""
    texts = {
        "billing": [
            "I was charged twice, please refund me",
            "The café invoice shows a wrong total",
            'Why does my bill say "overdue" again?',
            "Can I pay in £ instead; it's cheaper",
        ],
        "login": [
            "My password no longer works",
            "Locked out, and the reset mail never comes",
            "The code from my phone is refused",
            "Zoë cannot sign in since Monday",
        ],
        "shipping": [
            "The parcel is three weeks late",
            "Wrong address on my order, can you fix it?",
            'The 12" box arrived crushed',
            "Where is the tracking number?",
        ],
    }
    return [(texts[label][turn], label) for turn in range(4) for label in texts]


@pytest.fixture
def write(tmp_path):
    """Save bytes, a string, or rows (as CSV) under a name."""

    def write(name, content, encoding="utf-8", **dialect):
        if not isinstance(content, str | bytes):
            buffer = io.StringIO()
            csv.writer(buffer, **dialect).writerows(content)
            content = buffer.getvalue()
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write


@pytest.fixture
def read():
    """Read a file as (text, label, ...) tuples, checking that prediction sees the same texts."""

    def read(path, **settings):
        corpus = read_files(path, **settings)
        trained = [(one.title, one.text) for one in corpus.documents]
        for hint in (None, corpus.text_columns):
            streamed = stream_documents(path, text_hint=hint, **settings)
            remaining = iter([(one.title, one.text) for one in streamed])
            assert all(document in remaining for document in trained)
        return [(one.full_text, *one.labels) for one in corpus.documents]

    return read


@pytest.fixture
def notes():
    return lambda path, **settings: "\n".join(read_files(path, **settings).notes)


@pytest.fixture
def save(write, tickets):
    """Write a record per ticket, whose fields are made from its list of labels."""

    def save(fields, suffix="jsonl"):
        records = [
            {"text": text} | fields(labels)
            for (text, _), labels in zip(tickets, LISTS, strict=True)
        ]
        if suffix == "csv":
            return write("a.csv", [list(records[0]), *(record.values() for record in records)])
        return write("a.jsonl", "\n".join(map(json.dumps, records)))

    return save
