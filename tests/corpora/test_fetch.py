import hashlib
import sys
import threading
import zipfile
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from pipeline.corpora.archive import members
from pipeline.corpora.fetch import Archive, fetch, keep, read_archive
from pipeline.corpora.reuters import read_reuters
from pipeline.errors import PipelineError

CONTENT = {"toy/a.txt": b"alpha"}
FAKE_CONDA = """#!{python}
import pathlib, sys
prefix = pathlib.Path(sys.argv[sys.argv.index("--prefix") + 1])
for name in ("toy", "unwanted"):
    folder = prefix / "lib/nltk_data/corpora" / name
    folder.mkdir(parents=True)
    (folder / "a.txt").write_text("alpha")
"""


class Publisher(SimpleHTTPRequestHandler):
    outages = ()

    def do_GET(self):
        self.send_error(self.outages.pop()) if self.outages else super().do_GET()


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """An archive that only a publisher on loopback has."""
    for name in ("publisher", "mirror", "nltk/corpora", "bin"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setenv("PIPELINE_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr("nltk.data.path", [str(tmp_path / "nltk")])
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setattr(Publisher, "outages", [])
    file = tmp_path / "publisher/toy.zip"
    with zipfile.ZipFile(file, "w") as zipped:
        zipped.writestr("toy/a.txt", "alpha")
    handler = partial(Publisher, directory=file.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as publisher:
        threading.Thread(target=publisher.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{publisher.server_port}/toy.zip"
        yield Archive("toy.zip", [url], f"md5:{hashlib.md5(file.read_bytes()).hexdigest()}", "toy")
        publisher.shutdown()


def test_sources_are_tried_in_order(archive, tmp_path):
    cache = tmp_path / "cache"
    for place in ("nltk/corpora/toy", "mirror/toy.zip", "cache/toy.zip"):
        (tmp_path / place).mkdir(parents=True)
        assert fetch(archive, cache, 5, True) == tmp_path / place


def test_the_publisher_fills_the_cache(archive, tmp_path):
    assert dict(members(fetch(archive, tmp_path / "cache", 5, False))) == CONTENT


def test_a_wrong_checksum_keeps_nothing_and_says_what_to_do(archive, tmp_path):
    with pytest.raises(PipelineError, match="checksum") as error:
        fetch(replace(archive, checksum="md5:00"), tmp_path / "cache", 5, True)
    assert all(part in str(error.value) for part in (archive.urls[0], str(tmp_path / "cache")))
    assert not list((tmp_path / "cache").iterdir())


def test_conda_is_the_last_resort_and_can_be_turned_off(archive, tmp_path):
    (tmp_path / "publisher/toy.zip").unlink()
    (tmp_path / "bin/mamba").write_text(FAKE_CONDA.format(python=sys.executable))
    (tmp_path / "bin/mamba").chmod(0o755)
    with pytest.raises(PipelineError, match="404"):
        fetch(archive, tmp_path / "cache", 5, conda=False)
    assert dict(members(fetch(archive, tmp_path / "cache", 5, conda=True))) == CONTENT
    assert [path.name for path in (tmp_path / "cache").iterdir()] == ["toy.zip"]


def test_an_unzipped_folder_is_cached_as_an_archive(archive, tmp_path):
    zipfile.ZipFile(tmp_path / "publisher/toy.zip").extractall(tmp_path / "nltk/corpora")
    keep(tmp_path / "nltk/corpora/toy", archive, tmp_path / "cache")
    assert dict(members(tmp_path / "cache/toy.zip")) == CONTENT


@pytest.mark.parametrize("cut", [0, 40, None])
def test_a_damaged_or_different_archive_is_refused(archive, tmp_path, cut):
    file = tmp_path / "reuters.zip"
    file.write_bytes((tmp_path / "publisher/toy.zip").read_bytes()[:cut])
    with pytest.raises(PipelineError, match=r"reuters\.zip is damaged"):
        read_reuters(file)


def test_a_failure_is_tried_twice_more(archive, tmp_path):
    Publisher.outages += [503] * 3
    with pytest.raises(PipelineError, match="503"):
        fetch(archive, tmp_path / "cache", 5, False)
    Publisher.outages += [503, 429]
    assert dict(members(fetch(archive, tmp_path / "cache", 5, False))) == CONTENT


def test_the_next_address_is_tried_and_may_fill_a_folder(archive, tmp_path):
    archive = replace(archive, file="set/toy.zip", urls=[f"{archive.urls[0]}.gone", *archive.urls])
    assert fetch(archive, tmp_path / "cache", 5, False) == tmp_path / "cache/set/toy.zip"
    assert dict(members(tmp_path / "cache/set/toy.zip")) == CONTENT


def test_a_damaged_copy_in_the_cache_is_set_aside_and_fetched_again(archive, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/toy.zip").write_text("half")
    read = read_archive(archive, lambda path: dict(members(path)), tmp_path / "cache", 5, False)
    assert read == CONTENT
    assert (tmp_path / "cache/toy.backup1.zip").read_text() == "half"
