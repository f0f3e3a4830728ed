"""Cells become features by the training side alone, however they are spelled."""

import json
import random

import numpy as np
import pytest
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder

from pipeline.persistence.state import load_state, save_state
from pipeline.text.columns import ColumnEncoder
from pipeline.text.numbers import number_in, thousands_mark


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["12,5", "3", "-0,25"], [12.5, 3, -0.25]),
        (["1.234,56", "1.234", "7,5"], [1234.56, 1234, 7.5]),
        (["1,234.56", "1,234", "7.5"], [1234.56, 1234, 7.5]),
        (["1,234", "12,5"], [1.234, 12.5]),
        (["1.234", "0.5"], [1.234, 0.5]),
        (["850", "1.200", "2.345"], [850, 1200, 2345]),
        (["1", "1.125"], [1, 1.125]),
        (["€12,50", "1 234,5 EUR", "15 %", "1'000", "−3", "1e3"], [12.5, 1234.5, 15, 1e3, -3, 1e3]),
        (["", "A12", "1.2.3", "inf", "1e999", "2024-01-05"], [np.nan] * 6),
    ],
)
def test_numbers_as_people_write_them(cells, numbers):
    np.testing.assert_equal([number_in(it, thousands_mark(cells)) for it in cells], numbers)


def fitted(cells, classes, groups=None):
    groups = np.arange(len(cells)) if groups is None else np.array(groups)
    targets = np.eye(max(classes) + 1, dtype=bool)[classes]
    return ColumnEncoder.fitted(["it"], [[cell] for cell in cells], targets, groups, None)


def features(encoder, cells):
    return encoder.transform([[cell] for cell in cells]).toarray() / encoder.columns[0].weight


def test_categories_are_one_hot_and_an_unseen_one_is_none_of_them():
    cells = ["web", "app", "", "007", "7"] * 20
    encoder, later = fitted(cells, [0, 1, 2, 3, 4] * 20), ["app", "", "fax", "007", "7"]
    oracle = OneHotEncoder(handle_unknown="ignore", sparse_output=False).fit(np.c_[cells])
    np.testing.assert_allclose(features(encoder, later), oracle.transform(np.c_[later]), 1e-6)
    np.testing.assert_equal(
        features(encoder, [" APP ", "N/A", "12", "007", "7.0"]), features(encoder, later)
    )


def test_codes_are_categories_and_amounts_are_ranges():
    draw = random.Random(0)
    codes = [draw.randrange(40) for _ in range(800)]
    by_code = fitted([f"{1000 + it:05}" for it in codes], [it % 2 for it in codes])
    assert by_code.columns[0].in_words() == "40 categories"
    np.testing.assert_equal(features(by_code, ["1003"]), features(by_code, ["01003"]))

    amounts = np.array([draw.lognormvariate(6, 1) for _ in range(800)]).round(2)
    classes = (amounts > np.median(amounts)).astype(int).tolist()
    german = [f"{it:,.2f}".translate(str.maketrans(",.", ".,")) for it in amounts]
    encoder, plain = fitted(german, classes), list(map(str, amounts))
    oracle = KBinsDiscretizer(4, encode="onehot-dense").fit_transform(np.c_[amounts])
    assert (features(encoder, german).argmax(axis=1) == oracle.argmax(axis=1)).mean() > 0.98
    np.testing.assert_equal(features(encoder, plain), features(encoder, german))


def test_noise_is_hardly_ever_used():
    draw = random.Random(0)
    kinds = [draw.random, lambda: draw.randrange(5), lambda: f"c{draw.randrange(60)}"]
    classes = [draw.randrange(3) for _ in range(300)]
    encoders = [fitted([str(kind()) for _ in classes], classes) for kind in kinds * 15]
    assert sum(bool(it.columns[0].weight) for it in encoders) <= 1


def test_what_few_unrelated_documents_hold_is_not_saved(tmp_path):
    draw = random.Random(0)
    cards = [str(draw.randrange(4 * 10**15, 5 * 10**15)) for _ in range(200)]
    cells = ["shared"] * 50 + ["twice"] * 2 + ["one customer"] * 20 + cards
    classes = [0] * 72 + [1 + (card > "45") for card in cards]
    save_state(fitted(cells, classes, [*range(52), *[52] * 20, *range(53, 253)]), tmp_path)
    (column,) = load_state(tmp_path).columns
    assert (column.categories, bool(column.edges)) == (["shared"], True)
    assert min(abs(edge - int(card)) for edge in column.edges for card in cards) > 10**6
    assert "customer" not in json.dumps((tmp_path / "state.json").read_text())
