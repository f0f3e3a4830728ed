"""Finding a corpus archive: cache, mirror, NLTK's data folders, publisher, conda-forge."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pipeline.corpora.archive import DamagedArchiveError
from pipeline.corpora.document import Corpus
from pipeline.errors import PipelineError
from pipeline.utils.backups import set_aside
from pipeline.utils.disk import PARTIAL, whole_file
from pipeline.utils.terminal import say

CONDA_TIMEOUT = 3600  # the package is 500 MB
RETRIES = 2  # at each of the publisher's addresses


@dataclass(frozen=True)
class Archive:
    file: str
    urls: list[str]
    checksum: str  # the publisher's, such as "md5:c2ac..."
    nltk_corpus: str | None = None


def read_archive(
    archive: Archive, reader: Callable[[Path], Corpus], cache: Path, timeout: float, conda: bool
) -> Corpus:
    source = fetch(archive, cache, timeout, conda)
    try:
        corpus = reader(source)
    except DamagedArchiveError:
        if source.parent != cache:
            raise
        # Not deleted, since the user may have put it there.
        say(f"{source} is damaged. It is now {set_aside(source).name}, and will be fetched again.")
        corpus = reader(source := fetch(archive, cache, timeout, conda))
    keep(source, archive, cache)
    return corpus


def fetch_folder(
    folder: str, urls: list[str], files: list[dict[str, str]], cache: Path, timeout: float
) -> Path:
    """A corpus of plain files. Nobody repacks those, so every copy must have its checksum."""
    for entry in files:
        name, addresses = f"{folder}/{entry['file']}", [url + entry["file"] for url in urls]
        archive = Archive(name, addresses, f"sha256:{entry['sha256']}")
        if (cache / name).exists() and _sha256(cache / name) != entry["sha256"]:
            kept = set_aside(cache / name).name
            say(f"{cache / name} is damaged. It is now {kept}, and will be fetched again.")
        (cache / folder).mkdir(parents=True, exist_ok=True)
        source = fetch(archive, cache, timeout, conda=False)
        if _sha256(source) != entry["sha256"]:
            raise DamagedArchiveError(source, "its checksum is not the published one")
        keep(source, archive, cache)
    return cache / folder


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


def fetch(archive: Archive, cache: Path, timeout: float, conda: bool) -> Path:
    """The first copy found: an archive, or a folder that NLTK has unzipped."""
    if path := local_copy(archive, cache):
        return path
    failures: list[str] = []
    if _from_publisher(archive, cache, timeout, failures):
        return cache / archive.file
    if conda and archive.nltk_corpus and _from_conda(archive, cache, failures):
        return cache / archive.file
    reasons = "; ".join(dict.fromkeys(failures))
    raise PipelineError(
        f"Can't get {archive.file} ({reasons}). Download it from {archive.urls[0]} "
        f"and put it in {(cache / archive.file).parent}, or in a folder that PIPELINE_MIRROR names."
    )


def keep(source: Path, archive: Archive, cache: Path) -> None:
    """Put a copy that has been read without fault into the cache."""
    if source == cache / archive.file:
        return
    with whole_file(cache / archive.file) as scratch:
        if source.is_dir():
            packed = shutil.make_archive(str(scratch), "zip", source.parent, source.name)
            Path(packed).replace(scratch)
        else:
            shutil.copyfile(source, scratch)


def local_copy(archive: Archive, cache: Path) -> Path | None:
    return next(filter(Path.exists, _local_copies(archive, cache)), None)


def _local_copies(archive: Archive, cache: Path) -> Iterator[Path]:
    yield cache / archive.file
    if mirror := os.environ.get("PIPELINE_MIRROR"):
        yield Path(mirror).expanduser() / archive.file
    if archive.nltk_corpus:
        from nltk.data import path as nltk_folders

        for folder in nltk_folders:
            yield Path(folder, "corpora", archive.file)
            yield Path(folder, "corpora", archive.nltk_corpus)


def _from_publisher(archive: Archive, cache: Path, timeout: float, failures: list[str]) -> bool:
    import pooch
    from requests import HTTPError, RequestException

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=True, timeout=timeout)
    registry = {archive.file: archive.checksum}
    for url in archive.urls:
        say(f"Downloading {url}")
        publisher = pooch.Pooch(cache, "", registry, {archive.file: url}, retry_if_failed=RETRIES)
        try:
            publisher.fetch(archive.file, downloader=downloader)
            return True
        except HTTPError as error:
            failures.append(f"the publisher answered {error.response.status_code}")
        except RequestException:
            failures.append("the publisher can't be reached")
        except ValueError:
            failures.append("the download was damaged: its checksum is not the published one")
    return False


def _from_conda(archive: Archive, cache: Path, failures: list[str]) -> bool:
    program = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if program is None:
        return False
    say(
        f"The publisher failed, so {Path(program).name} will take the same files from "
        "conda-forge's nltk_data (a 500 MB download, about 5 GB while unpacked, several minutes). "
        "download.conda=false turns this off."
    )
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(suffix=PARTIAL, prefix=".conda", dir=cache) as scratch:
        prefix = Path(scratch, "env")
        command = [program, "create", "--yes", "--quiet", "--no-deps", "--prefix", str(prefix)]
        command += ["--override-channels", "--channel", "conda-forge", "nltk_data"]
        # A package cache of its own, so that nothing but our corpus stays on disk.
        environment = os.environ | {"CONDA_PKGS_DIRS": str(Path(scratch, "packages"))}
        try:
            subprocess.run(
                command, env=environment, stdout=sys.__stderr__, timeout=CONDA_TIMEOUT, check=True
            )
        except subprocess.SubprocessError:
            failures.append(f"{Path(program).name} could not install nltk_data")
            return False
        for name in (archive.file, archive.nltk_corpus):
            if found := next(prefix.glob(f"*/nltk_data/corpora/{name}"), None):
                keep(found, archive, cache)
                return True
    failures.append("conda-forge's nltk_data does not hold it")
    return False
