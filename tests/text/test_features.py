import numpy as np
import pytest
from scipy.stats import chi2_contingency
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from pipeline.corpora.demo import generate_demo
from pipeline.errors import PipelineError
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer, chi_squared

CORPUS = generate_demo(80)
TOKENS = [document.full_text.split() for document in CORPUS.documents]
NEW = [["oil", "oil", "unseen"], [], ["unseen"]]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Featurizer(), TfidfVectorizer(analyzer=list, sublinear_tf=True)),
        (Featurizer(sublinear_tf=False, min_df=20), TfidfVectorizer(analyzer=list, min_df=20)),
        (Featurizer("counts"), CountVectorizer(analyzer=list)),
    ],
)
def test_equals_scikit_learn(ours, theirs):
    ours.fit(count_terms(TOKENS), CORPUS.targets())
    theirs.fit(TOKENS)
    assert ours.vocabulary_.terms == list(theirs.get_feature_names_out())
    np.testing.assert_allclose(
        ours.transform(count_terms(TOKENS + NEW)).toarray(),
        theirs.transform(TOKENS + NEW).toarray(),
        atol=1e-6,
    )


def test_chi_squared_equals_scipy():
    present, targets = (count_terms(TOKENS).matrix > 0).astype(float), CORPUS.targets()
    expected = [
        max(
            chi2_contingency(np.histogram2d(term, label, 2)[0], correction=False).statistic
            for label in targets.T.astype(float)
        )
        for term in present.toarray().T
    ]
    np.testing.assert_allclose(chi_squared(present, targets), expected, atol=1e-9)


@pytest.mark.parametrize("selection", ["frequency", "chi2"])
def test_other_documents_in_the_counts_teach_it_nothing(selection):
    settings = {"max_features": 20, "selection": selection, "chi2_power": 0.25}
    alone = Featurizer(**settings).fit(count_terms(TOKENS), CORPUS.targets())
    counts = count_terms([*TOKENS, *[["aaa", "oil"]] * 50]).rows(range(len(TOKENS)))
    among_others = Featurizer(**settings).fit(counts, CORPUS.targets())
    assert alone.vocabulary_.terms == among_others.vocabulary_.terms
    np.testing.assert_array_equal(alone.idf_, among_others.idf_)


def test_no_terms_is_an_error():
    with pytest.raises(PipelineError, match="no usable terms"):
        Featurizer().fit(count_terms([[], []]), np.eye(2, dtype=bool))
