"""`auto`: a few encoders, and lengths to read, are tried frozen on some of the training texts."""

import re
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from pipeline.models.base.estimator import learnable
from pipeline.models.base.protocol import FitContext
from pipeline.models.encoders.encoder import Encoder
from pipeline.models.encoders.frozen import frozen_encoder
from pipeline.models.encoders.head import KernelHead
from pipeline.models.encoders.hub import E5, MINILM, MPNET, MULTILINGUAL
from pipeline.models.encoders.windows import Windows
from pipeline.models.limits import MOST_WORDS_FOR_MPNET
from pipeline.utils.shared_work import shared
from pipeline.utils.terminal import say

SAMPLE_TEXTS, SAMPLE_WORDS, FEWEST_TEXTS = 2000, 60_000, 500
MOST_UNLABELLED_WORDS_FOR_MPNET = 600_000
CLEARLY_BETTER = 0.98  # the share of the best loss so far that a slower encoder must get under
NOT_CLEARLY_WORSE = 1.05  # few labels can't settle a close call, and mpnet needs the fewest
NOT_ENGLISH, MIXED = 0.55, 0.75  # shares of words that the English encoders know whole

WINDOWS = (1, 2, 4, 8, 16)
# The budget: so many times the word pieces of the first windows, or this many if that is more.
MOST_GROWTH, FREE_PIECES = 4, 1_000_000
AS_GOOD = 1.005  # of the best loss; fewer windows that stay within this are taken


def choose_encoder(
    texts: list[str],
    targets: np.ndarray,
    max_tokens: int,
    vectors_of: Callable[[Encoder, list[str]], np.ndarray],
    may_be_large: bool,
    context: FitContext,
) -> str:
    lengths = np.array([min(len(text.split()), max_tokens) for text in texts])
    rows = _sample(texts, lengths)
    sample, truth = [texts[row] for row in rows], targets[rows]
    english = _share_of_english(sample, frozen_encoder(MINILM, max_tokens))
    if english < NOT_ENGLISH:
        say(f"The texts are mostly not English, so the encoder is {MULTILINGUAL}.")
        return MULTILINGUAL
    names = [MINILM, E5]
    if english < MIXED:
        names.append(MULTILINGUAL)
    if may_be_large and lengths.sum() <= MOST_WORDS_FOR_MPNET:
        names.append(MPNET)
    if not learnable(truth).any():
        return names[0]

    best, losses = names[0], {}
    for name in names:
        try:
            vectors = vectors_of(frozen_encoder(name, max_tokens), sample)
        except ValueError as error:  # an offline machine may hold only some of them
            say(f"{str(error).partition('. ')[0]}. It is left out of the choice.")
            continue
        losses[name] = _loss(vectors, truth, context.rows(rows))
        bar = NOT_CLEARLY_WORSE if name == MPNET and len(texts) < FEWEST_TEXTS else CLEARLY_BETTER
        best = name if losses[name] < bar * losses[best] else best
    tried = ", ".join(f"{name.partition('/')[2]} {loss:.3f}" for name, loss in losses.items())
    say(f"The encoder is {best}. Held-out log-loss on {len(sample):,} training texts: {tried}.")
    return best


def encoder_for_texts(texts: list[str], max_tokens: int) -> str:
    """With no labels to try them on: by the language, and else the best that is quick enough."""
    lengths = np.array([min(len(text.split()), max_tokens) for text in texts])
    sample = [texts[row] for row in _sample(texts, lengths)]
    names = [MPNET, MINILM] if lengths.sum() <= MOST_WORDS_FOR_MPNET else [MINILM]
    if _share_of_english(sample, frozen_encoder(MINILM, max_tokens)) < NOT_ENGLISH:
        names = [MULTILINGUAL]
    for name in names[:-1]:
        with suppress(ValueError):  # an offline machine may hold only some of them
            frozen_encoder(name, max_tokens)
            return name
    return names[-1]


def choose_windows(
    texts: list[str],
    targets: np.ndarray,
    encoder: Encoder,
    encode: Callable[[list[str]], np.ndarray],
    context: FitContext,
    most: int | str,
    fade: bool | str,
) -> tuple[int, bool]:
    """Settles whichever is "auto": the most windows to read of a text, and whether they fade.

    Unless fewer do as well, it reads all that the budget allows. They fade only if that helps.
    """
    fades = [False, True] if fade == "auto" else [bool(fade)]
    if most == 1 or (most != "auto" and fade != "auto"):
        return int(most), fades[0]
    counts = WINDOWS if most == "auto" else [int(most)]
    rows = _sample(texts, np.array([min(len(it.split()), encoder.reader.window) for it in texts]))
    windows = Windows.of(encoder.reader, [texts[row] for row in rows], max(counts))
    if most == "auto":
        budget = max(MOST_GROWTH * windows.first(1).pieces, FREE_PIECES * len(rows) / len(texts))
        counts = [count for count in WINDOWS if windows.first(count).pieces <= budget]
    # Leaving a sliver unread would save nothing, and a later text may be longer.
    nearly_all = 0.95 * windows.pieces
    if windows.first(1).pieces >= nearly_all or not learnable(targets[rows]).any():
        return counts[-1], fades[0]
    parts = [window.text for each in windows.first(counts[-1]).of_texts for window in each]
    known = dict(zip(parts, encode(parts), strict=True))
    sparing = [count for count in counts[:-1] if windows.first(count).pieces < nearly_all]
    losses = {}
    for count in (*sparing, counts[-1]):
        for fading in fades if count > 1 else fades[:1]:
            read = windows.first(count, fading)
            vectors = read.vectors(lambda some: np.array([known[it] for it in some]))
            losses[count, fading] = _loss(vectors, targets[rows], context.rows(rows))
    if not (least := min(losses.values())):  # too few texts to hold any out
        return counts[-1], fades[0]
    return min(choice for choice, loss in losses.items() if loss <= AS_GOOD * least)


def _loss(vectors: np.ndarray, truth: np.ndarray, context: FitContext) -> float:
    def loss() -> float:
        y = truth.argmax(axis=1) if (truth.sum(axis=1) == 1).all() else truth
        context.fit(head := KernelHead(landmarks=1000), vectors, y)
        return head.held_out_loss_

    return shared(loss, vectors, truth, context.groups, context.times)


def affordable(encoder: str, texts: Sequence[str], max_tokens: int) -> int:
    """How many of the unlabelled texts to read with an encoder that was chosen for a few labels."""
    if encoder != MPNET:
        return len(texts)
    words = np.cumsum([min(len(text.split()), max_tokens) for text in texts])
    return int(np.searchsorted(words, MOST_UNLABELLED_WORDS_FOR_MPNET, side="right"))


def _sample(texts: Sequence[str], lengths: np.ndarray) -> np.ndarray:
    """Distinct texts by their hashes, so that other splits find most of theirs in the cache."""
    hashes = [zlib.crc32(text.encode(errors="replace")) for text in texts]
    order = np.unique(hashes, return_index=True)[1][:SAMPLE_TEXTS]
    return order[: max(FEWEST_TEXTS, int(np.searchsorted(lengths[order].cumsum(), SAMPLE_WORDS)))]


def _share_of_english(texts: Sequence[str], english: Encoder) -> float:
    """By letters, since a script without spaces makes one word of a whole sentence."""
    words = [word for text in texts for word in re.findall(r"[^\W\d_]{2,}", text[:300])]
    distinct, ends = list(dict.fromkeys(words)), len(english.reader.pieces([""])[0])
    pieces = zip(distinct, english.reader.pieces(distinct), strict=True)
    known = {word for word, ids in pieces if len(ids) == ends + 1 and word.isascii()}
    weights = [min(len(word), 3) if word.isascii() else len(word) for word in words]
    is_known = [word in known for word in words]
    return float(np.average(is_known, weights=weights)) if words else 1.0
