"""The tests' quick `python` ends, reads and writes as the real one does."""

import os
import signal
import subprocess
import sys

import pytest

from pipeline.utils.processes import is_alive
from tests.support import quick_python, shell, wait_until

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "program",
    [
        "import os, sys; print(input(), os.environ['WORD'], os.getcwd(), sys.argv, sys.path[0])",
        "import atexit, sys; atexit.register(print, 'last'); sys.exit(3)",
        "raise SystemExit('a sentence')",
        "raise KeyError('a bug')",
        "import os; os.kill(os.getpid(), 9)",
        "import sys; print('pipeline' in sys.modules)",
    ],
)
def test_a_program_ends_as_in_the_real_python(program, tmp_path):
    def outcome(python):
        options = {"input": "typed", "cwd": tmp_path, "env": os.environ | {"WORD": "é"}}
        done = shell(python, "-c", program, "a b", check=False, **options)
        return done.returncode, done.stdout, done.stderr.splitlines()[-1:]

    assert outcome(quick_python()) == outcome(sys.executable)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the quick one")
def test_a_setting_that_is_read_at_the_start_gets_the_real_python():
    arguments = [quick_python(), "-c", "import sys; print('sklearn' in sys.modules)"]
    assert shell(*arguments).stdout == "True\n"
    assert shell(*arguments, env=os.environ | {"PYTHONHASHSEED": "7"}).stdout == "False\n"


def test_a_kill_reaches_the_fork():
    program = "import os, time; print(os.getpid(), flush=True); time.sleep(600)"
    with subprocess.Popen([quick_python(), "-c", program], stdout=subprocess.PIPE) as process:
        fork = int(process.stdout.readline())
        process.send_signal(signal.SIGKILL)
    wait_until(lambda: not is_alive(fork), seconds=30)
