import numpy as np
import pytest
from scipy import sparse

from pipeline.splitting import folds
from pipeline.splitting.folds import NEVER, held_out, make_folds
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
