"""A whole run's time and memory as its pool grows from 25,000 to 100,000 documents.

python -m benchmarks.pool_size [overrides]

The 200 labelled documents are posts of 20 Newsgroups. The pool holds passages of 40 words from the
other training posts, which overlap so that there are enough of them.
"""

import os
import random
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import sides, write_csv
from pipeline.config.compose import Composer

SIZES, WORDS, STEP = (25_000, 100_000), 40, 15


def main(overrides: list[str]) -> None:
    (train, _), (test, _) = sides(Composer().settings(["data=newsgroups"]))
    posts = random.Random(0).sample(train.documents, len(train.documents))
    passages = {
        " ".join(words[start : start + WORDS]): None
        for words in (post.full_text.split()[:400] for post in posts[200:])
        for start in range(0, len(words) - WORDS, STEP)
    }
    pool = random.Random(0).sample([*passages], max(SIZES))
    for size in SIZES:
        with TemporaryDirectory() as scratch:
            write_csv(Path(scratch, "train.csv"), posts[:200])
            write_csv(Path(scratch, "test.csv"), test.documents[::10])
            Path(scratch, "pool.txt").write_text("\n".join(pool[:size]), "utf-8")
            files = [
                "data.path=train.csv",
                "data.test_path=test.csv",
                "data.unlabelled_path=pool.txt",
            ]
            command = [sys.executable, "-m", "pipeline", "data=files", "model=drn_semi", *files]
            started = time.perf_counter()
            process = subprocess.Popen(
                [*command, *overrides], cwd=scratch, stdout=subprocess.DEVNULL
            )
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            seconds, gigabytes = time.perf_counter() - started, usage.ru_maxrss / 1e6
            print(f"| {size:,} | {seconds:.0f} s | {gigabytes:.1f} GB |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
