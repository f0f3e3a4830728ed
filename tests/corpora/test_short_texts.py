import hashlib
from collections import Counter

import pytest

from pipeline.config.compose import Composer
from pipeline.corpora.fetch import fetch_folder
from pipeline.errors import PipelineError
from pipeline.stages import Folders
from pipeline.stages.download import download, read_corpus


@pytest.mark.parametrize(
    ("name", "train", "test", "classes"),
    [
        ("banking77", 10003, 3080, 77),
        ("clinc150", 15000, 4500, 150),
        ("tweet_emotion", 3257, 1421, 4),
    ],
)
def test_the_published_counts(mirror, tmp_path, name, train, test, classes):
    if not (mirror / name).is_dir():
        pytest.skip(f"needs {name} in PIPELINE_MIRROR")
    settings = Composer().settings([f"data={name}", f"output_dir={tmp_path}"])
    download(settings, Folders.under(tmp_path), tmp_path)
    corpus = read_corpus(tmp_path)
    assert Counter(one.side for one in corpus.documents) == {"train": train, "test": test}
    assert (len(corpus.classes), settings.choices.split) == (classes, "official")
    assert not any(label.isdecimal() for label in corpus.classes)


def test_a_damaged_copy_heals_in_the_cache_and_is_refused_in_a_mirror(tmp_path, monkeypatch):
    (tmp_path / "mirror/toy").mkdir(parents=True)
    (tmp_path / "mirror/toy/a.txt").write_text("whole")
    monkeypatch.setenv("PIPELINE_MIRROR", str(tmp_path / "mirror"))
    files = [{"file": "a.txt", "sha256": hashlib.sha256(b"whole").hexdigest()}]
    for _ in range(2):
        copy = fetch_folder("toy", [], files, tmp_path / "cache", 1) / "a.txt"
        assert copy.read_text() == "whole"
        copy.write_text("cut")
    (tmp_path / "mirror/toy/a.txt").write_text("cut")
    with pytest.raises(PipelineError, match=r"mirror/toy/a\.txt is damaged"):
        fetch_folder("toy", [], files, tmp_path / "cache", 1)
