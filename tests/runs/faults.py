"""A sweep that meets a fault at a chosen file operation. It runs in a process of its own."""

import errno
import os
import re
import signal
import sys
from pathlib import Path

import pipeline

SWEEP = ["data=demo", "model=drn", "model.hidden=[8]", "model.max_epochs=2", "seed=0,1"]
SWEEP += ["keep_model=true", "n_jobs=1"]
PLACES = {
    "download": r"cache/download/.*partial",
    "tokenize": r"cache/tokenize/.*partial",
    "tfidf": r"cache/tfidf/.*partial",
    "classes": r"checkpoints/fit/\.[1-3]\..*partial",
    "train": r"/\.train\..*partial",
    "evaluate": r"/\.evaluate\..*partial",
    "logging": r"/mlruns/",
    "logged": r"logged\.json",
}


def sweep_with_fault(folder, place, countdown, fault):
    def watch(event, arguments):
        nonlocal countdown
        writes = event in ("open", "os.rename", "os.link")
        if writes and re.search(PLACES[place], str(arguments[0])):
            countdown -= 1
            if countdown == 0:
                Path("struck").touch()
                if fault == "full disk":
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                os.kill(os.getpid(), getattr(signal, fault))

    os.chdir(folder)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.addaudithook(watch)
    pipeline.run(*SWEEP)


if __name__ == "__main__":
    folder, place, countdown, fault = sys.argv[1:]
    sweep_with_fault(folder, place, int(countdown), fault)
