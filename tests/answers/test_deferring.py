"""`defer_to`: the pair is not worse than the other system by over half a point, 9 times in 10."""

from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

import pipeline
from pipeline.evaluation.deferring import is_safe, pair_points
from pipeline.evaluation.predictions import Predictions
from tests.documents import SYSTEMS, answered, noisy_tickets, table_of


def made_up(count, seed, theirs=0.85):
    """Our answer is right as often as its confidence says."""
    random = np.random.default_rng(seed)
    true, confidence = random.integers(4, size=count), random.beta(3, 1, count)

    def said(chance):
        wrong = (true + random.integers(1, 4, count)) % 4
        chosen = np.eye(4, dtype=bool)[np.where(random.random(count) < chance, true, wrong)]
        ids = list(map(str, range(count)))
        return Predictions(ids, [*"abcd"], np.eye(4, dtype=bool)[true], chosen, chosen, ids, 0, 0)

    return said(confidence), said(theirs), confidence


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
def test_each_point_is_the_score_of_the_mixed_answers(metric):
    ours, theirs, confidence = made_up(300, 0)
    score = accuracy_score if metric == "accuracy" else lambda *it: f1_score(*it, average="macro")
    for point in pair_points(ours, theirs, confidence, metric)[::20]:
        local = confidence >= point.threshold
        mixed = score(ours.true, np.where(local[:, None], ours.predicted, theirs.predicted))
        gain = mixed - score(ours.true, theirs.predicted)
        assert point[1:4] == pytest.approx((local.mean(), mixed, gain), abs=1e-5)
        if metric == "accuracy":
            changes = (ours.right.astype(int) - theirs.right) * local
            assert point.error == pytest.approx(changes.std() / 300**0.5, rel=0.15, abs=0.002)


@pytest.mark.slow
@pytest.mark.parametrize(("count", "theirs"), [(300, 0.8), (1500, 0.85), (1500, 0.75)])
def test_the_promise_holds_on_new_batches_without_giving_up_most_of_the_saving(count, theirs):
    kept, saved = [], []
    for seed in range(60):
        points = pair_points(*made_up(count, seed, theirs), "accuracy")
        if point := next((it for it in points if is_safe(it, count)), None):
            ours, other, confidence = made_up(600, 1000 + seed, theirs)
            local = confidence >= point.threshold
            kept.append(((ours.right.astype(int) - other.right) * local).mean() >= -0.005)
            saved.append(local.mean())
    assert len(kept) > 50
    assert np.mean(kept) >= 0.9
    assert np.mean(saved) > 0.4


def tickets(count, seed):
    """`gpt` is a little worse than our model, and `rules` always right."""
    return table_of(answered(noisy_tickets(count, seed=seed, noise=0.05), 0.87, 1.0, seed=seed))


@pytest.fixture(scope="module")
def swept(new_project):
    with chdir(folder := new_project()):
        table = tickets(600, 0)
        table.loc[::9, "gpt"] = ""
        table.to_csv("tickets.csv", index=False)
        reading = ["data.path=tickets.csv", "data.answers=[gpt,rules]", "tokenizer=words"]
        pipeline.run(*reading, data="files", model="naive_bayes")
    return folder


def test_the_card_and_evaluate_give_the_local_share_and_the_pairs_score(swept, monkeypatch):
    monkeypatch.chdir(swept)
    model, later = pipeline.ship(output="router", defer_to="GPT"), tickets(500, 1)
    card = " ".join(Path("router/MODEL_CARD.md").read_text().split())
    assert "Send the answers that it does not accept to gpt. That saves about" in card
    assert "Deferring to gpt, on 533 held-out documents" in card

    answers = model.answers(later)
    mixed = answers.labels.str[0].where(answers.accepted, later.gpt)
    found = pipeline.evaluate("router", later)
    assert 0.5 < found.coverage == pytest.approx(answers.accepted.mean())
    assert not answers.accepted.all()
    assert found.pair_accuracy == pytest.approx(accuracy_score(later.label, mixed))
    alone = accuracy_score(later.label, later.gpt)
    assert found.pair_gain == pytest.approx(found.pair_accuracy - alone, abs=1e-6)
    assert "keeps the promise" in found.verdict

    # In production, the other system is only asked where ours is unsure.
    asked = pipeline.evaluate("router", later.assign(gpt=later.gpt.where(~answers.accepted, "")))
    assert asked.pair_accuracy == found.pair_accuracy
    assert "add gpt's answers" in pipeline.evaluate("router", later.drop(columns="gpt")).verdict
    assert pipeline.ship("router", "again").abstention.threshold == model.abstention.threshold


def test_a_better_system_gets_more_of_the_calls(swept, monkeypatch):
    monkeypatch.chdir(swept)
    later = tickets(300, 2)
    weak, perfect = (pipeline.ship(output=it, defer_to=it).answers(later) for it in SYSTEMS)
    assert weak.accepted.mean() > 0.8 > 0.2 > perfect.accepted.mean()
    with pytest.raises(pipeline.PipelineError, match="The run's are gpt, rules"):
        pipeline.ship(output="b", defer_to="claude")


def test_with_too_few_labels_to_be_sure_nothing_is_shipped(project):
    tickets(40, 0).to_csv("tickets.csv", index=False)
    pipeline.run("data.path=tickets.csv", "data.answers=rules", data="files", model="naive_bayes")
    with pytest.raises(pipeline.PipelineError, match="no share of local answers is sure"):
        pipeline.ship(defer_to="rules")
    assert not Path("shipped").exists()
