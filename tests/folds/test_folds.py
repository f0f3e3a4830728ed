import numpy as np
import pytest
from scipy import sparse

from pipeline.splitting import folds
from pipeline.splitting.folds import NEVER, divide, held_out, latest, make_folds
from pipeline.splitting.groups import equal_keys, given_or_equal_rows, text_key

RULES = {
    "shuffled": lambda: folds.shuffled([0.2] * 5, 0),
    "runs": folds.runs_of_neighbours,
    "blocks": lambda: folds.blocks_of_neighbours(5),
    "sample": lambda: folds.sample(0.3, np.random.default_rng(0)),
}


@pytest.mark.parametrize("rule", RULES)
def test_no_rule_divides_a_group_even_one_with_conflicting_labels(rule):
    for seed in range(50):
        random = np.random.default_rng(seed)
        size = random.integers(2, 120)
        y, groups = random.geometric(0.4, size), 7 * random.integers(size, size=size)
        fold_of = make_folds(y, groups, RULES[rule]())
        assert len(set(zip(groups, fold_of, strict=True))) == len(set(groups))
        if rule in ("runs", "sample"):
            assert all(set(np.delete(y, rows)) == set(y) for rows in held_out(fold_of, size))


def test_runs_of_neighbours_hold_out_all_but_a_lone_document():
    y = np.repeat(range(4), [250, 7, 2, 1])
    fold_of = make_folds(y, np.arange(len(y)), folds.runs_of_neighbours())
    np.testing.assert_array_equal(fold_of[:60], np.repeat([0, 1, 2, 3, 4, 0], 10))
    assert np.flatnonzero(fold_of == NEVER).tolist() == [len(y) - 1]


def test_blocks_are_stratified_latest_first_and_a_copy_follows_its_original():
    texts = [*(f"text {number}" for number in range(99)), "TEXT\n 0"]
    targets = np.eye(2, dtype=bool)[np.arange(100) % 2]
    fold_of = make_folds(targets, equal_keys(map(text_key, texts)), folds.blocks_of_neighbours(5))
    first, *rest = held_out(fold_of, 100)[::-1]
    assert first.tolist() == [*range(20), 99]
    assert np.concatenate(rest).tolist() == list(range(20, 99))


def test_a_sample_of_repeated_texts_has_its_share_and_leaves_a_huge_group_in_training():
    groups = np.r_[np.repeat(range(200), 5), [200] * 300]
    for seed in range(30):
        fold_of = make_folds(groups % 2, groups, folds.sample(0.1, np.random.default_rng(seed)))
        assert 95 <= (fold_of == 0).sum() <= 105


@pytest.mark.parametrize(("size", "count"), [(300, 5), (3000, 2), (100_000, 1)])
def test_larger_sets_need_fewer_folds(size, count):
    assert len(held_out(np.arange(size) % 5, 1000)) == count


def test_equal_rows_are_copies_only_where_they_are_documents():
    rows = np.eye(30)[[0, 1, 0, 2, 2]] * [[1], [1], [1], [0], [0]]
    wide, narrow = (sparse.csr_array(rows[:, :width]) for width in (30, 3))
    assert given_or_equal_rows(None, wide).tolist() == [0, 1, 0, 2, 3]
    assert given_or_equal_rows(None, narrow).tolist() == [0, 1, 2, 3, 4]


def grouped_rows(kind, within_classes, order, random, size=1500):
    groups = {
        "few large": np.arange(size) % 15,
        "many": random.integers(60, size=size),
        "pairs": np.arange(size) // 2,
        "some large": np.where(random.random(size) < 0.5, np.arange(size) % 10, np.arange(size)),
    }[kind]
    y = (groups if within_classes else random.geometric(0.5, size)) % 3
    rows = random.permutation(size)
    rows = rows[
        np.argsort({"shuffled": 0 * y, "class": y, "group": groups}[order][rows], kind="stable")
    ]
    return y[rows], groups[rows]


@pytest.mark.parametrize("rule", ["blocks", "runs"])
@pytest.mark.parametrize("order", ["shuffled", "class", "group"])
@pytest.mark.parametrize("within_classes", [False, True])
@pytest.mark.parametrize("kind", ["few large", "many", "pairs", "some large"])
def test_folds_are_even_in_whatever_order_the_rows_come(kind, within_classes, order, rule):
    for seed in range(3):
        y, groups = grouped_rows(kind, within_classes, order, np.random.default_rng(seed))
        splits = divide(y, groups, RULES[rule](), len(y))
        assert len(splits) == 5
        for train, test in splits:
            assert sorted([*train, *test]) == list(range(len(y)))
            assert not set(groups[train]) & set(groups[test])
            assert len(test) == pytest.approx(len(y) / 5, rel=0.11)
            np.testing.assert_allclose(np.bincount(y[test]), np.bincount(y) / 5, rtol=0.35)


def test_a_few_copies_move_no_other_row_from_its_block():
    for seed in range(20):
        random = np.random.default_rng(seed)
        y, groups = random.integers(4, size=1000), np.arange(1000)
        alone = make_folds(y, groups, RULES["blocks"]())
        groups[random.integers(500, 1000, size=10)] = random.integers(500, size=10)
        np.testing.assert_array_equal(make_folds(y, groups, RULES["blocks"]()), alone[groups])


def test_the_past_predicts_each_of_the_latest_three_fifths():
    times = np.random.default_rng(0).permutation(np.r_[np.arange(100.0) // 2, [np.nan] * 7])
    groups = np.where(np.isin(times, [3, 35]), -1, np.arange(107))
    splits = divide(np.arange(107) % 2, groups, RULES["blocks"](), 1000, times)
    assert [set(times[test]) for _, test in splits] == [set(range(k, k + 10)) for k in (40, 30, 20)]
    assert [set(times[train]) for train, _ in splits] == [
        set(range(40)),
        set(range(30)) - {3},
        set(range(20)),
    ]
    assert [len(test) for _, test in splits] == [20, 20, 20]
    assert len(divide(np.arange(107) % 2, groups, RULES["blocks"](), 21, times)) == 2


def test_two_moments_make_one_fold():
    times = np.arange(40) % 2
    ((train, test),) = divide(np.arange(40) // 20, np.arange(40), RULES["runs"](), 40, times)
    assert (set(times[train]), set(times[test])) == ({0}, {1})


@pytest.mark.parametrize("customers", [10, 60])
def test_where_nearly_every_group_comes_back_half_of_the_past_is_still_trained_on(customers):
    random = np.random.default_rng(0)
    times, groups = random.permutation(1000), random.integers(customers, size=1000)
    splits = divide(groups % 2, groups, RULES["blocks"](), 1000, times)
    assert len(splits) == 3
    for (train, test), start in zip(splits, (800, 600, 400), strict=True):
        assert times[train].max() < start <= times[test].min()
        assert not set(groups[train]) & set(groups[test])
        assert len(train) > 0.4 * start
        assert len(test) > 80


@pytest.mark.parametrize("times", [np.zeros(40), np.full(40, np.nan)])
def test_the_rule_serves_where_time_gives_no_fold(times):
    y, groups = np.arange(40) % 2, np.arange(40) % 8
    assert latest(times, groups, 0.2) is None
    with_times, without = (divide(y, groups, RULES["blocks"](), 40, it) for it in (times, None))
    assert len(with_times) > 1
    np.testing.assert_equal(with_times, without)
