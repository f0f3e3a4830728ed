"""A stand-in for `python` that starts at once, with the libraries already imported.

Importing them takes several times as long as a small run. So a server imports them once, and forks
for each command. The fork takes the caller's arguments, folder, environment and open files, and
imports `pipeline` afresh from wherever Python would find it. The stand-in passes signals on to the
fork, and ends as the fork ends.

A test of start-up, of imports, of installation or of the tree of processes needs the real Python.
"""

import atexit
import gc
import json
import os
import runpy
import select
import shlex
import signal
import socket
import subprocess
import sys
import threading
import types
from contextlib import contextmanager, suppress
from importlib import import_module, invalidate_caches

# Ours are listed for what they import, and are themselves forgotten again.
PRELOADED = """
    pipeline.commands.run pipeline.sweep.job pipeline.sweep.summary pipeline.tracking.writing
    pipeline.models.linear pipeline.models.network pipeline.report.figures
    matplotlib.backends.backend_agg pyarrow.pandas_compat pyarrow.parquet
    mlflow.pyfunc.model mlflow.store.tracking.sqlalchemy_store
    mlflow.store.model_registry.sqlalchemy_store sqlalchemy.dialects.sqlite
"""
# Python or a preloaded library reads these as it starts, so a change calls for the real Python.
READ_AT_START = ("PYTHON", "LANG", "LC_", "OMP_", "OPENBLAS_", "MKL_", "NUMBA_", "MPL", "CUDA_")
PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2)
MOST_FILES = 64


@contextmanager
def serving(folder):
    """Yields the path of the stand-in, which is `python` in this folder."""
    python, address = folder / "python", str(folder / "socket")
    call = shlex.join([sys.executable, "-I", "-S", __file__, "call", address])
    python.write_text(f'#!/bin/sh\nexec {call} "$@"\n')
    python.chmod(0o755)
    with socket.create_server(address, family=socket.AF_UNIX) as listener:
        arguments = [sys.executable, "-P", __file__, "serve", str(listener.fileno()), python]
        server = subprocess.Popen(
            arguments,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=[listener.fileno()],
        )
    with server:  # it ends when its input is closed
        yield python


def call(address, *arguments):
    """The stand-in."""
    files = [int(name) for name in os.listdir("/proc/self/fd")]  # noqa: PTH208
    files = [number for number in files if os.path.lexists(f"/proc/self/fd/{number}")]
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    replies = connection.makefile()
    is_plain = arguments[:1] in [("-m",), ("-c",)] or arguments[:2] == ("-P", "-m")
    if not is_plain or json.loads(replies.readline()) != start_up_settings():
        os.execv(sys.executable, [sys.executable, *arguments])

    socket.send_fds(connection, [b"."], files)
    request = [arguments, os.getcwd(), dict(os.environ), files]  # noqa: PTH109
    connection.sendall(json.dumps(request).encode() + b"\n")
    fork = int(replies.readline())
    for number in PASSED_ON:
        signal.signal(number, lambda number, _: pass_on(fork, number))
    if (status := int(replies.readline())) < 0:
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status)


def pass_on(fork, number):
    with suppress(ProcessLookupError):
        os.kill(fork, number)


def start_up_settings():
    names = (name for name in os.environ if name.startswith(READ_AT_START))
    return {name: os.environ[name] for name in names if name != "PYTHONPATH"}


def serve(handle, python):
    settings, listener = start_up_settings(), socket.socket(fileno=int(handle))
    preload()
    sys.executable = python  # so that a command's own workers are forked too
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as connection:
            if not os.fork():
                listener.close()
                try:
                    attend(connection, settings)
                finally:
                    os._exit(1)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    os._exit(0)


def preload():
    gc.disable()
    added = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    usual = [folder for folder in sys.path if folder not in added]
    sys.path.insert(0, __file__.removesuffix("tests/fork_server.py"))
    for name in PRELOADED.split():
        import_module(name)
    import_module("sqlalchemy.orm").configure_mappers()
    import_module("hydra.core.plugins").Plugins.instance()
    for name in [name for name in sys.modules if name.partition(".")[0] == "pipeline"]:
        del sys.modules[name]
    sys.path[:] = usual
    gc.freeze()
    gc.enable()


def attend(connection, settings):
    """Starts one command and reports how it ended. If the stand-in is killed, so is the command."""
    connection.sendall(json.dumps(settings).encode() + b"\n")
    _, received, _, _ = socket.recv_fds(connection, 1, MOST_FILES)
    with connection.makefile() as requests:
        arguments, folder, environment, numbers = json.loads(requests.readline())
    if not (fork := os.fork()):
        connection.close()
        take_files(received, numbers)
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(environment)
        run(arguments)
    for file in received:
        os.close(file)
    connection.sendall(b"%d\n" % fork)
    if connection in select.select([connection, os.pidfd_open(fork)], [], [])[0]:
        os.kill(fork, signal.SIGKILL)
    connection.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(fork, 0)[1]))


def take_files(received, numbers):
    """Each gets the number that it had in the caller, by way of one that is out of the way."""
    spare = max(*received, *numbers) + 1
    for at, file in enumerate(received):
        os.dup2(file, spare + at)
        os.close(file)
    for at, number in enumerate(numbers):
        os.dup2(spare + at, number)
        os.close(spare + at)


def run(arguments):
    """As Python runs `-m` or `-c`, except that it does not take the libraries apart at the end."""
    sys.path[:0] = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    if arguments[0] == "-P":
        del arguments[0]
    else:
        sys.path.insert(0, os.getcwd() if arguments[0] == "-m" else "")  # noqa: PTH109
    invalidate_caches()
    sys.modules["numpy"].random.seed()
    sys.modules["__main__"] = main = types.ModuleType("__main__")
    kind, program, *sys.argv[1:] = arguments
    sys.argv[0], status = kind, 0
    try:
        if kind == "-m":
            runpy.run_module(program, run_name="__main__", alter_sys=True)
        else:
            exec(program, vars(main))
    except SystemExit as end:
        status = end.code or 0
        if not isinstance(status, int):
            print(status, file=sys.stderr)
            status = 1
    except BaseException:
        sys.excepthook(*sys.exc_info())
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    os._exit(status)


if __name__ == "__main__":
    {"call": call, "serve": serve}[sys.argv[1]](*sys.argv[2:])
