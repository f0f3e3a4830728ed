"""A process for the heavy work, so that a crash or an out-of-memory kill costs one job.

Functions are named as "module:function": the caller never has to import them. loky's executor won't
do: it kills a busy worker before it can close its run, and replaces one whose memory has grown.
"""

import os
import signal
import subprocess
import sys
import warnings
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pkgutil import resolve_name
from typing import Any

from pipeline.errors import EXPECTED, PipelineError, describe
from pipeline.utils.processes import collect_garbage_rarely, exit_with_parent
from pipeline.utils.terminal import survive_any_encoding

GRACE_SECONDS = 3


class InProcess:
    """No isolation: for notebooks, whose output and classes live in this process."""

    def call(self, function: str, *arguments: Any) -> Any:
        return resolve_name(function)(*arguments)

    def close(self) -> None:
        pass


class Worker(InProcess):
    """Starts at once, and imports scikit-learn while the caller is still planning."""

    def __init__(self) -> None:
        self._start()

    def _start(self) -> None:
        self._connection, theirs = Pipe()
        # With our own path, it finds this very package, whatever the working folder holds.
        script = (
            f"import sys; sys.path[:] = {sys.path!a}; from {__name__} import serve; "
            f"serve({theirs.fileno()}, {os.getpid()})"
        )
        command = [sys.executable, "-c", script]
        with theirs:
            self._process = subprocess.Popen(command, pass_fds=[theirs.fileno()])

    def call(self, function: str, *arguments: Any) -> Any:
        self.send(function, *arguments)
        return self.receive()

    def send(self, function: str, *arguments: Any) -> None:
        with suppress(ConnectionError):  # `receive` will say how it died
            self._connection.send((function, arguments))

    def fileno(self) -> int:
        """Ready to be read once `receive` would not wait."""
        return self._connection.fileno()

    def receive(self) -> Any:
        try:
            result, error = self._connection.recv()
        except (EOFError, ConnectionError):
            status = self._process.wait()
            self._start()
            cause = signal.Signals(-status).name if status < 0 else f"exit status {status}"
            hint = " If memory ran out, lower n_jobs." if status == -signal.SIGKILL else ""
            raise PipelineError(f"The job's process died ({cause}).{hint}") from None
        if error:
            raise PipelineError(error)
        return result

    def close(self) -> None:
        self._process.terminate()
        try:
            self._process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()


def start_worker() -> InProcess:
    return Worker() if os.name == "posix" else InProcess()


def leave_signals_to_parent() -> None:
    """A scheduler warns every process of a job, and it is the parent's part to requeue it."""
    for warning in (signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2):
        signal.signal(warning, signal.SIG_IGN)


def serve(handle: int, parent: int) -> None:
    connection = Connection(handle)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's, which then stops us
    exit_with_parent(parent)
    collect_garbage_rarely()
    survive_any_encoding()
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    with suppress(KeyboardInterrupt, EOFError):
        import sklearn.base  # noqa: F401

        # An exception, so that an open run is closed and scratch files are removed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        while True:
            function, arguments = connection.recv()
            answer: tuple[Any, str | None]
            try:
                answer = resolve_name(function)(*arguments), None
            except EXPECTED as error:
                answer = None, describe(error)
            sys.stdout.flush()
            connection.send(answer)
