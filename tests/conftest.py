import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("PIPELINE_MIRROR")
    if not folder or not Path(folder, "reuters.zip").exists():
        pytest.skip("needs the real corpora: set PIPELINE_MIRROR to a folder of their archives")
    return Path(folder)
