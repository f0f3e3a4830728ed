import compileall
import sys
import zipfile

import pytest

from tests.support import ROOT, shell


@pytest.fixture(scope="session")
def unpacked_wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    shell(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", str(folder), cwd=ROOT)
    (wheel,) = folder.glob("topicbench-*.whl")
    zipfile.ZipFile(wheel).extractall(folder / "installed")
    compileall.compile_dir(folder / "installed", quiet=1)  # as pip does
    return folder / "installed"


@pytest.fixture
def installed(unpacked_wheel, monkeypatch):
    """The folder of an installed wheel, from which other processes now import the package."""
    monkeypatch.setenv("PYTHONPATH", str(unpacked_wheel))
    return unpacked_wheel
