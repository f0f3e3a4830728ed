"""Scores against each numeric setting that a set of runs varies."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from pipeline.evaluation import grouping
from pipeline.evaluation.metrics import find_metric, headline_metric
from pipeline.evaluation.run import Run

SAMPLING, TRAIN_SIZE = "model.sampling_lambda", "split.train_size"
MOST_LINES = 10
RARE_CLASSES = 3


@dataclass(frozen=True)
class Line:
    """Runs that differ only in the swept setting and in their repeats."""

    label: str
    points: dict[float, list[Run]]  # in ascending order
    levels: dict[str, list[Run]]  # values with no place on the axis, such as auto


@dataclass(frozen=True)
class Trend:
    key: str
    title: str
    metric: str
    lines: list[Line]  # best first
    lines_left_out: int

    @property
    def is_agreement(self) -> bool:
        return bool(next(iter(self.lines[0].points.values()))[0].agreement_with)

    @property
    def rare_classes(self) -> list[str]:
        """Where sampling is swept: the classes it should help, by their names in metrics."""
        if self.key != SAMPLING:
            return []
        metrics = next(iter(self.lines[0].points.values()))[0].metrics
        sizes = [(size, key) for key, size in metrics.items() if key.startswith("support/")]
        tested = [key.partition("/")[2] for size, key in sorted(sizes) if size]
        return tested[:RARE_CLASSES]


def find_trends(runs: Iterable[Run]) -> Iterator[Trend]:
    fits = [run for run in grouping.distinct_fits(runs) if not run.is_evaluation]
    values = {item for run in fits for item in grouping.settings(run).items()}
    for key, pairs in sorted(grouping.group_by(values, lambda item: item[0]).items()):
        if len(pairs) > 1 and any(_number(value) is not None for _, value in pairs):
            yield from _trends_over(key, [run for run in fits if key in run.params])


def _trends_over(key: str, runs: list[Run]) -> Iterator[Trend]:
    """One trend per data set and split protocol, as only their scores share a scale."""

    def place(run: Run) -> tuple[str, ...]:
        data = "" if key.startswith("data.") else run.tags["data_digest"]
        split = {**grouping.split_settings(run), key: ""}
        return run.params["data"], data, run.params["split"], *sorted(map(str, split.items()))

    def varies(group: list[Run]) -> bool:
        chosen = {(run.params["model"], run.params[key]) for run in group}
        return len(chosen) > len({model for model, _ in chosen})

    groups = filter(varies, grouping.group_by(runs, place).values())
    found = [(group[0], lines) for group in groups if (lines := _lines(key, group))]
    titles = grouping.protocol_titles([_without(run, key) for run, _ in found])
    for title, (run, lines) in zip(titles, found, strict=True):
        metric = headline_metric(grouping.is_multilabel(run))
        lines.sort(key=lambda line: -_best(line, metric))
        yield Trend(key, title, metric, lines[:MOST_LINES], max(len(lines) - MOST_LINES, 0))


def _lines(key: str, runs: list[Run]) -> list[Line]:
    def others(run: Run) -> tuple[tuple[str, str], ...]:
        chosen = grouping.settings(_without(run, key))
        if key == SAMPLING:  # drn_ps is drn at the far end of this very axis
            chosen["model"] = chosen["model"].removesuffix("_ps")
        return tuple(sorted(chosen.items()))

    groups = grouping.group_by(runs, others).items()
    found = [(dict(fixed), line) for fixed, group in groups if (line := _line(key, group))]
    labels = grouping.tell_apart([fixed["model"] for fixed, _ in found], [f for f, _ in found])
    return [replace(line, label=label) for label, (_, line) in zip(labels, found, strict=True)]


def _line(key: str, runs: list[Run]) -> Line | None:
    points: dict[float, list[Run]] = {}
    levels: dict[str, list[Run]] = {}
    for value, group in grouping.group_by(runs, lambda run: run.params[key]).items():
        x = _number(value)
        if key == TRAIN_SIZE:  # unset, or set too high, it means the whole training side
            whole = round(fmean(run.metrics["train_documents"] for run in group))
            x = whole if x is None else min(x, whole)
        if x is None:
            levels[value] = group
        else:
            points.setdefault(x, []).extend(group)
    if len(points) < 2:
        return None

    # Only the seeds and folds that every point has, lest a lucky split pass for an effect.
    shared = set.intersection(*(set(map(_repeat, group)) for group in points.values()))

    def matched(group: list[Run]) -> list[Run]:
        newest = {_repeat(run): run for run in group}
        return [run for repeat, run in newest.items() if repeat in shared or not shared]

    levels = {value: kept for value, group in levels.items() if (kept := matched(group))}
    return Line("", {x: matched(points[x]) for x in sorted(points)}, levels)


def _without(run: Run, key: str) -> Run:
    return replace(run, params={name: run.params[name] for name in run.params if name != key})


def _repeat(run: Run) -> tuple[str | None, ...]:
    return tuple(map(run.params.get, sorted(grouping.REPEAT_KEYS)))


def _number(value: str) -> float | None:
    try:
        number = float(value.strip("[]"))  # model.hidden=[500] is one layer of 500
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _best(line: Line, metric: str) -> float:
    means = (fmean(run.metrics[metric] for run in runs) for runs in line.points.values())
    return max(map(find_metric(metric).merit, means))
