"""Runs Weka's own classifiers on our matrices, for the tests and the comparison command."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

import numpy as np
from scipy import sparse

from pipeline.errors import PipelineError

J48 = "weka.classifiers.trees.J48"
SMO = "weka.classifiers.functions.SMO"
HOW_TO_INSTALL = "needs Java and Weka: run `apt-get install weka`, or set WEKA_JAR to a weka.jar"

Matrix: TypeAlias = np.ndarray | sparse.csr_array


@dataclass(frozen=True)
class WekaRun:
    report: str  # what Weka prints after training
    predictions: np.ndarray  # a class number per test row

    @property
    def build_seconds(self) -> float:
        """Weka's own figure, which leaves out starting Java and reading the files."""
        return float(re.findall(r"Time taken to build model: ([\d.]+)", self.report)[0])


def weka_jar() -> Path | None:
    jar = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
    return jar if jar.is_file() and shutil.which("java") else None


def run_weka(classifier: str, X: Matrix, y: np.ndarray, X_test: Matrix, *options: str) -> WekaRun:
    """Train on `X` and its class numbers `y`, then label `X_test`."""
    n_classes = int(y.max()) + 1
    # J48 reads dense rows faster and SMO sparse ones, so each is timed at its best.
    dense = classifier == J48
    with TemporaryDirectory() as folder:
        train, test, model = (f"{folder}/{name}" for name in ("train.arff", "test.arff", "model"))
        _write_arff(Path(train), X, y, n_classes, dense)
        _write_arff(Path(test), X_test, np.zeros(X_test.shape[0]), n_classes, dense)
        report = _java(classifier, "-t", train, "-no-cv", "-d", model, *options)
        listing = _java(classifier, "-l", model, "-T", test, "-p", "0")
    predictions = re.findall(r"^ *\d+ +\S+ +\d+:(\d+)", listing, flags=re.MULTILINE)
    if len(predictions) != X_test.shape[0]:
        raise PipelineError(f"Weka did not label every test row. It printed:\n{listing[:2000]}")
    return WekaRun(report, np.array(predictions, dtype=int))


def same_tree(ours: str, report: str) -> bool:
    """Whether `C45Tree.export_text()` shows the tests, leaves and counts of J48's report."""
    theirs = re.split(r"J48 pruned tree\n-+\n|Number of Leaves", report)[1]
    (our_shape, our_numbers), (their_shape, their_numbers) = map(_shape_and_numbers, (ours, theirs))
    # Weka prints six decimals, and we print seven digits.
    return our_shape == their_shape and np.allclose(our_numbers, their_numbers, 1e-6, 1e-6)


def positive_agreement(ours: np.ndarray, theirs: np.ndarray) -> tuple[int, int]:
    """How many rows both sides call positive, and how many at least one side does."""
    return int(np.logical_and(ours, theirs).sum()), int(np.logical_or(ours, theirs).sum())


def _shape_and_numbers(tree: str) -> tuple[list[str], list[float]]:
    parts = re.split(r"(?:(?<=[=>] )|(?<=[(/]))(-?\d[\d.eE+-]*)", tree.strip())
    return parts[::2], [float(number) for number in parts[1::2]]


def _write_arff(path: Path, X: Matrix, y: np.ndarray, n_classes: int, dense: bool) -> None:
    rows = sparse.csr_array(X, dtype=np.float64).sorted_indices()
    n_features = rows.shape[1]
    with path.open("w") as file:
        file.write("@relation rows\n")
        file.writelines(f"@attribute x{column} numeric\n" for column in range(n_features))
        file.write(f"@attribute class {{{','.join(map(str, range(n_classes)))}}}\n@data\n")
        for start, end, label in zip(rows.indptr[:-1], rows.indptr[1:], y, strict=True):
            values = map(repr, rows.data[start:end].tolist())
            cells = dict(zip(rows.indices[start:end].tolist(), values, strict=True))
            cells[n_features] = str(int(label))
            if dense:
                print(",".join(cells.get(at, "0") for at in range(n_features + 1)), file=file)
            else:
                print("{" + ",".join(f"{at} {cell}" for at, cell in cells.items()) + "}", file=file)


def _java(*arguments: str) -> str:
    jar = weka_jar()
    if jar is None:
        raise PipelineError(f"This {HOW_TO_INSTALL}.")
    # Weka recurses once per level of a tree, and prints numbers in the user's language.
    command = ["java", "-Xss64m", "-Duser.language=en", "-cp", str(jar), *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode or not result.stdout.strip():  # it also exits with 0 after most errors
        raise PipelineError(f"Weka failed. It printed:\n{result.stderr[:2000]}")
    return result.stdout
