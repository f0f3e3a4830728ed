"""How numbers and lists are written. Scores are shown in percent, differences in points."""

from collections.abc import Sequence

from pipeline.evaluation.comparison import Comparison, Entry, Pair
from pipeline.evaluation.metrics import find_metric
from pipeline.utils.terminal import printable

NAMES_SHOWN = 6
GAP = ""  # a cell with nothing to show


def percent(value: float, digits: int = 2) -> str:
    return f"{100 * value:.{digits}f}"


def points(difference: float) -> str:
    return f"{100 * difference:+z.2f}"


def mean_and_sd(entry: Entry | None, metric: str, digits: int = 2) -> str:
    if entry is None or metric not in entry.metrics:
        return GAP
    mean, sd, *_ = entry.metrics[metric]
    spread = f" ±{percent(sd, digits)}" if len(entry.runs) > 1 else ""
    return percent(mean, digits) + spread


def interval(entry: Entry | None, metric: str, digits: int = 2) -> str:
    if entry is None or metric not in entry.metrics:
        return GAP
    *_, low, high = entry.metrics[metric]
    return f"{percent(low, digits)}–{percent(high, digits)}"


def difference_interval(pair: Pair) -> str:
    return f"{points(pair.low)} to {points(pair.high)}"


def fit_time(entry: Entry | None) -> str:
    if entry is None or "fit_seconds" not in entry.metrics:
        return GAP
    seconds = entry.metrics["fit_seconds"].mean
    return f"{seconds:,.{2 if seconds < 10 else 1 if seconds < 100 else 0}f} s"


def p_value(p: float) -> str:
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def one_line(text: str) -> str:
    """Users' text without line breaks or control characters."""
    return printable(" ".join(text.split()))


def shortened(text: str, length: int) -> str:
    text = one_line(text)
    return text if len(text) <= length else f"{text[: length - 1]}…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = NAMES_SHOWN) -> str:
    if len(names) > most + 1:
        names = [*names[:most], f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def metric_title(metric: str, is_agreement: bool = False) -> str:
    """Such as "macro-F1" or "earn recall". Against another system's answers, it is agreement."""
    title = f"{metric.partition('/')[2]} {find_metric(metric).title}".lstrip()
    if not is_agreement:
        return title
    return "agreement" if metric == "accuracy" else f"agreement by {title}"


def score_title(comparison: Comparison, metric: str | None = None) -> str:
    return metric_title(metric or comparison.metric, bool(comparison.agreement_with))
