import random

import numpy as np
import pytest

from pipeline.splitting.groups import joined
from pipeline.splitting.near_copies import near_copies

FOOTER = " ".join(f"legal{k}" for k in range(150))


def texts(count, words, seed=0):
    draw = random.Random(seed)
    return [" ".join(f"w{draw.randrange(3000)}" for _ in range(words)) for _ in range(count)]


@pytest.mark.parametrize("words", [12, 40, 600])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: f"RE: {text.upper()}!!",
        lambda text: f"{text} Sent from my phone",
        lambda text: text.partition(" ")[2],
        lambda text: text.replace(" ", ", ") + " é",
    ],
)
def test_planted_near_copies_are_found_and_nothing_else(words, change):
    originals = texts(200, words)
    found = near_copies(originals + list(map(change, originals)))
    assert len(set(found[:200])) == 200
    assert (found[:200] == found[200:]).mean() >= 0.98


def test_a_footer_or_a_template_makes_no_copies():
    assert len(set(near_copies([f"{text} {FOOTER}" for text in texts(300, 20)]))) >= 297
    assert len(set(near_copies([f"Text of ticket {k}" for k in range(300)]))) == 300


def test_scripts_without_spaces_and_texts_without_words():
    sentence = "昨日注文した商品がまだ届いていないので配送状況を確認してください"
    others = ["パスワードを忘れました", "請求書の金額が違います", *texts(30, 8)]
    found = near_copies([sentence, f"{sentence}ね", "", "", "?!", "?!", "\ud800 a", *others])
    assert (found[0], found[4]) == (found[1], found[5])
    assert len(set(found)) == len(found) - 2
    assert len(set(near_copies(["", " "]))) == 2


def test_joining_follows_links_through_both_groupings():
    found = joined(np.array([5, 5, 6, 7, 8]), np.array([0, 1, 1, 2, 3]))
    assert found.tolist() == [0, 0, 0, 3, 4]
