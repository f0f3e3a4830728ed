"""No byte of a saved model gives away a rare word, or a path of the machine that trained it."""

import io
import sys
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline

from pipeline.classifier.abstention import Abstention
from pipeline.classifier.out_of_distribution import fit_ood_scorer
from pipeline.corpora.document import Corpus, Document
from pipeline.evaluation.grouping import tell_apart
from pipeline.persistence.contents import what_it_holds
from pipeline.persistence.paths import use_vector_cache
from pipeline.persistence.storage import load_classifier, save_classifier
from pipeline.text.counts import count_terms
from pipeline.text.features import Featurizer
from pipeline.text.vocabulary import term_hashes
from pipeline.training.describe import readable_forms
from pipeline.training.self_training import trust
from tests.classifier.families import ENCODERS, MODELS
from tests.documents import fit_documents, noisy_tickets, training_of
from tests.encoders.tiny import write_encoder
from tests.support import tickets

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

CARD = "4111111111111111"
ONCE = f"patient has diabetes card {CARD} password hunterzebra refund invoice"
LETTER = "my landlord quillfeather keeps the spare key under the third flowerpot by the garden door"
SECRETS = [CARD, "hunterzebra", "diabetes", "twicetold", "copiedword", "quillfeather", "ownword"]
SECRETS += ["flowerpot", "parcel password"]  # each of these two words is common, but not the pair
ALL_TERMS = ["tokenizer=word_pairs", "tokenizer.digits=true", "features.min_df=1"]
ALL_TERMS += ["tokenizer.terms=both"]


def documents(multilabel=False):
    rows = [Document("", text, tuple(labels)) for text, labels in tickets(60, multilabel)]
    planted = [ONCE, "twicetold invoice", "help twicetold", "parcel password"]
    planted += ["copiedword invoice", "Copiedword  invoice", "COPIEDWORD invoice"] * 2
    planted += [f"{LETTER} {ending}" for ending in ("help", "today", "order", "team")]
    rows += [Document("", text, ("billing",)) for text in planted]
    by_one = ["ownword help", "order ownword today", "team invoice ownword"]
    return rows + [Document("", text, ("billing",), group="ann") for text in by_one]


def found_in(folder, wanted):
    """Those that any file holds, in any of Unicode's encodings and inside archives too."""
    contents = [file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()]
    for content in contents:
        if content.startswith(b"PK") and is_zipfile(io.BytesIO(content)):
            with ZipFile(io.BytesIO(content)) as archive:
                contents += map(archive.read, archive.namelist())
    everything = b"\0".join(contents)
    encodings = ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
    return [it for it in wanted if any(it.encode(each) in everything for each in encodings)]


def abstaining(classifier, rows):
    corpus = Corpus(rows, classifier.multilabel)
    scorer = fit_ood_scorer(classifier.estimator, classifier.tokenizer, corpus)
    return replace(classifier, abstention=Abstention(0.9, 0.5, scorer, np.linspace(0, 0.1, 5)))


def check_saved(classifier, rows, folder):
    save_classifier(abstaining(classifier, rows), folder / "model")
    for name, text in readable_forms(classifier, training_of(classifier, rows)).items():
        (folder / "model" / name).write_text(text, "utf-8")
    assert found_in(folder / "model", [*SECRETS, folder.name, "billing"]) == ["billing"]
    assert "plug-in" not in " ".join(what_it_holds(classifier))


@pytest.mark.parametrize("name", [name for name in MODELS if not name.endswith("_ps")])
def test_no_family_saves_a_rare_term(name, tmp_path):
    rows = documents(multilabel := name in ("svm", "j48"))
    check_saved(fit_documents(name, rows, *ALL_TERMS, multilabel=multilabel), rows, tmp_path)


def test_nor_does_a_stack_whose_member_has_terms_of_its_own(tmp_path):
    member = "{_target_:pipeline.models.NaiveBayes,input:{tokenizer:{ngrams:2,digits:true}}}"
    stack = fit_documents("stack", rows := documents(), f"+model.members.own={member}")
    check_saved(stack, rows, tmp_path)
    assert found_in(tmp_path, ["invoice"])


def test_nor_does_a_model_that_learned_from_a_pool(tmp_path, monkeypatch):
    monkeypatch.setattr(trust, "weigh_evidence", lambda *_: (0.1, 1.0))
    rows, others = noisy_tickets(12, noise=0), noisy_tickets(200, seed=1)
    pool = [Document("", f"{it.text} poolsecret{number}") for number, it in enumerate(others)]
    taught = fit_documents("bayes_semi", rows, *ALL_TERMS, pool=pool)
    assert taught.featurizer.vocabulary_.columns([f"poolsecret{k}" for k in range(200)]).max() > 0
    check_saved(taught, rows, tmp_path)
    assert not found_in(tmp_path, ["poolsecret"])


@pytest.mark.slow
@pytest.mark.parametrize("name", ENCODERS)
def test_an_encoder_leaves_its_folder_and_its_cache_behind(name, tmp_path):
    for library in ("onnx", "onnxruntime", "transformers"):
        pytest.importorskip(library)
    prefix = "model.members.embeddings.input" if "stack" in name else "model"
    paths = {"encoder": write_encoder(tmp_path / "encoder"), "cache": tmp_path / "vectors"}
    settings = [f"{prefix}.{key}='{path}'" for key, path in paths.items()]
    settings += ["model.epochs=1"] if name == "finetune" else []
    check_saved(fit_documents(name, rows := documents(), *settings), rows, tmp_path)
    assert not found_in(tmp_path / "model", [sys.prefix, str(Path(__file__).parents[2])])

    loaded = load_classifier(tmp_path / "model")
    assert "vectors of training texts" in " ".join(what_it_holds(loaded))
    (lent := tmp_path / "lent").mkdir()
    use_vector_cache(loaded.estimator, str(lent))
    loaded.predict([row.text for row in rows])
    assert any(lent.iterdir()) == (name != "finetune")


def test_hashed_terms_weigh_what_readable_ones_would():
    token_lists = [[*row.text.split(), "a b", row.text] for row in documents()]
    counts, new = count_terms(token_lists), count_terms([["hunterzebra", "help", "unseen", ONCE]])
    ours = Featurizer().fit(counts, None, np.arange(len(token_lists)))
    theirs = TfidfVectorizer(analyzer=list, sublinear_tf=True).fit(token_lists)
    columns = ours.vocabulary_.columns(list(theirs.get_feature_names_out()))
    assert sorted(columns) == list(range(len(ours.vocabulary_)))
    expected = theirs.transform([new.terms]).toarray()
    np.testing.assert_allclose(ours.transform(new).toarray()[:, columns], expected, rtol=1e-5)


def test_a_hash_and_its_place_tell_no_more_than_31_bits():
    # These two words have the same CRC-32.
    hashes = term_hashes(["plumless", "buckeroo", "my plumless", "my buckeroo"])
    assert (hashes[0], hashes[2]) == (hashes[1], hashes[3])
    counts = count_terms([["plumless", "buckeroo"], [f"word{number}" for number in range(50)]])
    featurizer = Featurizer("counts").fit(counts, None, np.arange(2))
    assert featurizer.vocabulary_.hashes.tolist() == sorted(set(term_hashes(counts.terms).tolist()))
    assert featurizer.transform(counts)[[0]].data.tolist() == [2]


@pytest.mark.parametrize(("terms", "word"), [("words", "copiedword"), ("both", "twicetold")])
def test_explain_names_a_rare_word_and_the_card_says_what_is_kept(tmp_path, terms, word):
    settings = [*ALL_TERMS[:-1], f"tokenizer.terms={terms}"]
    save_classifier(fit_documents("svm", documents(), *settings), tmp_path)
    loaded = load_classifier(tmp_path)
    assert loaded.explain(f"help {word}")["billing"][0][0] == word
    assert loaded.provenance.trained_on([ONCE.upper(), ONCE + "s"]).tolist() == [True, False]
    said = " ".join(what_it_holds(loaded))
    assert all(words in said for words in ("readable terms", "short hashes", "fingerprint"))
    assert not any(words in said for words in ("plug-in", "vectors"))
    assert ("piece together a rare word" in said) == (terms == "both")


class Lexicons(BaseEstimator):
    """Reads one file as it is fitted, and looks for the other as it predicts."""

    def __init__(self, to_fit=None, to_predict=None):
        self.to_fit, self.to_predict = to_fit, to_predict

    def fit(self, texts, y):
        self.words_ = Path(self.to_fit[0]).read_text().split()
        return self

    def transform(self, texts):
        later = Path(self.to_predict).read_text().split() if Path(self.to_predict).exists() else []
        return [" ".join([text, *self.words_, *later]) for text in texts]


def test_a_plugin_keeps_only_the_paths_that_it_needs_and_the_card_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.persistence.storage.plugin_modules", lambda _: {})
    for name in ("first", "second"):
        (tmp_path / name).write_text("help")
    lexicons = Lexicons([str(tmp_path / "first")], str(tmp_path / "second"))
    plugin = make_pipeline(lexicons, TfidfVectorizer(), RidgeClassifier())
    texts, labels = zip(*tickets(30), strict=True)
    plugin.fit(texts, np.unique(labels, return_inverse=True)[1].ravel())
    classifier = replace(fit_documents("majority", documents()), estimator=plugin, featurizer=None)

    save_classifier(classifier, tmp_path / "model", sample=list(texts))
    paths = [*lexicons.to_fit, lexicons.to_predict]
    assert found_in(tmp_path / "model", paths) == [str(tmp_path / "second")]
    loaded = load_classifier(tmp_path / "model")
    np.testing.assert_array_equal(loaded.scores(texts), classifier.scores(texts))
    *_, state, path = what_it_holds(loaded)
    assert "TfidfVectorizer" in state
    assert path.endswith("in to_predict.")


def test_a_label_names_no_more_of_a_path_than_tells_it_apart():
    encoders = [{"model.encoder": it} for it in ("/home/ann/a/e5", "/home/ann/b/e5", "org/name")]
    labels = ["embed encoder=a/e5", "embed encoder=b/e5", "embed encoder=org/name"]
    assert tell_apart(["embed"] * 3, encoders) == labels
