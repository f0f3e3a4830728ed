"""What one job shows as it goes: its data, then its scores per class."""

from pathlib import Path

from pipeline.corpora.check import data_warnings
from pipeline.disk import read_json
from pipeline.evaluation.metrics import METRICS, PER_CLASS, headline_metric, metric_name
from pipeline.evaluation.run import Run
from pipeline.report.layout import Table
from pipeline.report.printing import print_table
from pipeline.report.wording import percent
from pipeline.terminal import say

CLASSES_NAMED = 30


def reading_lines(documents: Path) -> list[str]:
    return read_json(documents / "corpus.json")["notes"]


def erased_lines(weighting: str, counts: Path) -> list[str]:
    """Nothing for a model that reads the texts themselves."""
    return [] if weighting == "documents" else read_json(counts / "erased.json")


def data_lines(name: str, documents: Path, features: Path) -> list[str]:
    corpus, check = read_json(documents / "corpus.json"), read_json(features / "data_check.json")
    sizes = {label: sum(sides.values()) for label, sides in check["classes"].items()}
    largest = sorted(sizes, key=lambda label: -sizes[label])[:CLASSES_NAMED]
    listed = ", ".join(f"{label} {sizes[label]:,}" for label in largest)
    more = f", and {len(sizes) - len(largest)} more" if len(sizes) > len(largest) else ""
    kind = "multi-label" if corpus["multilabel"] else "single-label"
    return [
        f"{name}: {check['documents']:,} documents, {kind}, in {len(sizes)} classes.",
        f"Class sizes: {listed}{more}.",
        f"Training on {check['train_documents']:,} and testing on {check['test_documents']:,}.",
        *data_warnings(check),
    ]


def print_class_scores(run: Run, brief: bool = False) -> None:
    metrics = run.metrics
    headline = headline_metric(run.tags["multilabel"] == "True")
    summary = (
        f"{run.name}: {headline} {percent(metrics[headline])} in {metrics['fit_seconds']:.1f} s"
    )
    if brief:
        say(summary)
        return
    sizes = run.data_check()["classes"]
    rows = []
    for label in sorted(sizes, key=lambda label: -sizes[label]["test"]):
        scores = [metrics[f"{kind}/{metric_name(label)}"] for kind in PER_CLASS]
        cells = map(percent, scores) if sizes[label]["test"] else ["–"] * len(scores)
        rows.append([label, *cells, f"{sizes[label]['test']:,}"])
    pooled = [percent(metrics[f"micro_{kind}"]) for kind in PER_CLASS]
    rows.append(["micro average", *pooled, f"{sum(size['test'] for size in sizes.values()):,}"])
    header = ["class", *(METRICS[kind].title for kind in PER_CLASS), "test documents"]
    print_table(Table(summary, header, rows, footer=1))
