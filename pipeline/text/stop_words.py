"""Function words, and the language that they give away.

The English list is our own: scikit-learn's would drop "interest", which is a Reuters topic, and
NLTK's needs a download. The others come from the stop-words package.
"""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from pipeline.errors import PipelineError
from pipeline.text.words import normalise

LEAST_SHARE = 0.08  # of all words; in running text, stop words are a third or more
FEWEST_KINDS = 5  # different stop words, so that a product code or two is no language

_ARTICLES_AND_QUANTIFIERS = """
    a an the this that these those all any both each either every few many more most much neither
    other others own same several some such
"""
_PRONOUNS = """
    i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his
    himself she her hers herself it its itself they them their theirs themselves who whom whose
    what which when where why how
"""
_AUXILIARIES = """
    am is are was were be been being have has had having do does did doing can could may might
    must shall should will would
"""
_PREPOSITIONS = """
    about above across after against along among around as at before behind below between beyond
    by down during for from in into of off on onto out over per since through to toward towards
    under until up upon via with within without
"""
_CONJUNCTIONS_AND_ADVERBS = """
    and or but if because although though unless whether while so than then also again already
    ever further here there however just now once only still thus too very yet
"""
_CONTRACTION_ENDINGS = "s d ll m re ve"

# Negations are kept: they carry sentiment.
ENGLISH = frozenset(
    (
        _ARTICLES_AND_QUANTIFIERS
        + _PRONOUNS
        + _AUXILIARIES
        + _PREPOSITIONS
        + _CONJUNCTIONS_AND_ADVERBS
        + _CONTRACTION_ENDINGS
    ).split()
)


def languages() -> list[str]:
    from stop_words import AVAILABLE_LANGUAGES

    return sorted(set(AVAILABLE_LANGUAGES))


@cache
def stop_words_of(language: str) -> frozenset[str]:
    if language == "english":
        return ENGLISH
    from stop_words import get_stop_words

    if language not in languages():
        raise PipelineError(
            f"tokenizer.language={language} has no stop words. "
            f"Choose one of {', '.join(languages())}, or null."
        )
    return frozenset(normalise(word) for word in get_stop_words(language) if " " not in word)


def language_of(words: Iterable[str]) -> str | None:
    """The language whose stop words cover most of these words, if any covers enough."""
    counts = Counter(words)

    def share(language: str) -> float:
        found = counts.keys() & stop_words_of(language)
        return (
            sum(map(counts.__getitem__, found)) / counts.total()
            if len(found) >= FEWEST_KINDS
            else 0
        )

    best = max(languages(), key=share)
    return best if share(best) >= LEAST_SHARE else None
