"""Tiny encoders with random weights. As a script, saves the fixture of any family that has none."""

import tempfile
from pathlib import Path

import numpy as np

from pipeline.persistence.storage import save_classifier
from pipeline.persistence.stored_types import FORMAT_VERSION
from pipeline.utils.disk import write_json
from tests.classifier.families import ENCODERS, TEXTS, fit_tiny
from tests.support import FILLER, KEYWORD

SAVED = Path(__file__).parent / "saved"
WORDS = [*KEYWORD.values(), *FILLER]


def write_encoder(folder, seed=0, words=WORDS, kind="Bert", width=32, tokenizer=None, **settings):
    import transformers

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    tokenizer = tokenizer or transformers.BertTokenizer({it: k for k, it in enumerate(tokens)})
    transformers.set_seed(seed)
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    if kind == "DistilBert":
        sizes = {"n_layers": 1, "n_heads": 2, "hidden_dim": 32}
    sizes |= {"vocab_size": len(tokenizer), "hidden_size": width, "max_position_embeddings": 66}
    config = getattr(transformers, f"{kind}Config")(pad_token_id=0, **sizes | settings)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def settings_for(name, encoder):
    prefix = "model.members.embeddings.input" if name == "stack_embeddings" else "model"
    own = ["model.precision=float32", "model.epochs=25"] if name == "finetune" else []
    return [f"{prefix}.encoder={encoder}", f"{prefix}.cache=null", *own]


if __name__ == "__main__":
    for number, name in enumerate(ENCODERS):
        if not (folder := SAVED / f"v{FORMAT_VERSION}" / name).exists():
            with tempfile.TemporaryDirectory() as scratch:
                classifier = fit_tiny(
                    name, number == 1, *settings_for(name, write_encoder(scratch))
                )
            save_classifier(classifier, folder)
            scores = np.asarray(classifier.scores(TEXTS[:3])).tolist()
            write_json(folder / "expected.json", [TEXTS[:3], classifier.predict(TEXTS[:3]), scores])
