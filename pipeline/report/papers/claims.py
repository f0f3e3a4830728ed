"""Verdicts on a paper's claims, computed from our runs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pipeline.evaluation.comparison import Comparison, Entry, Pair, paired_tests
from pipeline.evaluation.grouping import split_of
from pipeline.evaluation.statistics.bootstrap import LEVEL
from pipeline.evaluation.statistics.significance import t_test
from pipeline.report import wording
from pipeline.report.layout import Table

Assertion = tuple[str, str, str]  # this model scores higher than that one on this metric


class Finding(NamedTuple):
    sentence: str
    evidence: list[Pair]


def by_model(comparison: Comparison) -> dict[str, Entry]:
    return {entry.runs[0].params["model"]: entry for entry in comparison.entries}


def judge(comparison: Comparison, claims: Mapping[str, Sequence[Assertion]]) -> list[Finding]:
    """A finding per claim, with Holm's correction over all their assertions together."""
    entries = by_model(comparison)
    questions = [
        (entries[better], entries[worse], metric)
        for assertions in claims.values()
        for better, worse, metric in assertions
        if better in entries and worse in entries
    ]
    pairs = paired_tests(comparison.analysis, questions)
    tested = {(pair.first.label, pair.second.label, pair.metric): pair for pair in pairs}
    findings = []
    for claim, assertions in claims.items():
        evidence = [tested[assertion] for assertion in assertions if assertion in tested]
        findings.append(Finding(f"{claim}: {_outcome(evidence)}.", evidence))
    return findings


def judge_speed(comparison: Comparison, claim: str, faster: str, slower: str) -> Finding:
    """A paired t-test on the logarithm of fit time, over runs with the same split and seed."""
    entries = by_model(comparison)
    ours, theirs = (_fit_times(entries.get(model)) for model in (faster, slower))
    logs = np.log([ours[repeat] / theirs[repeat] for repeat in ours if repeat in theirs])
    if not len(logs):
        return Finding(f"{claim}: not tested, for lack of runs to pair.", [])
    share = f"{faster} takes {np.exp(logs.mean()):.2f} times as long as {slower}"
    if len(logs) == 1:
        return Finding(f"{claim}: not tested, with one timing each ({share}).", [])
    mean, low, high, p, _ = t_test(logs.mean(), logs.std(ddof=1) / len(logs) ** 0.5, len(logs) - 1)
    outcome = _word([mean < 0] if p < LEVEL else [], 1)
    bounds = f"95% interval {np.exp(low):.2f} to {np.exp(high):.2f}"
    return Finding(f"{claim}: {outcome} ({share}, {bounds}, {wording.p_clause(p)}).", [])


def _fit_times(entry: Entry | None) -> dict[tuple[str, str], float]:
    timed = [run for run in entry.runs if run.metrics.get("fit_seconds")] if entry else []
    return {(split_of(run), run.params["seed"]): run.metrics["fit_seconds"] for run in timed}


def _outcome(evidence: list[Pair]) -> str:
    if not evidence:
        return "not tested, for lack of runs to pair"
    word = _word([pair.first_is_better for pair in evidence if pair.significant], len(evidence))
    if len(evidence) == 1:
        [pair] = evidence
        return (
            f"{word} ({wording.points(pair.difference)} points, 95% interval "
            f"{wording.difference_interval(pair)}, {wording.p_clause(pair.adjusted_p)})"
        )
    parts = [
        f"{pair.metric.partition('/')[2]} {wording.points(pair.difference)} points, "
        f"{wording.p_clause(pair.adjusted_p)}"
        for pair in evidence
    ]
    return f"{word} ({'; '.join(parts)})"


def _word(agrees: list[bool], tests: int) -> str:
    """`agrees` has an item for each significant test: whether it went the paper's way."""
    if not agrees:
        return "not shown"
    if all(agrees):
        return "holds" if len(agrees) == tests else "holds in part"
    if any(agrees):
        return "mixed"
    return "the reverse holds" if len(agrees) == tests else "the reverse holds in part"


def evidence_table(findings: Sequence[Finding]) -> list[Table]:
    """The intervals that a finding with several tests has no room for in its sentence."""
    rows = [
        [
            f"{pair.first.label} minus {pair.second.label}",
            wording.metric_title(pair.metric),
            wording.points(pair.difference),
            wording.difference_interval(pair),
            wording.p_value(pair.adjusted_p),
        ]
        for finding in findings
        if len(finding.evidence) > 1
        for pair in finding.evidence
    ]
    header = ["models", "score", "difference", "95% interval", "Holm's p"]
    return [Table("Differences, in points", header, rows, (0, 1), names=2)] if rows else []
