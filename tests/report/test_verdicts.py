"""What a verdict must own up to."""

import pytest

from benchmarks.made_up_runs import Task, made_up_run
from pipeline.evaluation.comparison import compare
from pipeline.report import print_comparisons
from pipeline.report.verdict import caveats, verdict
from pipeline.utils.shortening import kept_apart


@pytest.mark.parametrize(
    ("seeds", "subject"),
    [
        ((1, 1, 1), "each, this"),
        ((1, 1, 3), "each of a and b,"),
        ((3, 1, 3), "of b,"),
        ((2, 2, 2), ""),
    ],
)
def test_a_single_run_keeps_its_warning_beside_repeats(random, seeds, subject):
    task, models = Task(random), zip("abc", (4, 2.5, 1), seeds, strict=True)
    runs = [made_up_run(m, task.answers(s), k) for m, s, count in models for k in range(count)]
    warnings = [note for note in caveats(compare(runs)[0]) if "luck of training" in note]
    assert [note.startswith(f"With one run {subject}") for note in warnings] == [True] * bool(
        subject
    )


@pytest.mark.parametrize("models", ["a", "ab"])
def test_a_leader_that_does_not_beat_the_majority_is_told_so(random, models):
    said = Task(random).answers()
    score = made_up_run("a", said).metrics["accuracy"]

    def against(baseline):
        runs = [made_up_run(m, said, metrics={"majority_accuracy": baseline}) for m in models]
        return verdict(compare(runs)[0])

    assert "does not beat the majority baseline" in against(score)
    assert "does not clearly beat the majority baseline" in against(score - 0.01)
    assert "majority" not in against(score - 0.2)


@pytest.mark.slow
def test_the_terminal_shows_the_worst_of_many_classes(random, printed):
    task = Task(random, 3000, [f"class{k}" for k in range(77)])
    runs = [made_up_run(f"model{k}", task.answers(4 + k / 4)) for k in range(5)]
    text = printed(print_comparisons, compare(runs))
    f1 = {name: runs[-1].metrics[f"f1/{name}"] for name in task.classes}
    assert f"{min(f1, key=f1.get)} " in text
    assert len(text.splitlines()) < 45


def test_shortened_names_stay_apart():
    start = "balance_not_updated_after_"
    names = [f"{start}bank_transfer", f"{start}cheque_or_cash_deposit", "short", "x" * 50]
    names += [f"{one}{'_' * 40}{two}" for one in "ab" for two in "cd"]
    short = kept_apart(names, 24)
    assert len(set(short)) == len(names)
    assert max(map(len, short)) == 24
    assert ("bank" in short[0], "cheque" in short[1], short[2]) == (True, True, "short")
