"""The three-model sweep as a user types it: the share that is not training, and peak memory.

python -m benchmarks.overhead [overrides]
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from pipeline.sweep.results import all_results

PIPELINE = [sys.executable, "-m", "pipeline"]
SWEEP = "model=drn,ann,bayes"


def watched(arguments: list[str], folder: str) -> tuple[float, int]:
    """Seconds taken, and the most memory that all its processes held at once."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*PIPELINE, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.2)
    if process.returncode:
        sys.exit("The sweep failed.")
    return time.perf_counter() - started, peak


def main(overrides: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        # Warm: kernels compiled and the store created. Reuters is still read and tokenized.
        watched([SWEEP, "data=demo", "model.max_epochs=1", "output_dir=warm"], folder)
        seconds, peak = watched([SWEEP, *overrides], folder)
        records = [results.record() for results in all_results(Path(folder, "outputs"))]
    fits = {record.name: record.metrics["fit_seconds"] for record in records}
    rest = seconds - sum(fits.values())
    for name, fit in fits.items():
        print(f"{name}: {fit:.1f} s")
    print(f"Not training: {rest:.1f} s of {seconds:.1f} s, {rest / seconds:.0%}")
    print(f"Peak memory, all processes: {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main(sys.argv[1:])
