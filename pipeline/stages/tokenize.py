"""Stage 2: term counts and near-copies. It needs no split, as nothing is learned."""

from pathlib import Path

import numpy as np
from scipy import sparse

from pipeline.config.settings import Settings
from pipeline.splitting.near_copies import near_copies
from pipeline.stages import Folders
from pipeline.stages.download import read_corpus
from pipeline.text.counts import Counts, count_terms
from pipeline.text.erased import erased
from pipeline.text.tokenizer import Tokenizer
from pipeline.utils.disk import read_json, write_json
from pipeline.utils.progress import counted


def tokenize(settings: Settings, folders: Folders, out: Path) -> None:
    tokenizer = Tokenizer(**settings.tokenizer.model_dump())
    corpus = read_corpus(folders.download)
    texts = corpus.texts
    counts = count_terms(map(tokenizer, counted(texts, "Tokenizing")))
    write_json(
        out / "erased.json", [] if corpus.numeric else erased(texts, counts.matrix, tokenizer)
    )
    sparse.save_npz(out / "counts.npz", counts.matrix, compressed=False)
    write_json(out / "terms.json", counts.terms)
    np.save(out / "near_copies.npy", near_copies(texts))


def read_counts(folder: Path) -> Counts:
    return Counts(read_json(folder / "terms.json"), sparse.load_npz(folder / "counts.npz"))


def read_near_copies(folder: Path) -> np.ndarray:
    return np.load(folder / "near_copies.npy")
