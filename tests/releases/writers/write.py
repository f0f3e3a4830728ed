"""Has a released commit write the archives in ../saved: `write.py COMMIT FOLDER [ARCHIVE ...]`.

FOLDER is a new folder to work in, which is removed afterwards. Stores hold absolute paths, so
choose one that says nothing of your machine, such as /srv/project. COMMIT.py, beside this file, has
a function for each archive. An archive that exists is never written again.
"""

import getpass
import hashlib
import json
import lzma
import os
import re
import runpy
import shutil
import subprocess
import sys
import tarfile
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]


def write_archives(commit, folder, names):
    release, saved = folder / "topicbench", HERE.parent / "saved" / commit
    subprocess.run(["git", "clone", "-q", "--no-checkout", ROOT, release], check=True)
    subprocess.run(["git", "checkout", "-q", commit], cwd=release, check=True)
    sys.path.insert(0, str(release))
    writers = runpy.run_path(str(HERE / f"{commit}.py"))["ARCHIVES"]
    assert Path(sys.modules["pipeline"].__file__).is_relative_to(release)

    saved.mkdir(parents=True, exist_ok=True)
    if not (saved / "names.json").exists():
        (saved / "names.json").write_text(json.dumps(public_names(release), indent=2) + "\n")
    for name in names or writers:
        if not (archive := saved / f"{name}.tar.xz").exists():
            (folder / name).mkdir()
            with chdir(folder / name):
                writers[name]()
            pack(folder / name, archive)


def public_names(release):
    """The classes and functions that its configs and its reference name."""
    configs = "".join(file.read_text() for file in release.glob("conf/**/*.yaml"))
    names = set(re.findall(r"_target_: (\S+)", configs))
    models = (release / "docs/reference.md").read_text().split("## Models")[1].split("##")[0]
    names |= {f"pipeline.models.{name}" for name in re.findall(r"`([A-Z]\w+)`", models)}
    return sorted(names)


def pack(folder, archive):
    """Every model bundles the same code, so a repeated source file is stored as a link."""
    private = [os.fsencode(path) for path in (ROOT, Path.home(), sys.prefix)]
    paths = sorted(path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    for file in filter(Path.is_file, paths):
        assert not any(path + b"/" in file.read_bytes() for path in private), file
    first = {}
    with tarfile.open(archive, "w:xz", preset=9 | lzma.PRESET_EXTREME, dereference=True) as tar:
        for path in paths:
            member = tar.gettarinfo(path, str(path.relative_to(folder)))
            member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
            if path.is_dir():
                tar.addfile(member)
                continue
            if "/bundled/" in member.name:
                original = first.setdefault(hashlib.sha256(path.read_bytes()).digest(), member.name)
                if original != member.name:
                    member.type, member.linkname, member.size = tarfile.LNKTYPE, original, 0
            with path.open("rb") as content:
                tar.addfile(member, content)


def thumbnails():
    """At their full size, the figures would be most of an archive."""
    from matplotlib.figure import Figure

    save = Figure.savefig
    return patch.object(Figure, "savefig", lambda *given, **keys: save(*given, **keys | {"dpi": 8}))


if __name__ == "__main__":
    commit, folder, names = sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3:]
    folder.mkdir(parents=True)
    os.environ.pop("MLFLOW_TRACKING_URI", None)
    os.environ.pop("MLFLOW_EXPERIMENT_NAME", None)
    os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", XDG_STATE_HOME=str(folder / "state"))
    try:
        with (
            patch("socket.gethostname", return_value="host"),
            patch.object(getpass, "getuser", return_value="user"),
            thumbnails(),
        ):
            write_archives(commit, folder, names)
    finally:
        shutil.rmtree(folder)
