"""The step of `make` that spares a machine with no GPU from CUDA, with stand-ins for the tools."""

import os

import pytest

from tests.support import ROOT, shell

PYTHON = """#!/bin/sh
echo "$*" >> "$LOG"
case "$*" in
*+cpu) [ "$SOURCE" = pip ] ;;
*" uv") mkdir "$6/bin" && cp "$(dirname "$0")/uv" "$6/bin" ;;
esac
"""
UV = '#!/bin/sh\necho "uv $*" >> "$LOG"\n[ "$SOURCE" = uv ]\n'


@pytest.mark.slow
@pytest.mark.parametrize(
    ("gpu", "source", "last_call", "warns"),
    [
        (False, "pip", "torch==9+cpu", False),
        (False, "uv", "--torch-backend cpu torch==9", False),
        (False, "none", "--torch-backend cpu torch==9", True),
        (True, "pip", "", False),
    ],
)
def test_the_first_source_of_a_cpu_build_is_taken(tmp_path, gpu, source, last_call, warns):
    tools = {"python": PYTHON, "uv": UV, "uname": "#!/bin/sh\necho Linux"}
    for name, script in (tools | {"nvidia-smi": f"#!/bin/sh\nexit {int(not gpu)}"}).items():
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    (log := tmp_path / "log").touch()
    environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "LOG": str(log), "SOURCE": source}
    done = shell("sh", ROOT / "scripts/cpu-torch.sh", tmp_path, "torch==9", env=environment)
    assert log.read_text().strip().endswith(last_call)
    assert (bool(log.read_text()), "with CUDA" in done.stderr) == (not gpu, warns)
