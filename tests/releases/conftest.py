import sys

import pytest


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder, and has imported no plug-in from another test's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    for name in ("released_plugins", "tuned_plugin", "shipped_plugin", "topicbench_loader"):
        sys.modules.pop(name, None)
