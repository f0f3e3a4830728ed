"""Small corpora, commands and loopback servers that several test files use."""

import atexit
import csv
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
import requests

from tests import fork_server

ROOT = Path(__file__).parents[1]
SMALL_NETWORK = ["model.hidden=[24,24]", "model.max_epochs=4"]
BAYES = ["model=naive_bayes", "model.alpha=0.3"]  # choosing alpha is most of a small run
KEYWORD = {"billing": "invoice", "login": "password", "shipping": "parcel"}
FILLER = ["please", "help", "today", "account", "order", "problem", "thanks", "urgent", "team"]


def tickets(count=150, multilabel=False, seed=0):
    """Pairs of text and labels, in which one planted word gives away each label."""
    draw = random.Random(seed)
    rows = []
    for _ in range(count):
        labels = sorted(draw.sample(list(KEYWORD), draw.choice([1, 1, 2]) if multilabel else 1))
        words = draw.choices(FILLER, k=8) + [KEYWORD[label] for label in labels]
        draw.shuffle(words)
        rows.append((" ".join(words), labels))
    return rows


def wordy_tickets(count, multilabel=False, seed=0, shares=(1, 1, 1)):
    """Each class has 120 words, so a few labelled texts show only some of them.

    They are not spelled alike, or character n-grams would give the others away.
    """
    draw = random.Random(seed)
    spellings = list(map("".join, product("bdfgklmnprstvz", "aiou", "bdfgklmnprstvz", "aiou")))
    words = random.Random(0).sample(spellings, 120 * len(KEYWORD))
    words_of = {label: words[k :: len(KEYWORD)] for k, label in enumerate(KEYWORD)}
    rows = []
    for _ in range(count):
        labels = sorted(set(draw.choices(list(KEYWORD), shares, k=1 + multilabel)))
        own = [word for label in labels for word in draw.sample(words_of[label], 7)]
        rows.append((" ".join(own + draw.choices(FILLER, k=3)), labels))
    return rows


def write_tickets(path, rows):
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text", "label"])
        writer.writerows([f"t{k}", text, "|".join(labels)] for k, (text, labels) in enumerate(rows))
    return path


@cache
def quick_python():
    """The path of a `python` that has the libraries imported already. See fork_server.py."""
    if sys.platform != "linux":  # elsewhere, not every library survives a fork
        return sys.executable
    stack = ExitStack()
    atexit.register(stack.close)
    folder = stack.enter_context(TemporaryDirectory())
    return str(stack.enter_context(fork_server.serving(Path(folder))))


def with_quick_python():
    """An environment in which a program that calls `python` gets the quick one."""
    return os.environ | {"PATH": f"{Path(quick_python()).parent}{os.pathsep}{os.environ['PATH']}"}


def command(*arguments, cold=False, **options):
    """`python -m pipeline` in a process of its own. Only a `cold` one imports its own libraries."""
    python = sys.executable if cold else quick_python()
    return shell(python, "-m", "pipeline", *arguments, **options)


def shell(*arguments, check=True, **options):
    done = subprocess.run(arguments, capture_output=True, text=True, timeout=500, **options)
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def tracked(folder=".", kind="fit", uri=None):
    from mlflow import MlflowClient

    client = MlflowClient(uri or f"sqlite:///{Path(folder).absolute()}/mlflow.db")
    experiment = client.get_experiment_by_name("topicbench")
    runs = (
        client.search_runs([experiment.experiment_id], f"tags.kind = '{kind}'")
        if experiment
        else []
    )
    return sorted(runs, key=lambda run: run.info.start_time)


def read_data(*overrides):
    """The corpus that a run with these settings would have, from files in the current folder."""
    from pipeline.config.compose import Composer
    from pipeline.stages.download import _read

    return _read(Composer().settings(["data=files", *overrides]))


def artifacts(run):
    return Path(run.info.artifact_uri.removeprefix("file://"))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)


@contextmanager
def server(arguments, health, **options):
    """A program that serves on loopback, with all its children, for the length of the block."""
    process = subprocess.Popen(arguments, start_new_session=True, **options)

    def answers():
        assert process.poll() is None, "the server ended"
        with suppress(requests.RequestException):
            return requests.get(health, timeout=2).ok

    try:
        wait_until(answers)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def read_only(*folders):
    """Yields the words to put before a command, so that even root can't write to the folders."""
    prefix = []
    if os.geteuid() == 0:
        if not shutil.which("setpriv"):
            pytest.skip("as root, needs setpriv")
        prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    shell("chmod", "-R", "a-w", *folders)
    try:
        if not shell(*prefix, "touch", Path(folders[0], "probe"), check=False).returncode:
            pytest.skip("needs a file system with permissions")
        yield prefix
    finally:
        shell("chmod", "-R", "u+w", *folders)
