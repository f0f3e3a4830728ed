"""Choosing doubtful documents that are unlike one another."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize

from pipeline.labelling import active_learning
from pipeline.labelling.active_learning import varied

FORMS = pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])


def texts(rows):
    draw = np.random.default_rng(0)
    return normalize(draw.random((rows, 200)) * (draw.random((rows, 200)) < 0.05))


@pytest.fixture
def short_lists(monkeypatch):
    monkeypatch.setattr(active_learning, "LONGEST_COMPARED_WHOLE", 100)
    monkeypatch.setattr(active_learning, "NEIGHBOURHOOD", 50)


@FORMS
def test_each_choice_is_the_cheapest_given_those_before(form):
    vectors, expected = texts(300), []
    for _ in range(20):
        likeness = (vectors @ vectors[expected].T).max(axis=1, initial=0)
        costs = np.arange(300) / 20 + likeness / (1.001 - likeness)
        expected.append(next(row for row in np.argsort(costs) if row not in expected))
    assert list(varied(form(vectors), 20)) == expected


@FORMS
def test_a_flood_does_not_fill_a_large_batch(form, short_lists):
    vectors = texts(800)
    vectors[:40] = normalize(vectors[0] + 0.1 * vectors[:40])
    chosen = np.array(list(varied(form(vectors), 40)))
    assert len(set(chosen)) == 40
    assert 1 <= (chosen < 40).sum() <= 2
    assert chosen.max() < 100
    assert sorted(varied(form(vectors), 5000)) == list(range(800))


def test_the_work_of_a_choice_does_not_grow_with_the_shortlist(short_lists, monkeypatch):
    compared, maximum = [], np.maximum
    monkeypatch.setattr(np, "maximum", lambda *two: compared.append(len(two[0])) or maximum(*two))
    list(varied(texts(1600), 400))
    assert 0 < sum(compared) <= 400 * 50
