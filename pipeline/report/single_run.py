"""What one job shows as it goes: its data, then its scores per class."""

import json
from bisect import bisect
from itertools import accumulate, starmap
from pathlib import Path
from typing import Any

from pipeline.corpora.check import data_warnings
from pipeline.evaluation.metrics import METRICS, PER_CLASS, headline_metric, metric_name
from pipeline.evaluation.run import Run
from pipeline.report.layout import Table
from pipeline.report.overview import overview_table
from pipeline.report.printing import print_table
from pipeline.report.wording import metric_title, percent
from pipeline.utils.disk import read_json
from pipeline.utils.terminal import say

LINE_OF_CLASSES = 160  # characters
TABLE_LINES = 45  # for all of a sweep's jobs together
LINES_AROUND_CLASSES = 5
WORST_CLASSES = 20
TYPICAL_LENGTH = 100  # characters
CHOSEN = "Chosen from the training side"


def reading_lines(documents: Path) -> list[str]:
    return read_json(documents / "corpus.json")["notes"]


def fitted_lines(chosen: dict[str, Any]) -> list[str]:
    """What was settled, in words and as it would be typed: a line for the text, and the model."""
    text = {key: value for key, value in chosen.items() if key.startswith("tokenizer.")}
    model = {key: value for key, value in chosen.items() if key not in text}
    return [f"{CHOSEN}: {_in_words(part)} ({_typed(part)})." for part in (text, model) if part]


def _in_words(chosen: dict[str, Any]) -> str:
    def phrase(key: str, value: Any) -> str:
        match key.rpartition(".")[2]:
            case "language":
                return value.title() if value else "no known language"
            case "stop_words" | "digits" as kind:
                is_kept = bool(value) == (kind == "digits")
                return f"{kind.replace('_', ' ')} {'kept' if is_kept else 'dropped'}"
            case "ngrams":
                return "words and word pairs" if value > 1 else "single words"
            case "terms" if value != "words":
                return "character n-grams " + ("too" if value == "both" else "alone")
            case "fold" if value == "case":
                return "accents kept"
            case "max_features":
                return f"a vocabulary of up to {value:,} terms"
            case "shared" if value:
                return "one network for all labels"
        return ""

    if chosen.get("tokenizer.terms") == "characters":  # which leaves words and their settings out
        chosen = {key: chosen[key] for key in chosen if key.endswith(("language", "terms", "fold"))}
    return ", ".join(filter(None, starmap(phrase, chosen.items()))) or "how to train"


def _typed(values: dict[str, Any]) -> str:
    return " ".join(f"{key}={json.dumps(value).strip(chr(34))}" for key, value in values.items())


def erased_lines(weighting: str, counts: Path) -> list[str]:
    """Nothing for a model that reads the texts themselves."""
    return [] if weighting == "documents" else read_json(counts / "erased.json")


def data_lines(name: str, documents: Path, features: Path) -> list[str]:
    corpus, check = read_json(documents / "corpus.json"), read_json(features / "data_check.json")
    if not check["test_documents"]:
        counts = check["documents"], check["unlabelled"], len(check["classes"])
        return [
            "{}: {:,} labelled documents and {:,} unlabelled, in {} classes.".format(name, *counts)
        ]
    sizes = {label: sum(sides.values()) for label, sides in check["classes"].items()}
    named = [f"{name} {size:,}" for name, size in sorted(sizes.items(), key=lambda it: -it[1])]
    ends = list(accumulate(len(one) + 2 for one in named))
    largest = named[: max(1, bisect(ends, LINE_OF_CLASSES))]
    more = f", and {len(sizes) - len(largest)} more" if len(sizes) > len(largest) else ""
    kind = "multi-label" if corpus["multilabel"] else "single-label"
    return [
        f"{name}: {check['documents']:,} documents, {kind}, in {len(sizes)} classes.",
        f"Class sizes: {', '.join(largest)}{more}.",
        f"Training on {check['train_documents']:,} and testing on {check['test_documents']:,}.",
        *data_warnings(check),
    ]


def print_overview(run: Run) -> None:
    classes = sum(name.startswith("pool_share/") for name in run.metrics)
    if table := overview_table(run, 3 if classes <= WORST_CLASSES else 1, TYPICAL_LENGTH):
        print_table(table)


def print_class_scores(run: Run, jobs: int = 1) -> None:
    """One line, where the tables of so many jobs would not fit a screen."""
    if not run.is_scored or (jobs == 1 and not run.agreement_with):
        print_overview(run)
    if not run.is_scored:
        return
    metrics = run.metrics
    headline = headline_metric(run.tags["multilabel"] == "True")
    title = metric_title(headline, is_agreement=True) if run.agreement_with else headline
    summary = f"{run.name}: {title} {percent(metrics[headline])}"
    summary += f" in {metrics['fit_seconds']:.1f} s" if "fit_seconds" in metrics else ""
    classes = run.data_check()["classes"]
    sizes = {name: int(metrics.get(f"support/{metric_name(name)}", 0)) for name in classes}
    shown, rows = sorted(sizes, key=lambda label: -sizes[label]), []
    if jobs * (len(sizes) + LINES_AROUND_CLASSES) > TABLE_LINES:
        if jobs > 1:
            say(summary)
            return
        f1 = {name: metrics[f"f1/{metric_name(name)}"] for name in shown if sizes[name]}
        shown = sorted(f1, key=f1.__getitem__)[:WORST_CLASSES]
        summary += f". The worst {len(shown)} of {len(sizes):,} classes:"
    for label in shown:
        scores = [metrics[f"{kind}/{metric_name(label)}"] for kind in PER_CLASS]
        cells = map(percent, scores) if sizes[label] else ["–"] * len(scores)
        rows.append([label, *cells, f"{sizes[label]:,}"])
    pooled = [percent(metrics[f"micro_{kind}"]) for kind in PER_CLASS]
    rows.append(["micro average", *pooled, f"{sum(sizes.values()):,}"])
    header = ["class", *(METRICS[kind].title for kind in PER_CLASS), "test documents"]
    print_table(Table(summary, header, rows, footer=1))
