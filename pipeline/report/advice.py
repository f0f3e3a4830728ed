"""What to do after a verdict: take the faster model, or label more documents."""

from math import floor, log10

from pipeline.evaluation.comparison import Comparison, Entry, Pair
from pipeline.evaluation.statistics.designs import Design
from pipeline.evaluation.statistics.planning import NEXT_TO_NOTHING
from pipeline.report import wording

CLEARLY_FASTER = 1.5  # times


def advice(comparison: Comparison) -> list[str]:
    pairs = comparison.against_leader.values()
    still_open = [
        pair for pair in pairs if not pair.significant and pair.second is not _twin(comparison)
    ]
    close = [pair.second for pair in still_open if max(pair.high, -pair.low) < NEXT_TO_NOTHING]
    lines = [_take_the_faster(comparison.leader, close)] if close else []
    pair = next((pair for pair in still_open if pair.second not in close), None)
    if pair and not comparison.agreement_with:
        lines.append(_to_settle(pair, sum(not it.significant for it in comparison.pairs)))
    return lines + _on_doubling(comparison)


def _twin(comparison: Comparison) -> Entry | None:
    """The verdict on the columns speaks of it, if they add next to nothing."""
    pair = comparison.against_twin
    return pair.second if pair and pair.high < NEXT_TO_NOTHING else None


def _take_the_faster(leader: Entry, close: list[Entry]) -> str:
    gap = f"Any gap to {wording.listed([entry.label for entry in close])} is under a point"
    timed = [it for it in (leader, *close) if "fit_seconds" in it.metrics and not it.is_yardstick]
    if len(timed) < 2:
        return f"{gap}, so take whichever is faster or cheaper."
    seconds = {entry: entry.metrics["fit_seconds"].mean for entry in timed}
    fastest = min(timed, key=seconds.__getitem__)
    if CLEARLY_FASTER * seconds[fastest] >= max(seconds.values()):
        return f"{gap} and neither is much faster, so take either."
    which = "faster" if len(timed) == 2 else "fastest"
    return f"{gap}, so take the {which} model, {fastest.label}."


def _to_settle(pair: Pair, open_pairs: int) -> str:
    gap = f"the gap to {pair.second.label}"
    if not (growth := pair.growth_to_settle(open_pairs)):
        return f"Much of the doubt about {gap} is the luck of training, so add seeds to settle it."
    more = (growth.times - 1) * pair.documents
    rounded = max(round(more, 1 - floor(log10(more))), 10)
    where = "" if pair.design in (Design.FOLDS, Design.SPLITS) else " in the test set"
    size, shown = ("large", "it") if growth.shows_gap else ("small", "that it is under a point")
    line = (
        f"If {gap} is as {size} as it looks, about {rounded:,.0f} more labelled documents{where} "
        f"would show {shown}."
    )
    is_holdout = pair.first.runs[0].params["split"] == "holdout"
    return f"{line} Try split=kfold first, which tests every document." if is_holdout else line


def _on_doubling(comparison: Comparison) -> list[str]:
    best = comparison.best_model
    if not (best and (gain := best.doubling_gain.get(comparison.metric))):
        return []
    estimate, low, high = (wording.percent(value, 1) for value in gain)
    return [
        f"Twice the labels would probably gain {best.label} {low} to {high} points, most likely "
        f"about {estimate}."
    ]
