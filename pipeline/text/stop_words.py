"""English function words.

scikit-learn's list would drop "interest", which is a Reuters topic, and NLTK's needs a download.
"""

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
